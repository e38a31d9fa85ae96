"""Putting a file's packets on a steady timeline."""

from fractions import Fraction

_LARGEST_JUMP = 10
"""Seconds between frames beyond which a clock that may be reset is taken to have been."""


class Timeline:
    """Makes one stream's times rise, through missing or repeated stamps and resets of its clock."""

    def __init__(self, *, resets: bool) -> None:
        self._resets = resets
        self._shift = Fraction(0)
        self._last: Fraction | None = None
        self._next = Fraction(0)

    def place(self, stamp: Fraction | None, duration: Fraction) -> Fraction:
        time = self._next if stamp is None else stamp + self._shift
        if self._last is not None:
            if time < self._last - 4 * duration or (self._resets and time > self._next + _LARGEST_JUMP):
                self._shift += self._next - time
                time = self._next
            elif time <= self._last:
                time = (self._last + self._next) / 2
        self._last, self._next = time, time + duration
        return time
