"""What the annotation formats share."""

from abc import ABC, abstractmethod
from pathlib import Path, PurePath
from typing import ClassVar

from streamsal.pipeline.timing import lap
from streamsal.sinks.sink import Context
from streamsal.sources.description import Ending
from streamsal.tracking.frame import Frame
from streamsal.tracking.keyframes import BoxTracks


class Format(ABC):
    """A sink for one annotation file."""

    grows: ClassVar[bool] = False
    """The file is valid after every frame."""
    thinned: ClassVar[bool] = True
    """It leaves out frames for `--every`."""

    def __init__(self, path: Path, context: Context) -> None:
        source, self.settings = context.source, context.settings
        self.source, self.label = source, self.settings.annotation.label
        self.video_name = PurePath(source.name).name if source.local else source.name
        self.frame_count, self.duration = 0, 0.0
        """From the source's start to the last frame read."""
        # Line buffering keeps a live recording's lines through a crash.
        self.file = path.open("w", 1 if source.live else -1, "utf-8", newline="\n")
        self.begin()

    def write(self, frame: Frame) -> None:
        self.frame_count, self.duration = frame.index + 1, float(frame.source.time + frame.source.duration)
        if not self.thinned or frame.index % self.settings.annotation.every == 0:
            self.add(frame)
            lap("annotate")

    def close(self, ending: Ending) -> None:
        with self.file:
            self.finish(ending)

    def begin(self) -> None:  # noqa: B027
        """Prepare, before the first frame."""

    @abstractmethod
    def add(self, frame: Frame) -> None:
        """Record a frame's objects."""

    def finish(self, ending: Ending) -> None:  # noqa: B027
        """Write what had to wait for the end."""


class KeyframedFormat(Format):
    """A format that holds each object's keyframes, and so is written at the end."""

    def begin(self) -> None:
        self.tracks = BoxTracks(thinned=not self.settings.annotation.all_keyframes)
