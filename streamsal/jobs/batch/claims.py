"""One process at a time works on an input's results, whichever batch or machine it belongs to."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout

from streamsal.jobs.batch.tasks import Task
from streamsal.pipeline.stopping import check
from streamsal.sinks.staged import partials_of

_POLL_SECONDS = 0.2


@contextmanager
def claimed(task: Task, stop: threading.Event) -> Iterator[None]:
    """Wait for any other process to finish with the task's results. The system frees a dead one's claim."""
    lock = _lock(task)
    while not lock.is_locked:
        check(stop)
        with suppress(Timeout):
            lock.acquire(_POLL_SECONDS)
    try:
        _sweep(task)
        yield
    finally:
        lock.release()


def clear_up_after(task: Task) -> None:
    """Remove what a killed worker left, unless another has taken the task up."""
    with suppress(OSError), _lock(task).acquire(0):
        _sweep(task)


def _lock(task: Task) -> FileLock:
    task.record.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(task.record.with_suffix(".lock"), mode=0o666)


def _sweep(task: Task) -> None:
    for product in task.products:
        for partial in partials_of(task.path_of(product)):
            partial.unlink(missing_ok=True)
