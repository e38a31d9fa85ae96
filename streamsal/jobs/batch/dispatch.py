"""A whole batch: deciding which tasks need doing and where, and following them to their end."""

import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from streamsal.errors import require
from streamsal.jobs.batch.dataset import Dataset
from streamsal.jobs.batch.local import running_locally
from streamsal.jobs.batch.records import Record
from streamsal.jobs.batch.tasks import Outcome, Task, Tell, find_tasks
from streamsal.limits import MOST_THREADS
from streamsal.pipeline.channel import Channel
from streamsal.pipeline.report import Progress
from streamsal.settings import BatchSettings, usable_cores


def run_batch(
    folder: Path,
    out: Path,
    settings: BatchSettings,
    progress: Callable[[Progress], object],
    stop: threading.Event | None,
    note: Callable[[str], object],
) -> dict[Path, Outcome]:
    """Each file's outcome, by its path within `folder`. `progress` is called on this thread."""
    require(
        not settings.scheduler or find_spec("distributed"),
        '--scheduler needs Dask: pip install "dask[distributed]"',
    )
    tasks = find_tasks(folder, out, settings)
    dataset = Dataset(out.resolve(), settings.job, tasks) if "dataset" in settings.products else None
    try:
        outcomes = _outcomes_of(tasks, settings, progress, stop)
    finally:  # What is finished makes a whole data set, also when the batch is stopped.
        if dataset:
            dataset.gather()
    if dataset and any(one.state != "failed" for one in outcomes.values()) and (flaw := dataset.flaw):
        note(flaw)
    return outcomes


def _outcomes_of(
    tasks: list[Task],
    settings: BatchSettings,
    progress: Callable[[Progress], object],
    stop: threading.Event | None,
) -> dict[Path, Outcome]:
    events = Channel[tuple[Task, Progress | Outcome]](sys.maxsize)
    outcomes: dict[Path, Outcome] = {}

    def tell(task: Task, event: Progress | Outcome) -> None:
        events.send((task, event))

    needed = []
    for task in tasks:
        if outcome := _known_outcome(task):
            tell(task, outcome)
        else:
            needed.append(task)
    with _running(needed, settings, tell):
        received = events.receive(stop)
        while len(outcomes) < len(tasks):
            task, event = next(received)
            if task.name in outcomes:  # A cluster's progress may come after the outcome.
                continue
            if isinstance(event, Outcome):
                outcomes[task.name], event = event, Progress(event.state, 0, None)
            progress(event._replace(file=task.name, files_done=len(outcomes), files=len(tasks)))
    return dict(sorted(outcomes.items()))


def _known_outcome(task: Task) -> Outcome | None:
    """None means that there is work to do."""
    try:
        record = Record(task)
        return None if record.missing() else record.skipped()
    except OSError as error:
        return Outcome("failed", (error.strerror or str(error),))


def _running(tasks: list[Task], settings: BatchSettings, tell: Tell) -> AbstractContextManager[None]:
    if not tasks:
        return nullcontext()
    cores, reading = usable_cores(), settings.job.reading
    workers = int(min(settings.jobs or max(cores // (reading.threads or 1), 1), len(tasks)))
    threads = reading.threads or (1 if settings.scheduler else min(max(cores // workers, 1), MOST_THREADS))
    job = replace(settings.job, reading=replace(reading, threads=threads))
    tasks = [task._replace(settings=job) for task in tasks]
    if not settings.scheduler:
        return running_locally(tasks, workers, tell)
    from streamsal.jobs.batch.cluster import running_on_cluster

    return running_on_cluster(tasks, settings.scheduler, tell)
