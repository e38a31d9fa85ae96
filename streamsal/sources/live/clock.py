"""Real time for a live source, from a sender's stamps that restart, jump and drift."""

from fractions import Fraction
from math import inf

TICK = Fraction(1, 90_000)
LARGEST_DRIFT = 2
"""Seconds that the sender's clock may stray from this machine's."""
_LARGEST_RTP_JUMP = Fraction(1, 20)


class LiveClock:
    """Counts from the first frame. Stamps give the spacing of frames, and arrival gives the anchor.

    A moment is a reading of `perf_counter`.
    """

    def __init__(self) -> None:
        self._began: float | None = None
        self._offset: Fraction | None = None
        self._last, self._last_arrival = -TICK, Fraction(0)
        self._step = Fraction(1, 25)
        self._late_since: Fraction | None = None
        self.rtp = False
        """Packets are sent as they are made, and a report from the sender may shift their stamps."""

    def reconnect(self, *, rtp: bool) -> None:
        self._offset, self.rtp = None, rtp

    def showing(self, moment: float) -> Fraction:
        """The time that the sender's picture has reached.

        FFmpeg hands a frame over when the next one begins, and that one is on average half over.
        """
        within = min(max(self.elapsed(moment) - self._last_arrival, self._step / 2), self._step)
        return self._last + self._step + within

    def translated(self, stamp: Fraction | None, moment: float) -> Fraction | None:
        """The time of a stamp, unless it is missing or cannot be on the same clock as the last frame's."""
        if stamp is None or self._offset is None:
            return None
        time, since = stamp + self._offset, self.elapsed(moment) - self._last_arrival
        return time if -2 * LARGEST_DRIFT < time - self._last < since + 2 * LARGEST_DRIFT else None

    def place(self, stamp: Fraction | None, moment: float) -> Fraction:
        """A frame's time, always later than the one before."""
        self._began = self._began or moment
        now, time = self.elapsed(moment), self.translated(stamp, moment)
        # After a stall, frames are late only until the backlog has come. Lateness that lasts is drift.
        late = time is not None and now - time > LARGEST_DRIFT
        self._late_since = (self._late_since or now) if late else None
        furthest = self._last + now - self._last_arrival + self._step + _LARGEST_RTP_JUMP if self.rtp else inf
        if (
            time is None
            or not self._last < time < furthest
            or now - (self._late_since or now) > LARGEST_DRIFT
        ):
            time = max(now, self._last + TICK)
            self._offset = None if stamp is None else time - stamp
        if self._last >= 0:
            self._step = min(time - self._last, Fraction(LARGEST_DRIFT))
        self._last, self._last_arrival = time, now
        return time

    def elapsed(self, moment: float) -> Fraction:
        return round((moment - (self._began or moment)) / TICK) * TICK
