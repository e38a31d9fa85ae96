"""Real time for a live source, from a sender's stamps that restart, jump and drift."""

from fractions import Fraction

TICK = Fraction(1, 90_000)
LARGEST_DRIFT = 2
"""Seconds that the sender's clock may stray from this machine's."""


class LiveClock:
    """Counts from the first frame. Stamps give the spacing of frames, and arrival gives the anchor."""

    def __init__(self) -> None:
        self._began: float | None = None
        self._offset: Fraction | None = None
        self._last = -TICK

    def reconnect(self) -> None:
        self._offset = None

    def translated(self, stamp: Fraction | None) -> Fraction | None:
        """The time of a stamp, unless it is missing or far from the last frame's."""
        if stamp is None or self._offset is None:
            return None
        time = stamp + self._offset
        return time if abs(time - self._last) < 2 * LARGEST_DRIFT else None

    def lead(self, stamp: Fraction | None, moment: float) -> float:
        """How many seconds early a frame is that comes at `moment`, a reading of `perf_counter`."""
        time = self.translated(stamp)
        return 0 if time is None else max(float(time - self.elapsed(moment)), 0)

    def place(self, stamp: Fraction | None, moment: float) -> Fraction:
        """A frame's time, always later than the one before."""
        self._began = self._began or moment
        now, time = self.elapsed(moment), self.translated(stamp)
        if time is None or time <= self._last or now - time > LARGEST_DRIFT:
            time = max(now, self._last + TICK)
            self._offset = None if stamp is None else time - stamp
        self._last = time
        return time

    def elapsed(self, moment: float) -> Fraction:
        return round((moment - (self._began or moment)) / TICK) * TICK
