"""Stage timings: any code marks the end of a stage, and whoever is recording hears of it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter

Laps = dict[str, float]
"""Seconds that one frame spent in each stage. "method/clusters" is a part of "method"."""


class _Stopwatch(threading.local):
    laps: Laps | None = None
    since = 0.0


_stopwatch = _Stopwatch()


@contextmanager
def recording(laps: Laps) -> Iterator[None]:
    """Add this thread's calls of `lap` to `laps`."""
    _stopwatch.laps, _stopwatch.since = laps, perf_counter()
    try:
        yield
    finally:
        _stopwatch.laps = None


def lap(stage: str) -> None:
    """Charge the time since the previous lap to `stage`."""
    laps = _stopwatch.laps
    if laps is not None:
        now = perf_counter()
        laps[stage] = laps.get(stage, 0.0) + now - _stopwatch.since
        _stopwatch.since = now


def restart_at(moment: float) -> None:
    """Charge to no stage the time before `moment`, a reading of `perf_counter`."""
    _stopwatch.since = max(_stopwatch.since, moment)
