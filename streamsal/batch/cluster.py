"""The same tasks on a Dask Distributed cluster whose workers see the same paths."""

import uuid
from collections.abc import Generator
from queue import SimpleQueue

from distributed import Client, Future, KilledWorker, get_worker

from streamsal.batch.tasks import Outcome, Progress, Task
from streamsal.errors import StreamsalError
from streamsal.opencv import load_opencv
from streamsal.secrets import shown

_CONNECT_SECONDS = 10


def _perform_on_worker(task: Task, topic: str, number: int) -> Outcome:
    load_opencv()
    from streamsal.batch.work import perform

    worker = get_worker()
    return perform(task, lambda progress: worker.log_event(topic, [number, *progress]))


def _outcome(future: "Future[Outcome]") -> Outcome:
    try:
        return future.result()
    except KilledWorker:
        return Outcome("failed", ("Every worker that tried it died.",))
    except BaseException as error:  # noqa: BLE001 - a lost scheduler cancels, which is no Exception
        return Outcome("failed", (f"The cluster could not run it: {error!r}",))


def run_on_cluster(tasks: list[Task], address: str) -> Generator[tuple[Task, Progress | Outcome]]:
    """Yield each task's progress, and then its outcome. Dask reruns the task of a worker that dies."""
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise StreamsalError(f"No Dask scheduler answers at {shown(address)}.") from None
    messages: SimpleQueue[tuple[int, Progress | Outcome]] = SimpleQueue()
    topic = f"streamsal-{uuid.uuid4()}"
    with client:
        client.subscribe_topic(topic, lambda event: messages.put((event[1][0], Progress(*event[1][1:]))))
        unfinished = {
            number: client.submit(_perform_on_worker, task, topic, number, pure=False)
            for number, task in enumerate(tasks)
        }
        for number, future in unfinished.items():
            future.add_done_callback(lambda done, number=number: messages.put((number, _outcome(done))))
        while unfinished:
            number, message = messages.get()
            if number in unfinished:
                if isinstance(message, Outcome):
                    del unfinished[number]
                yield tasks[number], message
