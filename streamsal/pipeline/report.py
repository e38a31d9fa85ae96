"""What a job has done so far: counts, timings and things to tell the user."""

import math
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

from streamsal.pipeline.timing import Laps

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

    def percentiles(self) -> dict[str, float]:
        return {f"p{percent}": round(self.percentile_ms(percent), 3) for percent in (50, 95)}


class Served:
    """The pictures of the web page."""

    def __init__(self) -> None:
        self.encoded = 0
        self.latency = Durations()
        """From a frame's last packet being read to its bytes leaving for the first viewer."""


class Progress(NamedTuple):
    """How far a job has come."""

    activity: str
    """Analysing or Rendering. In a batch, also the state in which a file ended."""
    frames: int
    expected: int | None
    """About how many frames this pass has, if that is known."""
    file: Path | None = None
    """In a batch, the file that this is about, relative to the folder."""
    files_done: int = 0
    files: int = 1


class Status(NamedTuple):
    """How a source is faring."""

    connected: bool = True
    dropped: int = 0
    reconnects: int = 0
    damage: str | None = None
    """A sentence that says what is wrong with it."""


class Shots:
    """The shots that were reframed, and the numbers of those where the choice was close."""

    def __init__(self) -> None:
        self.count, self._latest = 0, 0
        self.doubtful: list[int] = []

    def add(self, number: int, doubtful: bool) -> None:
        """Any frame of a shot may be added, in order."""
        if number != self._latest:
            self.count, self._latest = self.count + 1, number
            self.doubtful += [number] * doubtful


class Report:
    """One thread records, and a console may read from another."""

    def __init__(
        self,
        on_progress: Callable[[Progress], object] | None = None,
        on_note: Callable[[str], object] | None = None,
    ) -> None:
        self._on_progress, self._on_note = on_progress, on_note
        self.progress = Progress("Opening", 0, None)
        self.status: Callable[[], Status] = Status
        self.source = ""
        """Its name, once it is open."""
        self.tell: Callable[[str], object] = partial(print, file=sys.stderr, flush=True)
        """Says what the user cannot do without, such as the page's address."""
        self.method: Callable[[], str] = str
        """The name of the method in use, which a key can change."""
        self.latency = Durations()
        """From a frame's last packet being read to its outputs being written."""
        self.stages: dict[str, Durations] = {}
        self.totals = [Durations()]
        """Of all stages of a frame, for each pass."""
        self.served = Served()
        self.shots: Shots | None = None
        self.notes: list[str] = []
        self.latest_note = "", 0.0
        self._counted, self._since, self._last = 0, (0.0, 0), 0.0

    @property
    def frames(self) -> int:
        return self.progress.frames

    def note(self, text: str) -> None:
        """Something that the user should hear, though the job goes on."""
        self.latest_note = text, perf_counter()
        if text not in self.notes:
            self.notes.append(text)
            if self._on_note:
                self._on_note(text)

    def begin_pass(self, activity: str, expected: int | None, status: Callable[[], Status]) -> None:
        self.progress, self.status = Progress(activity, 0, expected), status
        self.totals.append(Durations())

    def count(self, laps: Laps, arrived: float) -> None:
        """Record a finished frame."""
        self._last = perf_counter()
        self.progress = self.progress._replace(frames=self.frames + 1)
        self._counted += 1
        if self._counted == _WARM_UP_FRAMES + 1:
            self.stages, self.latency, self.totals = {}, Durations(), [Durations()]
        if self.frames == 1 or self._counted == _WARM_UP_FRAMES:
            self._since = self._last, self.frames
        self.latency.add(self._last - arrived)
        self.totals[-1].add(sum(laps.values()))
        wholes: Laps = {}
        for name, seconds in laps.items():
            whole = name.partition("/")[0]
            wholes[whole] = wholes.get(whole, 0.0) + seconds
            wholes[name] = wholes[whole] if name == whole else seconds
        for name, seconds in wholes.items():
            self.stages.setdefault(name, Durations()).add(seconds)
        if self._on_progress:
            self._on_progress(self.progress)

    @property
    def fps(self) -> float:
        moment, frames = self._since
        if self.frames > frames and self._last > moment:
            return (self.frames - frames) / (self._last - moment)
        return self.latency.count / self.latency.total if self.latency.total else 0.0

    def statistics(self) -> dict[str, Any]:
        """What `--stats` writes."""
        page = {"encoded": self.served.encoded, "latency_ms": self.served.latency.percentiles()}
        return {
            "frames": self.frames,
            "dropped": self.status().dropped,
            "reconnects": self.status().reconnects,
            "fps": round(self.fps, 2),
            "latency_ms": self.latency.percentiles(),
            **({"page": page} if self.served.encoded else {}),
            "stages": {
                name: {"mean_ms": round(times.mean_ms, 4), "p95_ms": round(times.percentile_ms(95), 4)}
                for name, times in self.stages.items()
            },
        }
