"""The same tasks on a Dask Distributed cluster whose workers see the same paths."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from distributed import Client, Future, KilledWorker, get_worker

from streamsal.errors import StreamsalError
from streamsal.image.opencv import load_opencv
from streamsal.jobs.batch.tasks import Outcome, Task, Tell
from streamsal.pipeline.channel import Channel
from streamsal.pipeline.pump import GRACE_SECONDS
from streamsal.pipeline.report import Progress
from streamsal.sources.addresses import shown

_CONNECT_SECONDS = 10
_WATCH_SECONDS = 0.2


def _perform_on_worker(task: Task, topic: str, number: int) -> Outcome:
    load_opencv()
    from streamsal.jobs.batch.work import perform_task

    worker, stop = get_worker(), threading.Event()
    state = worker.state.tasks[worker.get_current_task()]

    def watch() -> None:
        """Dask cannot interrupt a task. It only marks one that no client wants any longer."""
        while not stop.wait(_WATCH_SECONDS):
            if state.state == "cancelled":
                stop.set()

    threading.Thread(target=watch, name="streamsal-watch", daemon=True).start()
    try:
        return perform_task(task, lambda progress: worker.log_event(topic, [number, *progress]), stop)
    finally:
        stop.set()


def _outcome(future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except KilledWorker:
        return Outcome("failed", ("Every worker that tried it died.",))
    except BaseException as error:  # noqa: BLE001 - a lost scheduler cancels, which is no Exception
        return Outcome("failed", (f"The cluster could not run it: {error!r}",))


@contextmanager
def running_on_cluster(tasks: list[Task], address: str, tell: Tell) -> Iterator[None]:
    """Work on the tasks until the block is left. Dask reruns the task of a worker that dies."""
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise StreamsalError(f"No Dask scheduler answers at {shown(address)}.") from None

    def pass_on(event: tuple[float, list[Any]]) -> None:
        _, (number, *progress) = event
        tell(tasks[number], Progress(*progress))

    def collect() -> None:
        """Asking a closing client for a result can block for ever, so Dask's own thread must not do it."""
        for task, future in finished.receive():
            tell(task, _outcome(future))

    finished: Channel[tuple[Task, Future[Outcome]]] = Channel(len(tasks))
    collector = threading.Thread(target=collect, name="streamsal-collect", daemon=True)
    topic = f"streamsal-{uuid.uuid4()}"
    with client:
        client.subscribe_topic(topic, pass_on)
        futures = [
            client.submit(_perform_on_worker, task, topic, number, pure=False)
            for number, task in enumerate(tasks)
        ]
        for task, future in zip(tasks, futures, strict=True):
            future.add_done_callback(lambda done, task=task: finished.send((task, done)))
        collector.start()
        try:
            yield
        finally:
            finished.close()
            collector.join(GRACE_SECONDS)
