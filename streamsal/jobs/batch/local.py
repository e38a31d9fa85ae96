"""Worker processes on this machine.

They are programs of their own. One that dies harms no other, and unlike `multiprocessing` none runs the
caller's script again.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

from streamsal.jobs.batch import worker
from streamsal.jobs.batch.claims import clear_up_after
from streamsal.jobs.batch.tasks import Outcome, Task, Tell


class _Worker:
    """One process, started when it is first needed and again if it dies."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock, self._ended = threading.Lock(), False

    def serve(self, waiting: deque[Task], tell: Tell) -> None:
        """Do tasks until none is left."""
        with suppress(IndexError):
            while not self._ended:
                task = waiting.popleft()
                tell(task, self._outcome_of(task, tell))
        self._close()

    def end(self) -> None:
        """Any thread may call this."""
        with self._lock:
            self._ended = True
            if self._process:
                self._process.kill()

    def _outcome_of(self, task: Task, tell: Tell) -> Outcome:
        try:
            tasks, answers = self._pipes()
            pickle.dump(task, tasks)
            tasks.flush()
            while not isinstance(message := pickle.load(answers), Outcome):
                tell(task, message)
        except Exception as error:  # noqa: BLE001 - the batch waits for an outcome, whatever happened
            status = self._close()
            clear_up_after(task)
            cause = f"did not start: {error}" if status is None else f"died with status {status}"
            return Outcome("failed", (f"Its worker {cause}.",))
        return message

    def _pipes(self) -> tuple[IO[bytes], IO[bytes]]:
        with self._lock:
            if new := self._process is None and not self._ended:
                path = os.pathsep.join(entry for entry in sys.path if isinstance(entry, str))
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", worker.__name__],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=os.environ | {"PYTHONPATH": path},
                )
        if not (self._process and self._process.stdin and self._process.stdout):
            raise ChildProcessError("the batch has ended")
        while new and (line := self._process.stdout.readline()) and not line.endswith(worker.READY):
            pass  # Something printed while Python started.
        return self._process.stdin, self._process.stdout

    def _close(self) -> int | None:
        """Returns the exit status, if there was a process."""
        with self._lock:
            process, self._process = self._process, None
        if process is None:
            return None
        process.kill()
        with suppress(OSError), process:  # This closes its pipes.
            pass
        return process.wait()


@contextmanager
def running_locally(tasks: list[Task], count: int, tell: Tell) -> Iterator[None]:
    """Work on the tasks in `count` processes until the block is left."""
    waiting, workers = deque(tasks), [_Worker() for _ in range(count)]
    threads = [
        threading.Thread(target=one.serve, args=[waiting, tell], name="streamsal-batch") for one in workers
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        for one in workers:
            one.end()
        for thread in threads:
            thread.join()
