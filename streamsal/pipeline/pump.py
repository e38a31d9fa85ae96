"""The pump: stages run side by side, and their results stay in order.

    read ─┬─▶ work ─┬─▶ next stage ─▶ caller
          └─▶ work ─┘

Each stage passes an error on behind the items that came before it.
"""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from time import monotonic
from typing import Any

from streamsal.pipeline.channel import Channel, start_sender
from streamsal.pipeline.workers import Workers

GRACE_SECONDS = 0.5
"""How long to wait for a thread that may be blocked inside FFmpeg, or busy compiling."""


class Pump:
    def __init__(self, stop: threading.Event) -> None:
        self._stop = stop
        self._stages: list[tuple[Channel[Any], threading.Thread]] = []
        self._pools: list[Workers] = []

    def ahead[Item](self, items: Iterable[Item], name: str, capacity: int = 1) -> Iterator[Item]:
        """Draw `items` on a thread of its own, at most `capacity` ahead of the caller."""
        channel = Channel[Item](capacity)
        self._stages.append((channel, start_sender(items, channel, name)))
        return channel.receive(self._stop)

    def side_by_side[Item, Result](
        self, work: Callable[[Item], Result], items: Generator[Item], workers: int
    ) -> Iterator[Result]:
        """As `map`, with one thread that draws the items and `workers` that work on them."""
        pool = Workers(workers, "streamsal-work")
        self._pools.append(pool)

        def submitted() -> Generator[Any]:
            with closing(items):
                yield from (pool.submit(work, item) for item in items)

        return (future.result() for future in self.ahead(submitted(), "read", workers))

    def close(self, *, patiently: bool) -> None:
        """End every thread. Unless `patiently`, one that is blocked is left to end by itself."""
        for channel, _ in self._stages:
            channel.close()
        for pool in self._pools:
            pool.shutdown(patiently, cancel_futures=True)
        deadline = monotonic() + GRACE_SECONDS
        for _, thread in self._stages:
            thread.join(None if patiently else max(deadline - monotonic(), 0))
