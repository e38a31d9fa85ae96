"""What a job has done so far: counts, timings and things to tell the user."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Any

from streamsal.timing import Laps

_BINS_PER_DOUBLING = 32
_SHORTEST = 1e-6
_WARM_UP_FRAMES = 4
"""These also pay for loading the kernels, so their times stand only until there are others."""


class Durations:
    """Mean and percentiles, to 1%, of any number of durations in constant memory."""

    def __init__(self) -> None:
        self.count, self.total = 0, 0.0
        self._bins: dict[int, int] = {}

    def add(self, seconds: float) -> None:
        self.count += 1
        self.total += seconds
        index = round(math.log2(max(seconds, _SHORTEST)) * _BINS_PER_DOUBLING)
        self._bins[index] = self._bins.get(index, 0) + 1

    @property
    def mean_ms(self) -> float:
        return 1000 * self.total / max(self.count, 1)

    def percentile_ms(self, percent: float) -> float:
        remaining = self.count * percent / 100
        for index, count in sorted(self._bins.copy().items()):
            remaining -= count
            if remaining <= 0:
                return 1000 * math.pow(2, index / _BINS_PER_DOUBLING)
        return 0.0


@dataclass
class Report:
    """One thread fills this in, and a console may read it from another."""

    activity: str = "Opening"
    connected: Callable[[], bool] = lambda: True
    expected: int | None = None
    frames: int = 0
    dropped: int = 0
    reconnects: int = 0
    latency: Durations = field(default_factory=Durations)
    """From a frame's last packet being read to its outputs being written."""
    stages: dict[str, Durations] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    damage: str | None = None
    written: list[Path] = field(default_factory=list)
    _counted: int = 0
    _since: tuple[float, int] = (0.0, 0)
    _last: float = 0.0

    def begin_pass(self, activity: str, expected: int | None) -> None:
        self.activity, self.expected, self.frames = activity, expected, 0

    def count(self, laps: Laps, arrived: float) -> None:
        """Record a finished frame."""
        self._last = perf_counter()
        self.frames += 1
        self._counted += 1
        if self._counted == _WARM_UP_FRAMES + 1:
            self.stages, self.latency = {}, Durations()
        if self.frames == 1 or self._counted == _WARM_UP_FRAMES:
            self._since = self._last, self.frames
        self.latency.add(self._last - arrived)
        wholes: Laps = {}
        for name, seconds in laps.items():
            whole = name.partition("/")[0]
            wholes[whole] = wholes.get(whole, 0.0) + seconds
            wholes[name] = wholes[whole] if name == whole else seconds
        for name, seconds in wholes.items():
            self.stages.setdefault(name, Durations()).add(seconds)

    @property
    def fps(self) -> float:
        moment, frames = self._since
        if self.frames > frames and self._last > moment:
            return (self.frames - frames) / (self._last - moment)
        return self.latency.count / self.latency.total if self.latency.total else 0.0

    def statistics(self) -> dict[str, Any]:
        """What `--stats` writes."""
        return {
            "frames": self.frames,
            "dropped": self.dropped,
            "reconnects": self.reconnects,
            "fps": round(self.fps, 2),
            "latency_ms": {
                f"p{percent}": round(self.latency.percentile_ms(percent), 3) for percent in (50, 95)
            },
            "stages": {
                name: {"mean_ms": round(times.mean_ms, 4), "p95_ms": round(times.percentile_ms(95), 4)}
                for name, times in self.stages.items()
            },
        }
