"""One process at a time works on an input's results, whichever batch or machine it belongs to."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from streamsal.jobs.batch.tasks import Task
from streamsal.pipeline.stopping import check
from streamsal.sinks.staged import remove_partials

_POLL_SECONDS = 0.2


@contextmanager
def claimed(task: Task, stop: threading.Event) -> Iterator[None]:
    """Wait for any other process to finish with the task's results. The system frees a dead one's claim."""
    lock = lock_beside(task.record)
    while not lock.is_locked:
        check(stop)
        with suppress(Timeout):
            lock.acquire(_POLL_SECONDS)
    try:
        _sweep(task)
        yield
    finally:
        lock.release()


@contextmanager
def unclaimed(task: Task) -> Iterator[bool]:
    """Claim the task's results without waiting. Yields False if another process has them."""
    lock = lock_beside(task.record)
    with suppress(Timeout):
        lock.acquire(0)
    try:
        if lock.is_locked:
            _sweep(task)
        yield lock.is_locked
    finally:
        lock.release()


def clear_up_after(task: Task) -> None:
    """Remove what a killed worker left, unless another has taken the task up."""
    with suppress(OSError), unclaimed(task):
        pass


def lock_beside(record: Path) -> FileLock:
    record.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(record.with_suffix(".lock"), mode=0o666)


def _sweep(task: Task) -> None:
    for product in task.products:
        remove_partials(task.path_of(product))
    for folder in filter(None, [task.frames, task.share.waiting]):
        remove_partials(folder, folder=True)
