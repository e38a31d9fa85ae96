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
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from streamsal.jobs.batch import worker
from streamsal.jobs.batch.tasks import Outcome, Task, Tell


@contextmanager
def running_locally(tasks: list[Task], count: int, tell: Tell) -> Iterator[None]:
    """Work on the tasks in `count` processes until the block is left."""
    waiting, processes, starting = deque(tasks), list[subprocess.Popen[bytes]](), threading.Lock()
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}

    def serve() -> None:
        process = None
        while True:
            with starting:
                if not waiting:
                    return
                task = waiting.popleft()
                if process is None or process.poll() is not None:
                    command = [sys.executable, "-P", "-m", worker.__name__]
                    try:
                        process = subprocess.Popen(
                            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
                        )
                    except OSError as error:
                        tell(task, Outcome("failed", (f"Its worker did not start: {error.strerror}.",)))
                        continue
                    processes.append(process)
            tell(task, _outcome_from(process, task, tell))

    with ThreadPoolExecutor(count, "streamsal-batch") as pool:
        try:
            for _ in range(count):
                pool.submit(serve)
            yield
        finally:
            with starting:
                waiting.clear()
            for process in processes:
                process.kill()
            pool.shutdown()
            for process in processes:
                with suppress(OSError), process:  # This closes its pipes.
                    pass


def _outcome_from(process: subprocess.Popen[bytes], task: Task, tell: Tell) -> Outcome:
    assert process.stdin
    assert process.stdout
    try:
        pickle.dump(task, process.stdin)
        process.stdin.flush()
        while not isinstance(message := pickle.load(process.stdout), Outcome):
            tell(task, message)
    except (OSError, EOFError, pickle.UnpicklingError):
        process.kill()
        return Outcome("failed", (f"Its worker died with status {process.wait()}.",))
    return message
