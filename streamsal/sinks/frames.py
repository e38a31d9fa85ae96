"""`--frames`: the annotated frames as numbered JPEGs."""

from pathlib import Path

from streamsal.settings import JobSettings
from streamsal.sinks.pictures import FolderSink
from streamsal.sinks.sink import Context, Output, Sink
from streamsal.sinks.staged import Numbered
from streamsal.sinks.staging import Staging
from streamsal.tracking.frame import Frame

FRAMES = Numbered(".jpg")


class FramesOutput(Output[Frame]):
    def __init__(self, name: str, settings: JobSettings, staging: Staging) -> None:
        self._folder = staging.add(Path(name), FRAMES)

    def open(self, context: Context) -> Sink[Frame]:
        return FolderSink(self._folder, context, lambda frame: frame.image, context.settings.annotation.every)
