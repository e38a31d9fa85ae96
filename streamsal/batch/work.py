"""Doing one task, in whichever process it landed."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from streamsal.analyser import Analysis
from streamsal.batch.records import Record
from streamsal.batch.tasks import Outcome, Progress, Task
from streamsal.errors import OutputError, StreamsalError
from streamsal.jobs.retarget import RetargetJob
from streamsal.jobs.run import RunJob
from streamsal.jobs.session import Job, Session
from streamsal.options import Product
from streamsal.report import Report

_PROGRESS_SECONDS = 0.25


def perform(task: Task, tell: Callable[[Progress], None]) -> Outcome:
    """Make what is missing. No failure of one file escapes as an exception."""
    report, finished = Report(), threading.Event()

    def keep_telling() -> None:
        while not finished.wait(_PROGRESS_SECONDS):
            tell(Progress(report.activity, report.frames, report.expected))

    (teller := threading.Thread(target=keep_telling, name="streamsal-progress", daemon=True)).start()
    try:
        _make_missing(task, report)
    except Exception as error:  # noqa: BLE001
        return Outcome(
            "failed", (str(error) if isinstance(error, StreamsalError | OSError) else repr(error),)
        )
    finally:
        finished.set()
        teller.join()
    return (
        Outcome("damaged", (report.damage, *report.notes))
        if report.damage
        else Outcome("done", tuple(dict.fromkeys(report.notes)))
    )


def _make_missing(task: Task, report: Report) -> None:
    record = Record(task)
    paths = {product: task.path_of(product) for product in record.missing()}
    for product, path in paths.items():
        if not (task.recipe.overwrite or record.is_ours(product)):
            raise OutputError(
                f"{path} was not written by this batch, or has been edited. Add --overwrite to replace it."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
    for job in _jobs(task, paths):
        session = Session(job, report)
        # A rerun starts a file afresh, so a partial result has no use, and one left by a kill is replaced.
        session.outputs.disposable = True
        session.outputs.before_commit = partial(_announce, record, session, paths)
        job.perform(session)


def _announce(record: Record, session: Session, paths: dict[Product, Path]) -> None:
    products = {path: product for product, path in paths.items()}
    record.announce(
        {products[one.path]: one.partial for one in session.outputs.all if one.partial}, session.report.damage
    )


def _jobs(task: Task, paths: dict[Product, Path]) -> list[Job]:
    recipe, jobs = task.recipe, list[Job]()
    shared: dict[str, Any] = {
        "source": task.source,
        "overwrite": True,
        "analysis": Analysis(recipe.method, recipe.raw, recipe.soft),
        "reading": recipe.reading,
        "encoder": recipe.encoder,
    }
    if paths.keys() - {"retarget"}:
        jobs.append(
            RunJob(
                output=str(paths["overlay"]) if "overlay" in paths else None,
                maps=paths.get("maps"),
                annotations=paths.get("annotations"),
                format=recipe.format,
                drawing=recipe.drawing,
                labelling=recipe.labelling,
                **shared,
            )
        )
    if "retarget" in paths:
        jobs.append(RetargetJob(output=str(paths["retarget"]), reframing=recipe.reframing, **shared))
    return jobs
