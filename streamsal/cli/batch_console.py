"""The console of a batch: a bar for each file in work, one for all, and a summary."""

from collections import Counter
from contextlib import closing, nullcontext
from pathlib import Path

from rich import progress

from streamsal.batch.dispatch import Events
from streamsal.batch.tasks import Outcome
from streamsal.cli.signals import stopping_by_signal
from streamsal.cli.status import DAMAGED, DONE, FAILED
from streamsal.cli.terminal import console, say
from streamsal.errors import StoppedError
from streamsal.text import printable


def _stop() -> None:
    raise StoppedError("Stopped.")


def watch_batch(events: Events, count: int, *, quiet: bool) -> int:
    """Follow a batch to its end, and return the exit status."""
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    bars = progress.Progress(
        *columns,
        console=console,
        transient=True,
        refresh_per_second=3,
        disable=quiet or not console.is_terminal,
    )
    overall, rows, outcomes = (
        bars.add_task("Files", total=count),
        dict[Path, progress.TaskID](),
        dict[Path, Outcome](),
    )
    with stopping_by_signal(_stop), closing(events), nullcontext() if bars.disable else bars:
        for task, event in events:
            if isinstance(event, Outcome):
                outcomes[task.name] = event
                bars.advance(overall)
                if task.name in rows:
                    bars.remove_task(rows.pop(task.name))
                if bars.disable and not quiet and event.state != "skipped":
                    say(f"[{len(outcomes)}/{count}] {event.state}: {task.name}")
            else:
                if task.name not in rows:
                    rows[task.name] = bars.add_task("")
                description = printable(f"{event.activity} {task.name}")
                bars.update(
                    rows[task.name], description=description, completed=event.frames, total=event.expected
                )
    return _summarise(outcomes, quiet=quiet)


def _summarise(outcomes: dict[Path, Outcome], *, quiet: bool) -> int:
    for name, (state, remarks) in sorted(outcomes.items()):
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
