"""What the page is told of its job, a few times a second."""

from collections import deque
from time import perf_counter
from typing import Any, NamedTuple

from streamsal.pipeline.report import Report
from streamsal.sinks.preview.player import KEYS, Player
from streamsal.sinks.text import printable

_RECENT_SECONDS = 2
_NOTE_SECONDS = 6
_LATENCY = "/latency"


class _Totals(NamedTuple):
    moment: float
    frames: int
    times: dict[str, tuple[int, float]]
    """Each stage's count and seconds so far."""


class StatusTeller:
    """Its figures are those of the last two seconds."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._past: deque[_Totals] = deque()

    def status(self, player: Player[Any] | None, *, ended: bool) -> dict[str, Any]:
        report, offered = self._report, player.offered if player else {}
        (fps, times), (note, noted) = self._recent(), report.latest_note
        return {
            "source": printable(report.source),
            "state": "Ended" if ended else self._state(player),
            "ended": ended,
            "note": printable(note) if perf_counter() - noted < _NOTE_SECONDS else "",
            "analysis": player.controls.status if player else "",
            "controls": {name: one._asdict() for name, one in offered.items()},
            "keys": [key for key, meaning in KEYS.items() if meaning.control in offered],
            "fps": fps,
            "latency": times.pop(_LATENCY, None),
            "dropped": report.status().dropped,
            "stages": times,
        }

    def _state(self, player: Player[Any] | None) -> str:
        activity, frames, expected, *_ = self._report.progress
        if not self._report.status().connected:
            return "Reconnecting"
        if player is None:
            return f"{activity} {min(frames / expected, 1):.0%}" if expected else activity
        return "Paused" if player.paused else "Playing" if frames else "Starting"

    def _recent(self) -> tuple[float, dict[str, float]]:
        """The frame rate, and milliseconds by stage."""
        report, past = self._report, self._past
        wholes = {name: one for name, one in report.stages.copy().items() if "/" not in name}
        wholes[_LATENCY] = report.served.latency
        now = _Totals(
            perf_counter(), report.frames, {name: (one.count, one.total) for name, one in wholes.items()}
        )
        while past and now.moment - past[0].moment > _RECENT_SECONDS:
            past.popleft()
        past.append(now)
        then, times = past[0], {}
        for name, (count, seconds) in now.times.items():
            earlier_count, earlier_seconds = then.times.get(name, (0, 0))
            if count > earlier_count:
                times[name] = max(1000 * (seconds - earlier_seconds) / (count - earlier_count), 0)
        return max(now.frames - then.frames, 0) / max(now.moment - then.moment, 1e-3), times
