"""Boxes that were seen a few times a second, linked over time."""

from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsal.kernels.arrays import Doubles

INTERVAL = 1 / 3
"""Seconds between glances."""
LONGEST_GAP = 5.0
"""Seconds for which someone may look away, and still be the same one."""
_LINGERING = 2.0
"""Seconds for which a box stands before it is first seen and after it is last, unless it may have left."""
_REACH, _MOST_GROWTH = 1.5, 2.0
"""How many times its size a box can move, and grow, between two sightings."""


class Sighting(NamedTuple):
    edges: Doubles
    """Left, top, right and bottom, as shares of the picture between any black bars."""
    marked: float = 0.0
    """For a thing, the share of the picture that it covers. For a face, how much of its person is marked."""
    life: float = np.nan
    """As `life.Snapshot` measures it."""


def middles(edges: Doubles) -> Doubles:
    return (edges[..., :2] + edges[..., 2:]) / 2


def lies_across(edges: Doubles, others: Doubles) -> NDArray[np.bool_]:
    """Whether each box's middle is between the left and right edges of its other."""
    across = middles(edges)[:, 0]
    return (others[:, 0] < across) & (across < others[:, 2])


def sides(edges: Doubles) -> Doubles:
    return edges[..., 2:] - edges[..., :2]


class Track:
    def __init__(self) -> None:
        self._values = array("d")

    def add(self, time: float, sighting: Sighting) -> None:
        self._values.extend([time, *sighting.edges, sighting.marked, sighting.life])

    def forget_before(self, time: float) -> None:
        del self._values[: 7 * int(np.searchsorted(self.times, time))]

    def __len__(self) -> int:
        return len(self._values) // 7

    def _rows(self, first: int = 0) -> Doubles:
        return np.array(self._values[7 * first :]).reshape(-1, 7)

    @property
    def times(self) -> Doubles:
        return self._rows()[:, 0]

    @property
    def edges(self) -> Doubles:
        return self._rows()[:, 1:5]

    @property
    def marked(self) -> Doubles:
        return self._rows()[:, 5]

    @property
    def lives(self) -> Doubles:
        return self._rows()[:, 6]

    @property
    def latest(self) -> tuple[float, Doubles]:
        """Its last time and edges."""
        [row] = self._rows(-1)
        return row[0], row[1:5]

    def distance(self, time: float, edges: Doubles) -> float:
        """From where it is expected, in its own sizes. Beyond reach that is infinite."""
        rows = self._rows(-2)
        (then, *_), last, elapsed = rows[-1], rows[-1, 1:5], time - rows[-1, 0]
        velocity = (middles(last) - middles(rows[0, 1:5])) / max(then - rows[0, 0], INTERVAL)
        expected = middles(last) + np.array([[0], [min(elapsed, 2 * INTERVAL)]]) * velocity
        distance = np.hypot(*((middles(edges) - expected) / np.maximum(sides(edges), sides(last))).T).min()
        growth = abs(np.log(sides(edges).prod() / sides(last).prod())) / 2
        return (
            distance + growth + elapsed / LONGEST_GAP
            if distance < _REACH and growth < np.log(_MOST_GROWTH)
            else np.inf
        )

    def placed(self, times: Doubles) -> tuple[slice, Doubles]:
        """The part of `times` in which it is there, and its edges then."""
        own, edges = self.times, self.edges
        ends, nearby = edges[[0, -1]], edges[[min(2, len(own) - 1), -min(3, len(own))]]
        widths = sides(ends)[:, 0]
        at_a_side = np.minimum(ends[:, 0], 1 - ends[:, 2]) < widths / 2
        moving = np.abs(middles(ends) - middles(nearby))[:, 0] > widths / 2
        before, after = np.where(at_a_side | moving, 1.5 * INTERVAL, _LINGERING)
        part = slice(*np.searchsorted(times, [own[0] - before, own[-1] + after]).tolist())
        return part, np.column_stack([np.interp(times[part], own, edge) for edge in edges.T])


class Tracks:
    def __init__(self) -> None:
        self.all: list[Track] = []
        self._open: list[Track] = []

    def continued(self, time: float, boxes: Sequence[Doubles]) -> list[Track]:
        """For each box the nearest track that it continues, or else a new one. The caller adds to them."""
        self._open = [track for track in self._open if len(track) and time - track.latest[0] <= LONGEST_GAP]
        pairs = [
            (track.distance(time, box), number, track)
            for number, box in enumerate(boxes)
            for track in self._open
        ]
        found: dict[int, Track] = {}
        for distance, number, track in sorted(pairs, key=lambda pair: pair[0]):
            if distance < np.inf and number not in found and track not in found.values():
                found[number] = track
        for number in sorted(set(range(len(boxes))) - found.keys()):
            found[number] = Track()
            self.all.append(found[number])
            self._open.append(found[number])
        return [found[number] for number in range(len(boxes))]

    def forget_before(self, time: float) -> None:
        for track in self.all:
            track.forget_before(time)
        self.all = [track for track in self.all if len(track)]
