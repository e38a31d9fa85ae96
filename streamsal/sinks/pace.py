"""Playing a file at its own speed."""

from time import monotonic

from streamsal.sinks.sink import Context
from streamsal.sources.description import SourceFrame

_LARGEST_LAG = 0.25
"""Seconds behind, as after a pause, beyond which playing goes on from there instead of rushing."""


class Pace:
    def __init__(self, context: Context) -> None:
        self._live, self._stop = context.source.live, context.stop
        self._zero = -float("inf")

    def wait_for(self, frame: SourceFrame) -> None:
        """Return when the frame is due. A live source's frames always are."""
        early = self._zero + frame.time - monotonic()
        if early < -_LARGEST_LAG:
            self._zero = monotonic() - frame.time
        elif not self._live:
            self._stop.wait(max(early, 0))
