"""What every output provides, and what it is given."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from pkgutil import resolve_name
from typing import Any, ClassVar, Protocol

from streamsal.image.drawing import Rendered
from streamsal.pipeline.timing import lap
from streamsal.settings import JobSettings
from streamsal.sinks.staging import Staging
from streamsal.sources.description import Ending, SourceFrame, SourceInfo


class Result(Protocol):
    """What a job made of one frame."""

    @property
    def source(self) -> SourceFrame: ...


class Sink[Item: Result](Protocol):
    def write(self, item: Item, /) -> None: ...

    def close(self, ending: Ending, /) -> None:
        """Finish what was written. This is called after a failure too."""


@dataclass(frozen=True)
class Context:
    """All that a sink may know of its job."""

    source: SourceInfo
    settings: JobSettings
    note: Callable[[str], None]
    """Tells the user something."""
    stop: threading.Event
    """Set when the job is to stop, which ends any waiting."""

    @property
    def part_length(self) -> float:
        """About how many seconds were asked for, which is infinite for the whole source."""
        reading = self.settings.reading
        spans = [reading.duration, reading.max_frames and reading.max_frames / self.source.rate]
        return min((float(span) for span in spans if span), default=inf)


class Output[Item: Result](ABC):
    """A kind of output that the user names. It is checked when it is made, before any work."""

    needs_objects: ClassVar[bool] = False

    @abstractmethod
    def __init__(self, name: str, settings: JobSettings, staging: Staging) -> None:
        """Refuse what cannot work, and add the files to `staging`."""

    @abstractmethod
    def open(self, context: Context) -> Sink[Item]: ...


def checked_outputs(settings: JobSettings, staging: Staging) -> dict[str, Output[Any]]:
    """The outputs that the settings name, by their option. `options.table` names the class of each."""
    return {
        option: resolve_name(f"streamsal.sinks.{kind}")(name, settings, staging)
        for option, (kind, name) in settings.outputs.items()
    }


class Writer(Protocol):
    """Takes rendered pictures: a video, a picture file or a server."""

    transparent: bool

    def write(self, rendered: Rendered, original: SourceFrame) -> None: ...

    def close(self, ending: Ending, /) -> None: ...


@dataclass(frozen=True)
class DrawnSink[Item: Result]:
    draw: Callable[[Item], Rendered]
    writer: Writer

    def write(self, item: Item) -> None:
        self.writer.write(self.draw(item), item.source)
        lap("encode")

    def close(self, ending: Ending) -> None:
        self.writer.close(ending)
