"""Box tracks with only the keyframes that linear interpolation needs."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing
from itertools import groupby
from math import inf
from operator import itemgetter
from typing import NamedTuple

_TOLERANCE = 0.04
"""How far an interpolated edge may lie from the true one, as a share of the box's side."""
_LEAST_TOLERANCE = 1.5
"""The same in pixels, for small boxes."""


class Keyframe(NamedTuple):
    frame: int
    time: float
    box: tuple[int, int, int, int]
    last: bool = False
    """The object is not seen in the next frame."""

    @property
    def edges(self) -> tuple[int, int, int, int]:
        x, y, width, height = self.box
        return x, y, x + width, y + height


class _Run:
    """One object's unbroken presence. It keeps the slopes from the last keyframe that fit all since."""

    def __init__(self, first: Keyframe) -> None:
        self.anchor = self.latest = first
        self._slopes = [(-inf, inf)] * 4

    def add(self, point: Keyframe) -> Iterator[Keyframe]:
        if self.latest is self.anchor:
            yield self.anchor
        if not all(
            low <= slope <= high
            for slope, (low, high) in zip(self._slopes_to(point), self._slopes, strict=True)
        ):
            self.anchor, self._slopes = self.latest, [(-inf, inf)] * 4
            yield self.anchor
        frames = point.frame - self.anchor.frame
        slack = [max(side * _TOLERANCE, _LEAST_TOLERANCE) / frames for side in point.box[2:]] * 2
        self._slopes = [
            (max(low, slope - room), min(high, slope + room))
            for (low, high), slope, room in zip(self._slopes, self._slopes_to(point), slack, strict=True)
        ]
        self.latest = point

    def _slopes_to(self, point: Keyframe) -> list[float]:
        frames = point.frame - self.anchor.frame
        return [(edge - start) / frames for edge, start in zip(point.edges, self.anchor.edges, strict=True)]


class BoxTracks:
    """Collects keyframes in a temporary database, and gives them back one object at a time."""

    def __init__(self, *, thinned: bool = True) -> None:
        self._thinned = thinned
        self._runs: dict[int, _Run] = {}
        self._store = sqlite3.connect("")  # An empty name is a file that SQLite removes itself.
        self._store.execute(
            "CREATE TABLE keys (id, frame, time, x, y, width, height, last, PRIMARY KEY (id, frame))"
        )

    def add(self, number: int, time: float, boxes: Mapping[int, tuple[int, int, int, int]]) -> None:
        """Take a frame's boxes, by identity. Numbers must rise, and boxes are interpolated along them."""
        points = {identity: Keyframe(number, time, box) for identity, box in boxes.items()}
        self._end(self._runs.keys() - points.keys())
        for identity, point in points.items():
            run = self._runs.get(identity)
            if run and self._thinned:
                for key in run.add(point):
                    self._keep(identity, key)
                continue
            if run:
                self._keep(identity, run.latest)
            self._runs[identity] = _Run(point)

    def finish(self) -> Iterator[tuple[int, Iterator[Keyframe]]]:
        """Each identity with its keyframes in order."""
        self._end(set(self._runs))
        with closing(self._store):
            rows = self._store.execute("SELECT * FROM keys ORDER BY id, frame")
            for identity, group in groupby(rows, itemgetter(0)):
                yield identity, (Keyframe(row[1], row[2], row[3:7], bool(row[7])) for row in group)

    def _end(self, identities: set[int]) -> None:
        for identity in identities:
            self._keep(identity, self._runs.pop(identity).latest._replace(last=True))

    def _keep(self, identity: int, key: Keyframe) -> None:
        self._store.execute(
            "INSERT INTO keys VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (identity, key.frame, key.time, *key.box, key.last),
        )
