"""A source on the pump: its frames, decoded or analysed, on as many threads as suit it."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from types import TracebackType
from typing import NamedTuple, Self

from streamsal.analysis.analyser import Analyser, Observation
from streamsal.pipeline.pump import Pump
from streamsal.pipeline.report import Status
from streamsal.pipeline.stopping import Stop, check, interruptibly
from streamsal.pipeline.timing import recording
from streamsal.settings import Address, ReadSettings
from streamsal.sources.description import Ending, SourceFrame
from streamsal.sources.opening import open_source
from streamsal.tracking.frame import Frame

_MOST_WORKERS = 8
_PIXELS_IN_WORK = 64_000_000
"""Frames larger than 4K get fewer workers, to bound the memory that they hold."""


class _Observed(NamedTuple):
    frame: SourceFrame
    observation: Observation
    analyser: Analyser


class Feed:
    """Owns a source. Leaving the `with` block ends every thread and closes it."""

    def __init__(self, address: Address, reading: ReadSettings, stop: threading.Event | None = None) -> None:
        self._stop = stop = Stop(stop)
        try:
            self._source = interruptibly(
                lambda: open_source(address, reading, stop), stop, lambda late: late.close()
            )
        except BaseException:
            stop.set()  # After Ctrl-C the other thread may still be waiting for a stream.
            raise
        self.info, self._threads = self._source.info, reading.thread_count
        self._pump, self._closed_by_reader = Pump(stop), False

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        hurried = self._stop.is_set() or kind is KeyboardInterrupt
        self._pump.close(patiently=self.info.local and not hurried)
        if not self._closed_by_reader:
            self._source.close()

    def status(self) -> Status:
        return self._source.status()

    def ending(self) -> Ending:
        return self._source.ending

    def decoded(self) -> Iterator[SourceFrame]:
        """The frames with no analysis. A live source reads ahead by itself."""
        yield from self._source.frames() if self.info.live else self._pump.ahead(self._for_a_reader(), "read")

    def analysed(self, current: Callable[[], Analyser]) -> Iterator[Frame]:
        """The frames with their saliency, each by the analyser that `current` gives at the time."""
        info = self.info

        def observe(frame: SourceFrame) -> _Observed:
            analyser = current()
            with recording(frame.laps):
                return _Observed(frame, analyser.observe(frame.picture, frame.shot), analyser)

        if info.live:  # Frames would be dropped while the kernels load.
            interruptibly(current().warm_up, self._stop)
        # With no queue, nothing adds to a live frame's delay.
        if info.live or info.still or self._threads == 1:
            frames = self._unless_stopped() if info.local else self.decoded()
            yield from map(_estimated, map(observe, frames))
            return
        workers = max(min(self._threads, _MOST_WORKERS, _PIXELS_IN_WORK // (info.width * info.height)), 1)
        observed = self._pump.side_by_side(observe, self._for_a_reader(), workers)
        yield from self._pump.ahead(map(_estimated, observed), "estimate")

    def _for_a_reader(self) -> Generator[SourceFrame]:
        """Frames for another thread, which then closes the source: nobody else can while it is reading."""

        def frames() -> Generator[SourceFrame]:
            with closing(self._source):
                yield from self._source.frames()

        self._closed_by_reader = True
        return frames()

    def _unless_stopped(self) -> Iterator[SourceFrame]:
        for frame in self._source.frames():
            check(self._stop)
            yield frame


def _estimated(observed: _Observed) -> Frame:
    frame, observation, analyser = observed
    with recording(frame.laps):
        return Frame(
            frame, analyser.estimate(observation, float(frame.time), float(frame.time + frame.duration))
        )
