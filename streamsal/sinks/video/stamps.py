"""Where a frame goes in a video file: at its own time, or in the slots of a constant rate."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

_SLACK = Fraction(9, 10)
"""Slots by which a frame may miss its time before it is dropped or repeated. Stamps jitter."""


class Slot(NamedTuple):
    """In ticks."""

    stamp: int
    length: int


class OwnTimes:
    def __init__(self, tick: Fraction, *, shortest: int | None = None) -> None:
        """With `shortest`, a brief frame is left out if the one before would show for fewer ticks."""
        self.tick, self._shortest = tick, shortest
        self._next = 0

    def slots(self, begin: Fraction, end: Fraction) -> list[Slot]:
        stamp, last = max(round(begin / self.tick), 0), round(end / self.tick)
        if self._shortest and stamp < self._next and last < self._next + self._shortest:
            return []
        stamp, least = max(stamp, self._next), self._shortest or 1
        self._next = stamp + least
        return [Slot(stamp, max(last - stamp, least))]


class ConstantRate:
    """Drops and repeats frames, so that the length and the sound stay right."""

    def __init__(self, rate: Fraction) -> None:
        self.tick = 1 / rate
        self._next: int | None = None

    def slots(self, begin: Fraction, end: Fraction) -> Iterator[Slot]:
        first = max(round(begin / self.tick), 0) if self._next is None else self._next
        due = end / self.tick - first
        count = 1 if abs(due - 1) < _SLACK else max(round(due), self._next is None)
        self._next = first + count
        return (Slot(stamp, 1) for stamp in range(first, first + count))
