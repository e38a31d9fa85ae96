"""What sources with an end share: they give the part that was asked for, and never drop a frame."""

from abc import abstractmethod
from collections.abc import Generator
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from math import inf

from streamsal.pipeline.report import Status
from streamsal.settings import ReadSettings
from streamsal.sources.description import Ending, SidePacket, SourceFrame
from streamsal.sources.ffmpeg.decoding import Decoded
from streamsal.sources.source import TIME_TOLERANCE, Source


class FiniteSource(Source):
    def __init__(self, name: str, reading: ReadSettings) -> None:
        super().__init__(name, reading)
        self._side_packets: list[SidePacket] = []
        """Read, and not yet taken by a frame."""
        self._damage: str | None = None

    def frames(self) -> Generator[SourceFrame]:
        reading, end = self._reading, Fraction(0)
        stop_time = reading.start + reading.duration - TIME_TOLERANCE if reading.duration else inf
        for delivered, frame in enumerate(chain([self._first.pop()], self._rest)):
            if delivered == reading.max_frames or (delivered and frame.time >= stop_time):
                self._read_side_packets_until(end)
                self.ending = Ending(self._take_until(end))
                return
            end = frame.time + frame.duration
            yield replace(frame, side_packets=self._take_until(end))
        self.ending = Ending(tuple(self._side_packets), exhausted=True)

    def status(self) -> Status:
        return Status(damage=self._damage and f"{self._name} is damaged: {self._damage}.")

    def close(self) -> None:
        self._rest.close()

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
