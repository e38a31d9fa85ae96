"""Playing a file at its own speed."""

import threading
from time import monotonic

from streamsal.sources.source import Source, SourceFrame

_LARGEST_LAG = 0.25
"""Seconds behind, as after a pause, beyond which playing goes on from there instead of rushing."""


class Pace:
    def __init__(self, source: Source, stop: threading.Event) -> None:
        self._live, self._stop = source.live, stop
        self._zero = -float("inf")

    def wait_for(self, frame: SourceFrame) -> None:
        """Return when the frame is due. A live source's frames always are."""
        early = self._zero + frame.time - monotonic()
        if early < -_LARGEST_LAG:
            self._zero = monotonic() - frame.time
        elif not self._live:
            self._stop.wait(max(early, 0))
