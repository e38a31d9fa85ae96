"""The picture file that COCO and YOLO mean by a frame."""

from typing import NamedTuple

from streamsal.settings import JobSettings
from streamsal.sinks.frames import FRAMES
from streamsal.sources.description import SourceInfo
from streamsal.tracking.frame import Frame
from streamsal.tracking.objects import TrackedObject


class Depicted(NamedTuple):
    name: str
    width: int
    height: int
    objects: list[TrackedObject]
    """In that picture's pixels."""


def keeps_own_pictures(source: SourceInfo, settings: JobSettings) -> bool:
    """The frames are files already, and no copies are written."""
    return bool(source.pictures) and "frames" not in settings.outputs


def depicted(frame: Frame, source: SourceInfo, settings: JobSettings) -> Depicted:
    if not keeps_own_pictures(source, settings):
        name = settings.frames_prefix + FRAMES.name(frame.index)
        return Depicted(name, source.width, source.height, frame.objects)
    placement = frame.source.placement
    width, height = placement.stored_size
    objects = [one.moved(placement.stored_box(one.box), (height, width)) for one in frame.objects]
    return Depicted(source.pictures[frame.index].name, width, height, objects)
