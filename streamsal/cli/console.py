"""The live console of a job: progress, and where each frame's time goes."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import timedelta
from math import inf

import numpy as np
from numba.core import event
from rich.console import Group, RenderableType
from rich.live import Live
from rich.padding import Padding
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from streamsal.cli.signals import stopping_by_signal
from streamsal.cli.status import DAMAGED, DONE
from streamsal.cli.terminal import console, plain_table, say
from streamsal.jobs.session import Job, perform
from streamsal.pipeline.report import Durations, Report, Shots
from streamsal.settings import JobSettings
from streamsal.sinks.text import printable

_MOST_LISTED = 12
_SPARE_ROWS = 5
"""For the bar, and above it the command and the page's addresses."""
_PLAIN_SECONDS = 10
"""How often progress is printed where there is no terminal to redraw."""


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, _: object) -> None:
        if not self.said:
            self.said = True
            say("Compiling kernels for this machine. Later runs start at once.", "dim")

    def on_end(self, _: object) -> None:
        pass


def announcing_compiles(*, quiet: bool) -> AbstractContextManager[object]:
    return nullcontext() if quiet else event.install_listener("numba:compile", _CompileNotice())


def stage_table(report: Report, most_rows: float = inf) -> Table:
    """Each stage, followed by its parts, and a frame's total. The quickest go if there is no room."""
    stages = report.stages.copy()
    wholes = [name for name in stages if "/" not in name]
    total = sum(stages[name].total for name in wholes) or 1
    table = plain_table("Stage", "Mean ms", "p95 ms", "Share")

    def add(name: str, passes: list[Durations], style: str) -> None:
        mean, p95, seconds = np.sum(
            [(one.mean_ms, one.percentile_ms(95), one.total) for one in passes], axis=0
        )
        table.add_row(name, f"{mean:.2f}", f"{p95:.2f}", f"{seconds / total:.0%}", style=style)

    by_time = sorted(stages, key=lambda name: ("/" in name, -stages[name].total))
    kept = by_time[: int(max(min(most_rows - 2, len(stages)), 0))]
    for whole in (name for name in wholes if name in kept):
        add(whole, [stages[whole]], "")
        for name in (part for part in stages if part.startswith(f"{whole}/") and part in kept):
            add(name.replace(f"{whole}/", "  "), [stages[name]], "dim")
    add("total", report.totals, "bold")
    return table


def _latency(report: Report) -> str:
    return "Latency: {p50:.1f} ms, p95 {p95:.1f} ms".format(**report.latency.percentiles())


def _counts(report: Report) -> str:
    status = report.status()
    counts = {"dropped": status.dropped, "reconnects": status.reconnects}
    return ", ".join(
        [f"{report.fps:.1f} fps", *(f"{count} {name}" for name, count in counts.items() if count)]
    )


def _progress_line(report: Report) -> str:
    activity, frames, expected, *_ = report.progress
    activity = activity if report.status().connected else "Reconnecting"
    if not frames:
        return f"{activity}…"
    if not expected or frames > expected:
        return f"{activity}: {frames} frames, {_counts(report)}"
    left = timedelta(seconds=round((expected - frames) / (report.fps or 1)))
    return f"{activity}: {frames}/{expected} frames, {_counts(report)}, {left} left"


def _dashboard(report: Report) -> RenderableType:
    bar = Padding(ProgressBar(report.progress.expected, report.frames, width=48), 0)  # It has no line end.
    heading = [f"Source: {report.source}", f"Method: {report.method()}"] if report.source else []
    lines = [*heading, _progress_line(report), *([_latency(report)] if report.stages else [])]
    texts = [Text(printable(line), no_wrap=True, overflow="ellipsis") for line in lines]
    return Group(
        *texts, bar, stage_table(report, console.height - len(lines) - _SPARE_ROWS) if report.stages else ""
    )


@contextmanager
def _showing(report: Report) -> Iterator[None]:
    if console.is_terminal:
        with Live(
            console=console, get_renderable=lambda: _dashboard(report), refresh_per_second=3, transient=True
        ):
            yield
        return
    finished = threading.Event()

    def keep_printing() -> None:
        while not finished.wait(_PLAIN_SECONDS):
            say(_progress_line(report))

    threading.Thread(target=keep_printing, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


def _shots_line(shots: Shots) -> str:
    numbers = ", ".join(map(str, shots.doubtful[:_MOST_LISTED])) + ", …" * (
        len(shots.doubtful) > _MOST_LISTED
    )
    counts = f"{shots.count} shot{'s' * (shots.count != 1)}, {len(shots.doubtful)} doubtful"
    return f"{counts} (shot {numbers})" if numbers else counts


def _warn(text: str) -> None:
    say(f"Warning: {text}", "yellow")


def watch(job: Job, settings: JobSettings, *, quiet: bool) -> int:
    """Perform a job in view of the user, and return the exit status."""
    report, stop = Report(on_note=_warn), threading.Event()
    report.method, report.tell = lambda: settings.analysis.name, say
    with (
        announcing_compiles(quiet=quiet),
        stopping_by_signal(stop.set),
        nullcontext() if quiet else _showing(report),
    ):
        written = perform(job, settings, report, stop)
    if not quiet:
        if report.source:
            say(f"Source: {report.source}")
        if "method" in report.stages:
            say(f"Method: {report.method()}")
        if report.frames > 1:
            rows = console.height - _SPARE_ROWS - 2 - len(written) if console.is_terminal else inf
            console.print(stage_table(report, rows))
            say(_latency(report))
            say(f"{report.frames} frames, {_counts(report)}", "bold")
        if report.shots and report.shots.count:
            say(_shots_line(report.shots), "bold")
        for path in written:
            say(f"Wrote {path}", "green")
    if damage := report.status().damage:
        _warn(damage)
    return DAMAGED if damage else DONE
