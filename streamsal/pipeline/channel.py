"""The queue between two threads: bounded, closable from either end, and carrying errors."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from math import inf
from time import perf_counter

from streamsal.pipeline.stopping import POLL_SECONDS, check


class Channel[Item]:
    """A full channel blocks its sender, unless `merge` says how a new item replaces the last."""

    def __init__(self, capacity: int, merge: Callable[[Item, Item], Item] | None = None) -> None:
        self._capacity, self._merge = capacity, merge
        self._items: deque[Item] = deque()
        self._changed = threading.Condition()
        self._ended = False
        self._error: BaseException | None = None

    def send(self, item: Item, patience: float = 0) -> bool:
        """Add an item, merging it only if there is no room within `patience` seconds.

        False means that the channel has ended and the sender should stop.
        """
        with self._changed:
            if self._merge and not self._changed.wait_for(self._has_room, patience):
                item = self._merge(self._items.pop(), item)
            self._changed.wait_for(self._has_room)
            if self._ended:
                return False
            self._items.append(item)
            self._changed.notify_all()
            return True

    def _has_room(self) -> bool:
        return len(self._items) < self._capacity or self._ended

    def end(self, error: BaseException | None = None) -> None:
        """Take no more items. The receiver gets those that wait, and then `error`."""
        with self._changed:
            if not self._ended:
                self._ended, self._error = True, error
            self._changed.notify_all()

    def close(self) -> None:
        """End the channel and drop what waits in it."""
        with self._changed:
            self._items.clear()
            self.end()

    def receive(self, stop: threading.Event | None = None, deadline: float = inf) -> Iterator[Item]:
        """Yield items until the channel ends, or has none at `deadline`, a reading of `perf_counter`.

        Raises StoppedError once `stop` is set.
        """
        while True:
            with self._changed:
                check(stop)
                timeout = min(POLL_SECONDS if stop else threading.TIMEOUT_MAX, deadline - perf_counter())
                if not self._changed.wait_for(lambda: self._items or self._ended, timeout):
                    if perf_counter() >= deadline:
                        return
                    continue
                if not self._items:
                    break
                item = self._items.popleft()
                self._changed.notify_all()
            yield item
        if self._error:
            raise self._error


def start_sender[Item](
    items: Iterable[Item], channel: Channel[Item], name: str, patience: Callable[[Item], float] = lambda _: 0
) -> threading.Thread:
    """Start a thread that sends `items` down the channel, and then ends it.

    It is a daemon, unlike an executor's, so that one blocked inside FFmpeg cannot keep the program alive.
    """

    def send() -> None:
        failure = None
        try:
            for item in items:
                if not channel.send(item, patience(item)):
                    break
        except BaseException as error:  # noqa: BLE001 - raised again in the receiver's thread
            failure = error
        if isinstance(items, Generator):
            items.close()
        channel.end(failure)

    thread = threading.Thread(target=send, name=f"streamsal-{name}", daemon=True)
    thread.start()
    return thread
