"""What every output provides."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from streamsal.sinks.views import Rendered
from streamsal.sources.source import SourceFrame
from streamsal.timing import lap


class Result(Protocol):
    """What a job made of one frame."""

    @property
    def source(self) -> SourceFrame: ...


Item = TypeVar("Item", bound=Result)
Taken_contra = TypeVar("Taken_contra", bound=Result, contravariant=True)


class Sink(Protocol[Taken_contra]):
    def write(self, item: Taken_contra, /) -> None: ...

    def close(self) -> None:
        """Finish what was written. This is called after a failure too."""


class Writer(Protocol):
    """Takes rendered pictures: a video, a picture file or a server."""

    transparent: bool

    def write(self, rendered: Rendered, original: SourceFrame) -> None: ...

    def close(self) -> None: ...


@dataclass
class DrawnSink(Generic[Item]):
    draw: Callable[[Item], Rendered]
    writer: Writer

    def write(self, item: Item) -> None:
        self.writer.write(self.draw(item), item.source)
        lap("encode")

    def close(self) -> None:
        self.writer.close()
