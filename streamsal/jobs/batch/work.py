"""Doing one task, in whichever process it landed."""

import threading
from collections.abc import Callable, Collection
from dataclasses import replace
from math import inf
from pathlib import Path
from time import monotonic

from streamsal.errors import OutputError, StreamsalError
from streamsal.formats import PRODUCTS
from streamsal.jobs.batch.claims import claimed
from streamsal.jobs.batch.records import Record
from streamsal.jobs.batch.tasks import Outcome, Task
from streamsal.jobs.retarget import retarget
from streamsal.jobs.run import run
from streamsal.jobs.session import Job, perform
from streamsal.options.convert import named_output
from streamsal.pipeline.report import Progress, Report
from streamsal.settings import JobSettings, NamedOutput
from streamsal.sinks.frames import FRAMES

_SHARE = "share:ShareOutput"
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
    missing = record.missing()
    products = {task.path_of(product): product for product in missing if product in PRODUCTS}
    frames = task.frames if "frames" in missing else None

    def require_ours(paths: Collection[Path]) -> None:
        theirs = [path for path in paths if path != task.share.index and not record.is_ours(products[path])]
        if task.share.index in paths and not record.is_current("dataset"):
            theirs += task.share.edited()
        if frames and not record.has_written("annotations"):
            theirs += FRAMES.files_in(frames)
        if theirs and not task.settings.overwrite:
            cause = "was not written by this batch, or has been edited"
            raise OutputError(f"{theirs[0]} {cause}. Add --overwrite to replace it.")

    def announce(partials: dict[Path, Path]) -> None:
        files = {path: partial for path, partial in partials.items() if path in products}
        require_ours(files)  # Someone may have corrected one while the job ran.
        if task.share.index in files:
            task.share.withdraw(edited_too=task.settings.overwrite)
        record.announce({products[path]: partial for path, partial in files.items()}, report.status().damage)

    for other in filter(None, map(record.other_input, products.values())):
        if not task.settings.overwrite:
            raise OutputError(
                f"The results of this name are those of {other}. Rename one of the two, choose another "
                "output folder, or add --overwrite to replace them."
            )
    require_ours(products)
    for path in filter(None, [*products, frames]):
        path.parent.mkdir(parents=True, exist_ok=True)
    for name, job in _JOBS.items():
        outputs = {"frames": named_output("frames", frames)} if frames and name == "run" else {}
        for path, product in products.items():
            if PRODUCTS[product].job == name:
                option = PRODUCTS[product].option
                outputs[option] = (
                    NamedOutput(_SHARE, str(path)) if product == "dataset" else named_output(option, path)
                )
        if outputs:
            perform(job, _settings_for(task, outputs), report, stop, announce)


def _settings_for(task: Task, outputs: dict[str, NamedOutput]) -> JobSettings:
    annotation = task.settings.annotation
    format = task.format if "annotations" in outputs else annotation.format if "dataset" in outputs else None
    return replace(
        task.settings,
        source=task.source,
        outputs=outputs,
        overwrite=True,
        frames_prefix=f"{task.frames.name}/" if task.frames else "",
        annotation=replace(annotation, format=format),
    )
