"""Someone or something to keep in a window, and where a window may be for that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamsal.kernels.arrays import Doubles
from streamsal.reframing.framing import DOWN
from streamsal.reframing.tracks import Track, middles, sides

_AROUND_A_FACE = np.array([-0.25, -0.6, 0.25, 0.2])
_AROUND_A_THING = np.array([-0.05, -0.05, 0.05, 0.05])
"""Room on each side, in the box's own sizes. Above a face it holds the hair too."""
_ROOM_SHARE = 0.5, 0.75
"""Of what a window has to spare across and down, the most that is room. The rest lets the subject move."""
_LEAST_PLAY, _ABOVE = 0.03, 0.06
"""Shares of a window: the least that it may be off, and the space above a thing that is too tall for it."""
_FACE_HEIGHT = 0.4
"""How far down a window the middle of a face belongs."""
_FACE_FILL, _THING_FILL = 0.33, 0.6
"""How much of a close window each takes."""


class Leeway(NamedTuple):
    """Where the middle of a window may be at each time, as shares of the picture along one axis."""

    low: Doubles
    ideal: Doubles
    high: Doubles

    def narrowed(self, share: float) -> Leeway:
        low, ideal, high = self
        return Leeway(ideal + share * (low - ideal), ideal, ideal + share * (high - ideal))


@dataclass(frozen=True, eq=False)
class Subject:
    edges: Doubles
    """At each time, as a `Sighting` has them. They are NaN while it is absent."""
    facing: NDArray[np.bool_]
    """Whether the edges are a face's."""
    weight: float = 1.0
    part_of_more: bool = False
    """It is a small face on something that the map marks, such as a rider's."""

    @classmethod
    def of(cls, tracks: Sequence[Track], times: Doubles, *, faces: bool) -> Subject:
        """Where tracks overlap in time, the last one counts."""
        edges = np.full((len(times), 4), np.nan)
        for part, placed in (track.placed(times) for track in tracks):
            edges[part] = placed
        return cls(edges, faces & ~np.isnan(edges[:, 0]))

    @classmethod
    def around(cls, subjects: Sequence[Subject]) -> Subject:
        """All of them as one."""
        edges = np.array([one.edges for one in subjects])
        union = np.hstack([np.fmin.reduce(edges[..., :2]), np.fmax.reduce(edges[..., 2:])])
        return cls(union, np.any([one.facing for one in subjects], axis=0))

    def or_else(self, other: Subject) -> Subject:
        return Subject(
            np.where(self.present[:, None], self.edges, other.edges),
            np.where(self.present, self.facing, other.facing),
            self.weight,
        )

    def throughout(self) -> Subject:
        """Where it is absent, it stays at its last place or moves on to its next."""
        steps, known = np.arange(len(self.edges)), np.flatnonzero(self.present)
        if not len(known):
            return self
        edges = np.column_stack([np.interp(steps, known, edge) for edge in self.edges[known].T])
        return Subject(edges, np.interp(steps, known, self.facing[known]) > 0.5, self.weight)

    def only(self, when: NDArray[np.bool_]) -> Subject:
        return Subject(np.where(when[:, None], self.edges, np.nan), self.facing & when, self.weight)

    @property
    def present(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.edges[:, 0])

    @property
    def margins(self) -> Doubles:
        """What to add to the edges, to leave room around it."""
        # Several faces as one need little more room at the sides than one does.
        size = np.where(
            self.facing[:, None],
            np.minimum(sides(self.edges), 2 * sides(self.edges)[:, 1:]),
            sides(self.edges),
        )
        return np.where(self.facing[:, None], _AROUND_A_FACE, _AROUND_A_THING) * np.tile(size, 2)

    @property
    def with_room(self) -> Doubles:
        return np.clip(self.edges + self.margins, 0, 1)

    @property
    def close_size(self) -> Doubles:
        """The least width and height of a window that closes in on it."""
        size = sides(self.edges)
        around_faces = np.column_stack([sides(self.with_room)[:, 0] / 0.8, size[:, 1] / _FACE_FILL])
        return np.where(self.facing[:, None], around_faces, size / _THING_FILL)

    def leeway(self, axis: int, length: Doubles | float) -> Leeway:
        """For a window of that `length`. Room is given up first, and a thing's top last."""
        edges, margins = self.edges[:, axis::2], self.margins[:, axis::2]
        size, middle = edges[:, 1] - edges[:, 0], middles(self.edges)[:, axis]
        granted = np.clip(_ROOM_SHARE[axis] * (length - size) / (margins[:, 1] - margins[:, 0]), 0, 1)
        begin, end = np.clip(edges + margins * granted[:, None], 0, 1).T
        low, high, ideal = end - length / 2, begin + length / 2, middle
        if axis == DOWN:
            on_top = np.minimum(middle, high - _ABOVE * length)
            by_rule = np.clip(
                middle + (0.5 - _FACE_HEIGHT) * length, low + (high - low) / 4, high - (high - low) / 4
            )
            ideal = np.where(self.facing, np.where(low < high, by_rule, middle), on_top)
        first, last = length / 2, 1 - length / 2
        ideal = np.clip(ideal, first, last)
        return Leeway(
            np.minimum(low, ideal - _LEAST_PLAY * length),
            ideal,
            np.maximum(high, ideal + _LEAST_PLAY * length),
        )
