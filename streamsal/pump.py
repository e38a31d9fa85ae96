"""The pump: reading, analysis and the caller's work run side by side over bounded channels.

    read ─┬─▶ look ─┬─▶ follow ─▶ caller
          └─▶ look ─┘

A file's frames are dealt to the lookers in turn and collected in the same turn, which keeps their
order. Each channel passes an error on behind the frames that came before it. A live source reads on a
thread of its own, and is analysed on the caller's thread so that nothing queues.
"""

import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import cycle
from time import monotonic
from types import TracebackType
from typing import Any, NamedTuple, Self, TypeVar

from streamsal.analyser import Analyser, Look
from streamsal.channel import Channel, feed, interruptibly
from streamsal.errors import StoppedError
from streamsal.frame import Frame
from streamsal.sources.source import Source, SourceFrame
from streamsal.timing import recording

Item = TypeVar("Item")

_MOST_LOOKERS = 8
_PIXELS_IN_WORK = 64_000_000
"""Frames larger than 4K get fewer lookers, since each holds up to three."""
_GRACE_SECONDS = 0.5
"""How long to wait for a thread that may be blocked on the network or busy compiling."""


class _Looked(NamedTuple):
    frame: SourceFrame
    look: Look
    analyser: Analyser


class Pump:
    """Owns a source. Leaving the `with` block ends every thread and closes the source."""

    def __init__(self, source: Source, stop: threading.Event | None = None) -> None:
        self.source, self._stop = source, stop or threading.Event()
        self._channels: list[Channel[Any]] = []
        self._threads: list[threading.Thread] = []
        self._reader: threading.Thread | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        hurried = self._stop.is_set() or kind is KeyboardInterrupt
        for channel in self._channels:
            channel.close()
        deadline = monotonic() + _GRACE_SECONDS
        for thread in self._threads:
            blockable = hurried or (thread is self._reader and not self.source.local)
            thread.join(max(deadline - monotonic(), 0) if blockable else None)
        if self._reader is None:
            self.source.close()

    def decoded(self) -> Iterator[SourceFrame]:
        """The source's frames, with no analysis."""
        yield from self.source.frames() if self.source.live else self._read(1)[0].receive(self._stop)

    def analysed(self, analyser: Analyser) -> Iterator[Frame]:
        """The source's frames with their saliency. `self.analyser` may be replaced on the way."""
        self.analyser = analyser
        source = self.source
        if source.live:  # Frames would be dropped while the kernels load.
            interruptibly(analyser.warm_up, self._stop)
        threads = 1 if source.live or source.still else source.reading.thread_count
        if threads == 1:
            frames = self._unless_stopped(source.frames()) if source.local else self.decoded()
            yield from self._follow(self._look(frames))
            return
        lookers = max(min(threads, _MOST_LOOKERS, _PIXELS_IN_WORK // (source.width * source.height)), 1)
        looked = [self._spawn(self._look(inbox.receive()), "look") for inbox in self._read(lookers)]
        yield from self._spawn(self._follow(_in_turn(looked)), "follow").receive(self._stop)

    def _read(self, count: int) -> list[Channel[SourceFrame]]:
        def frames() -> Generator[SourceFrame]:
            with closing(self.source):
                yield from self.source.frames()

        channels = [Channel[SourceFrame](1) for _ in range(count)]
        self._channels += channels
        self._reader = feed(frames(), *channels, name="read")
        self._threads.append(self._reader)
        return channels

    def _spawn(self, items: Iterable[Item], name: str) -> Channel[Item]:
        channel = Channel[Item](1)
        self._channels.append(channel)
        self._threads.append(feed(items, channel, name=name))
        return channel

    def _unless_stopped(self, frames: Iterator[SourceFrame]) -> Iterator[SourceFrame]:
        for frame in frames:
            if self._stop.is_set():
                raise StoppedError("Stopped.")
            yield frame

    def _look(self, frames: Iterator[SourceFrame]) -> Iterator[_Looked]:
        for frame in frames:
            analyser = self.analyser
            with recording(frame.laps):
                look = analyser.look(frame.picture, frame.content)
            yield _Looked(frame, look, analyser)

    @staticmethod
    def _follow(looked: Iterator[_Looked]) -> Iterator[Frame]:
        for frame, look, analyser in looked:
            with recording(frame.laps):
                estimate = analyser.follow(look, float(frame.time))
            yield Frame(frame, estimate)


def _in_turn(channels: list[Channel[Item]]) -> Iterator[Item]:
    for receiver in cycle([channel.receive() for channel in channels]):
        try:
            yield next(receiver)
        except StopIteration:
            return
