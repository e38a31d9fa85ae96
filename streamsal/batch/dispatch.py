"""Deciding which tasks need doing, and where."""

from collections.abc import Generator
from dataclasses import replace

from streamsal.batch.local import run_locally
from streamsal.batch.records import Record
from streamsal.batch.tasks import Outcome, Progress, Task
from streamsal.options import usable_cores

Events = Generator[tuple[Task, Progress | Outcome]]


def dispatch(tasks: list[Task], jobs: int | None, scheduler: str | None) -> Events:
    """Yield each task's progress, and then its outcome."""
    needed = []
    for task in tasks:
        try:
            record = Record(task)
            if record.missing():
                needed.append(task)
            else:
                yield task, record.skipped()
        except OSError as error:
            yield task, Outcome("failed", (error.strerror or str(error),))
    if not needed:
        return
    cores, reading = usable_cores(), needed[0].recipe.reading
    workers = min(jobs or max(cores // (reading.threads or 1), 1), len(needed))
    threads = reading.threads or (1 if scheduler else min(max(cores // workers, 1), 16))
    recipe = replace(needed[0].recipe, reading=replace(reading, threads=threads))
    needed = [task._replace(recipe=recipe) for task in needed]
    if scheduler:
        from streamsal.batch.cluster import run_on_cluster

        yield from run_on_cluster(needed, scheduler)
    else:
        yield from run_locally(needed, workers)
