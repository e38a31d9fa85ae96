"""The console of a batch: a bar for each file in work, one for all, and a summary."""

import threading
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from rich import progress

from streamsal.cli.signals import stopping_by_signal
from streamsal.cli.status import DAMAGED, DONE, FAILED
from streamsal.cli.terminal import console, say
from streamsal.jobs.batch.dispatch import run_batch
from streamsal.jobs.batch.tasks import Outcome
from streamsal.pipeline.report import Progress
from streamsal.settings import BatchSettings
from streamsal.sinks.text import printable


class _Bars:
    def __init__(self, *, quiet: bool) -> None:
        columns = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
        )
        hidden = quiet or not console.is_terminal
        self.display = progress.Progress(
            *columns, console=console, transient=True, refresh_per_second=3, disable=hidden
        )
        self._overall, self._rows = (
            self.display.add_task("Files", total=None),
            dict[Path | None, progress.TaskID](),
        )
        self._plain, self._done = hidden and not quiet, 0

    def show(self, news: Progress) -> None:
        display = self.display
        display.update(self._overall, completed=news.files_done, total=news.files)
        if news.files_done > self._done:
            self._done = news.files_done
            if news.file in self._rows:
                display.remove_task(self._rows.pop(news.file))
            if self._plain and news.activity != "skipped":
                say(f"[{news.files_done}/{news.files}] {news.activity}: {news.file}")
            return
        if news.file not in self._rows:
            self._rows[news.file] = display.add_task("")
        description = printable(f"{news.activity} {news.file}")
        display.update(
            self._rows[news.file], description=description, completed=news.frames, total=news.expected
        )


def watch_batch(folder: Path, out: Path, settings: BatchSettings, *, quiet: bool) -> int:
    """Run a batch in view of the user, and return the exit status."""
    bars, stop = _Bars(quiet=quiet), threading.Event()
    with stopping_by_signal(stop.set), nullcontext() if bars.display.disable else bars.display:
        outcomes = run_batch(
            folder, out, settings, bars.show, stop, lambda note: say(f"Warning: {note}", "yellow")
        )
    if not quiet:
        say(f"Method: {settings.job.analysis.name}")
    return _summarise(outcomes, quiet=quiet)


def _summarise(outcomes: dict[Path, Outcome], *, quiet: bool) -> int:
    for name, (state, remarks) in outcomes.items():
        for remark in remarks:
            failed = state == "failed"
            say(
                f"{'Failed' if failed else 'Warning'}: {name}: {' '.join(remark.splitlines())}",
                "red" if failed else "yellow",
            )
    states = Counter(outcome.state for outcome in outcomes.values())
    if not quiet:
        counts = f"{states['done']} done, {states['skipped']} up to date"
        say(f"{counts}, {states['damaged']} damaged, {states['failed']} failed", "bold")
    return FAILED if states["failed"] else DAMAGED if states["damaged"] else DONE
