"""Worker processes on this machine. Each has a pipe of its own, so one that dies harms no other."""

import multiprocessing
import os
import signal
from collections.abc import Generator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import cast

from streamsal.batch.tasks import Outcome, Progress, Task
from streamsal.opencv import own_process


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    own_process()
    from streamsal.batch.work import perform

    def tell(message: Progress | Outcome) -> None:
        try:
            pipe.send(message)
        except OSError:  # The batch was killed, and a rerun may be starting on the same file.
            os._exit(1)

    with suppress(EOFError, ConnectionError):
        while True:
            tell(perform(pipe.recv(), tell))


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=[theirs], daemon=True)
        self.process.start()
        theirs.close()

    def next_message(self) -> Progress | Outcome | None:
        """None means that the worker has died."""
        try:
            return cast(Progress | Outcome, self.pipe.recv())
        except (EOFError, OSError):
            return None

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


def run_locally(tasks: list[Task], jobs: int) -> Generator[tuple[Task, Progress | Outcome]]:
    """Yield each task's progress, and then its outcome."""
    waiting, idle, busy = tasks[::-1], list[_Worker](), dict[_Worker, Task]()
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                worker = idle.pop() if idle else _Worker()
                busy[worker] = waiting.pop()
                with suppress(OSError):  # If it has died, reading from it says so.
                    worker.pipe.send(busy[worker])
            ready = wait([worker.pipe for worker in busy])
            for worker in [worker for worker in busy if worker.pipe in ready]:
                message = worker.next_message()
                if message is None:
                    worker.end()
                    yield (
                        busy.pop(worker),
                        Outcome("failed", (f"Its worker died with status {worker.process.exitcode}.",)),
                    )
                elif isinstance(message, Outcome):
                    idle.append(worker)
                    yield busy.pop(worker), message
                else:
                    yield busy[worker], message
    finally:
        for worker in [*idle, *busy]:
            worker.end()
