"""What the annotation formats share."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import ClassVar

from streamsal.frame import Frame
from streamsal.options import Labelling
from streamsal.sources.source import Source
from streamsal.timing import lap


def opened_json(fields: Mapping[str, object], key: str) -> str:
    """A JSON object that breaks off where the value of a further `key` begins, to be streamed."""
    return f'{json.dumps(fields)[:-1]}, "{key}": '


class Format(ABC):
    """A sink for one annotation file."""

    suffix: ClassVar[str]
    grows: ClassVar[bool] = False
    """The file is valid after every frame."""

    def __init__(
        self, path: Path, source: Source, labelling: Labelling, *, frames_saved: bool = False
    ) -> None:
        self.source, self.label, self._step = source, labelling.label, labelling.every
        self.frames_saved = frames_saved
        """The job writes each frame as a numbered picture."""
        self.video_name = PurePath(source.name).name if source.local else source.name
        self.frame_count, self.duration = 0, 0.0
        """From the source's start to the last frame read."""
        # Line buffering keeps a live recording's lines through a crash.
        self.file = path.open("w", 1 if source.live else -1, "utf-8", newline="\n")
        self.begin()

    def write(self, frame: Frame) -> None:
        self.frame_count, self.duration = frame.index + 1, float(frame.source.time + frame.source.duration)
        if frame.index % self._step == 0:
            self.add(frame)
            lap("annotate")

    def close(self) -> None:
        with self.file:
            self.finish()

    def begin(self) -> None:  # noqa: B027
        """Prepare, before the first frame."""

    @abstractmethod
    def add(self, frame: Frame) -> None:
        """Record a frame's objects."""

    def finish(self) -> None:  # noqa: B027
        """Write what had to wait for the end."""
