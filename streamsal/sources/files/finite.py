"""What sources with an end share: they give the part that was asked for, and never drop a frame."""

from abc import abstractmethod
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from fractions import Fraction
from itertools import chain

from streamsal.errors import SourceError
from streamsal.limits import TIME_TOLERANCE, TOO_LARGE
from streamsal.pipeline.report import Status
from streamsal.settings import ReadSettings
from streamsal.sources.description import Ending, SidePacket, SourceFrame
from streamsal.sources.ffmpeg.decoding import Decoded
from streamsal.sources.source import Source

_NOTICEABLE = Fraction(1, 10)
"""A part begins and ends between frames, unless that would miss the time asked for by more than this."""
STANDARD_INPUT = "Standard input"


class FiniteSource(Source):
    def __init__(self, name: str, reading: ReadSettings) -> None:
        super().__init__(name, reading)
        self._side_packets: list[SidePacket] = []
        """Read, and not yet taken by a frame."""
        self.belongings = ExitStack()
        """What is to be closed after the source."""
        self._damage: str | None = None
        self._start = Fraction(reading.start) - TIME_TOLERANCE

    def frames(self) -> Generator[SourceFrame]:
        reading, end = self._reading, Fraction(0)
        stop = Fraction(reading.start + reading.duration).limit_denominator() if reading.duration else None
        exhausted = True
        for delivered, frame in enumerate(chain([self._first.pop()], self._rest)):
            if delivered == reading.max_frames or (
                delivered and stop and frame.time >= stop - TIME_TOLERANCE
            ):
                exhausted = False
                break
            end = frame.time + frame.duration
            if stop and frame.time < stop < end - _NOTICEABLE:
                end, exhausted = stop, False
            yield replace(frame, duration=end - frame.time, side_packets=self._take_until(end))
        if exhausted:
            self.ending = Ending(tuple(self._side_packets), exhausted=True)
            return
        self._read_side_packets_until(end)
        self.ending = Ending(self._take_until(end))

    def _from_the_start(self, frames: Iterable[Decoded]) -> Iterator[Decoded]:
        """Those of the frames that show after the start. It is an error if none does."""
        last = None
        for last in frames:
            if self._shows_after_the_start(last.time, last.duration):
                yield last
        if last is None:
            cause = (
                "it is damaged, or cannot be read in order, like most MP4s. Name the file, or pipe MKV or TS"
                if self._name == STANDARD_INPUT
                else f"it is damaged, or {TOO_LARGE}"
            )
            raise SourceError(f"{self._name} holds no picture that can be decoded: {cause}.")
        if not self._shows_after_the_start(last.time, last.duration):
            raise SourceError(
                f"The last frame of {self._name} is at {float(last.time):.2f} s, before the start."
            )

    def _shows_after_the_start(self, time: Fraction, duration: Fraction) -> bool:
        return time >= self._start or time + duration > self._start + _NOTICEABLE + 2 * TIME_TOLERANCE

    def _lead_of(self, first: SourceFrame) -> Fraction:
        """Below zero if the part begins within its first frame."""
        return (
            first.time - Fraction(self._reading.start).limit_denominator()
            if first.time < self._start
            else Fraction(0)
        )

    def status(self) -> Status:
        return Status(damage=self._damage and f"{self._name} is damaged: {self._damage}.")

    def close(self) -> None:
        self._rest.close()
        self.belongings.close()

    def _first_frame(self, *, still: bool = False) -> SourceFrame:
        """A subclass calls this once it is ready to decode."""
        self._rest = self._normaliser.frames(self._decoded(), still=still)
        self._first = [next(self._rest)]  # in a list, so that it is let go of once it has been yielded
        return self._first[0]

    @abstractmethod
    def _decoded(self) -> Generator[Decoded]:
        """Yield at least one frame from the start asked for, or raise SourceError."""

    def _read_side_packets_until(self, end: Fraction) -> None:
        """Read on until every packet that starts before `end` is in `_side_packets`."""

    def _take_until(self, end: Fraction) -> tuple[SidePacket, ...]:
        taken = tuple(one for one in self._side_packets if one.time < end)
        if taken:
            self._side_packets = [one for one in self._side_packets if one.time >= end]
        return taken
