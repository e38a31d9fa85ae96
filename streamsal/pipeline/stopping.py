"""Asking work to stop, and giving up on a call that cannot be interrupted."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from time import monotonic

from streamsal.errors import StoppedError

POLL_SECONDS = 0.05


class Stop(threading.Event):
    """An event that also counts as set while its `parent` is. Setting it leaves the parent alone."""

    def __init__(self, parent: threading.Event | None) -> None:
        super().__init__()
        self._parent = parent

    def is_set(self) -> bool:
        return super().is_set() or bool(self._parent and self._parent.is_set())

    def wait(self, timeout: float | None = None) -> bool:
        deadline = monotonic() + (threading.TIMEOUT_MAX if timeout is None else timeout)
        while not self.is_set() and (left := deadline - monotonic()) > 0:
            super().wait(min(left, POLL_SECONDS))
        return self.is_set()


def check(stop: threading.Event | None) -> None:
    if stop and stop.is_set():
        raise StoppedError("Stopped.")


def settle[Result](future: Future[Result], work: Callable[[], Result]) -> None:
    """Do `work` on this thread, and put its result or its error into `future`."""
    try:
        future.set_result(work())
    except BaseException as error:  # noqa: BLE001 - raised again by `future.result`
        future.set_exception(error)


def interruptibly[Result](
    work: Callable[[], Result], stop: threading.Event, discard: Callable[[Result], object] = lambda _: None
) -> Result:
    """Call `work` on a daemon thread, and give up once `stop` is set. A late result goes to `discard`."""
    future = Future[Result]()
    thread = threading.Thread(target=settle, args=[future, work], name="streamsal-open", daemon=True)
    try:
        thread.start()
        while not future.done():
            check(stop)
            wait([future], POLL_SECONDS)
    except BaseException:
        future.add_done_callback(lambda done: done.exception() or discard(done.result()))
        raise
    thread.join()
    return future.result()
