"""The live console of a job: progress, and where each frame's time goes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta

from numba.core import event
from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from streamsal.cli.signals import stopping_by_signal
from streamsal.cli.status import DAMAGED, DONE
from streamsal.cli.terminal import console, plain_table, say
from streamsal.jobs.session import Job, perform
from streamsal.pipeline.report import Report, Shots
from streamsal.settings import JobSettings

_MOST_LISTED = 12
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


def announce_compiling() -> None:
    event.register("numba:compile", _CompileNotice())


def stage_table(report: Report) -> Table:
    """Each stage, followed by its parts. Shares are of all the stages' time together."""
    stages = report.stages.copy()
    wholes = [name for name in stages if "/" not in name]
    total = sum(stages[name].total for name in wholes) or 1
    table = plain_table("Stage", "Mean ms", "p95 ms", "Share")
    for whole in wholes:
        for name in [whole, *(part for part in stages if part.startswith(f"{whole}/"))]:
            times = stages[name]
            cells = f"{times.mean_ms:.2f}", f"{times.percentile_ms(95):.2f}", f"{times.total / total:.0%}"
            table.add_row(name.replace(f"{whole}/", "  "), *cells, style="" if name == whole else "dim")
    return table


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
    bar = ProgressBar(report.progress.expected, report.frames, width=48)
    return Group(
        _progress_line(report),
        bar,
        Text(f"Method: {report.method()}"),
        stage_table(report) if report.stages else "",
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
    report.method = lambda: settings.analysis.name
    if not quiet:
        announce_compiling()
    with stopping_by_signal(stop.set), nullcontext() if quiet else _showing(report):
        written = perform(job, settings, report, stop)
    if not quiet:
        if "method" in report.stages:
            say(f"Method: {report.method()}")
        if report.frames > 1:
            console.print(stage_table(report))
            say(f"{report.frames} frames, {_counts(report)}", "bold")
        if report.shots and report.shots.count:
            say(_shots_line(report.shots), "bold")
        for path in written:
            say(f"Wrote {path}", "green")
    if damage := report.status().damage:
        _warn(damage)
    return DAMAGED if damage else DONE
