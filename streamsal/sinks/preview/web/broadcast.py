"""The newest picture, for any number of viewers. It lives on the server's thread."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter

import cv2

from streamsal.image.drawing import Rendered
from streamsal.image.picture import Picture, size_within
from streamsal.pipeline.report import Served

_LONGEST_SIDE = 1920
_QUALITY = [cv2.IMWRITE_JPEG_QUALITY, 85]


def jpeg_of(picture: Picture) -> bytes:
    image = picture.packed(size_within(picture.width, picture.height, _LONGEST_SIDE))
    return cv2.imencode(".jpg", image, _QUALITY)[1].tobytes()


@dataclass
class Shown:
    rendered: Rendered
    arrived: float | None
    """As its frame has it, until it is first sent."""
    served: Served

    @cached_property
    def jpeg(self) -> bytes:
        """Made once, and only if a viewer is ready for it."""
        self.served.encoded += 1
        return jpeg_of(self.rendered.picture)

    def note_sent(self) -> None:
        if self.arrived is not None:
            self.served.latency.add(perf_counter() - self.arrived)
            self.arrived = None


class Broadcast:
    """A viewer who is slow skips pictures, and so holds on to one at most."""

    def __init__(self) -> None:
        self.newest: Shown | None = None
        self.ended = asyncio.Event()
        self._changed = asyncio.Event()

    def show(self, shown: Shown) -> None:
        self.newest = shown
        self._wake()

    def end(self) -> None:
        self.ended.set()
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed.clear()

    async def pictures(self) -> AsyncIterator[Shown]:
        given = None
        if self.newest:  # Its wait for a first viewer is no latency.
            self.newest.arrived = None
        while self.newest is not given or not self.ended.is_set():
            if self.newest is None or self.newest is given:
                await self._changed.wait()
            else:
                yield (given := self.newest)
