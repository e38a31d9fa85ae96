"""Doing one task, in whichever process it landed."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf
from pathlib import Path
from time import monotonic

from streamsal.errors import OutputError, StreamsalError
from streamsal.jobs.batch.claims import claimed
from streamsal.jobs.batch.records import Record
from streamsal.jobs.batch.tasks import Outcome, Task
from streamsal.jobs.retarget import retarget
from streamsal.jobs.run import run
from streamsal.jobs.session import Job, perform
from streamsal.options.convert import named_output
from streamsal.pipeline.report import Progress, Report
from streamsal.settings import PRODUCTS

_PROGRESS_SECONDS = 0.25
_JOBS: dict[str, Job] = {"run": run, "retarget": retarget}


def perform_task(task: Task, tell: Callable[[Progress], object], stop: threading.Event) -> Outcome:
    """Make what is missing. No failure of one file escapes as an exception."""
    told = -inf

    def tell_now_and_then(progress: Progress) -> None:
        nonlocal told
        if monotonic() - told > _PROGRESS_SECONDS:
            told = monotonic()
            tell(progress)

    report = Report(tell_now_and_then)
    try:
        with claimed(task, stop):
            record = Record(task)
            if not record.missing():  # Another batch has made it meanwhile.
                return record.skipped()
            _make_missing(task, record, report, stop)
    except Exception as error:  # noqa: BLE001
        return Outcome(
            "failed", (str(error) if isinstance(error, StreamsalError | OSError) else repr(error),)
        )
    damage = report.status().damage
    return Outcome("damaged", (damage, *report.notes)) if damage else Outcome("done", tuple(report.notes))


def _make_missing(task: Task, record: Record, report: Report, stop: threading.Event) -> None:
    products = {task.path_of(product): product for product in record.missing()}

    def require_ours(paths: Iterable[Path]) -> None:
        for path in paths:
            if not (task.settings.overwrite or record.is_ours(products[path])):
                cause = "was not written by this batch, or has been edited"
                raise OutputError(f"{path} {cause}. Add --overwrite to replace it.")

    require_ours(products)
    task.path_of(task.products[0]).parent.mkdir(parents=True, exist_ok=True)

    def announce(partials: dict[Path, Path]) -> None:
        require_ours(partials)  # Someone may have corrected one while the job ran.
        record.announce(
            {products[path]: partial for path, partial in partials.items()}, report.status().damage
        )

    for name, job in _JOBS.items():
        paths = {PRODUCTS[one].option: path for path, one in products.items() if PRODUCTS[one].job == name}
        if paths:
            settings = replace(
                task.settings,
                source=task.source,
                outputs={option: named_output(option, path) for option, path in paths.items()},
                overwrite=True,
                annotation=replace(
                    task.settings.annotation, format=task.format if "annotations" in paths else None
                ),
            )
            perform(job, settings, report, stop, announce)
