"""Signals that ask a job to stop."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_HANG_UP = getattr(signal, "SIGHUP", None)
_ENDING = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]


@contextmanager
def stopping_by_signal(stop: Callable[[], None]) -> Iterator[None]:
    """A signal calls `stop`, so that files are left whole.

    The same signal a second time raises KeyboardInterrupt, except SIGHUP: a closing terminal may send two.
    """
    heard, on_terminal = set(), sys.stderr.isatty()

    def handle(number: int, _: object) -> None:
        if number == _HANG_UP and on_terminal:  # Writing to it would fail from now on.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
        if number in heard and number != _HANG_UP:
            raise KeyboardInterrupt
        heard.add(number)
        stop()

    # Under nohup the user has asked for a hang-up to be ignored.
    wanted = [one for one in _ENDING if one != _HANG_UP or signal.getsignal(one) != signal.SIG_IGN]
    before = {number: signal.signal(number, handle) for number in wanted}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
