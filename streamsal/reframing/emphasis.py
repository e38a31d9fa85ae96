"""Profiles of the map, corrected by what is known of the cast."""

import numpy as np
from numpy.typing import NDArray

from streamsal.kernels.arrays import Doubles, Floats
from streamsal.reframing.cast import Cast
from streamsal.reframing.profiles import STRIPS
from streamsal.reframing.subject import Subject

Knots = NDArray[np.intp]
"""For each profile, which of the cast's times it belongs to."""

_SHOULDERS = 3
"""Times the room around a head."""
_LEAD, _EXTRA = np.float32(0.5), np.float32(0.2)
"""The share of each strip that a lead counts as, and what is left of the map where an extra is."""


def emphasised(profiles: Floats, knots: Knots, cast: Cast, axis: int, *, alone: bool) -> Floats:
    """With the leads and any graphic added, or with them `alone`."""
    result = profiles * np.float32(not alone)
    for edges in [_bust(one)[knots] for one in cast.leads] + (
        [] if cast.graphic is None else [cast.graphic[None]]
    ):
        result = np.maximum(result, _strips_of(edges, axis) * _LEAD)
    return result


def without_extras(profiles: Floats, knots: Knots, cast: Cast, axis: int) -> Floats:
    """The map often marks a poster or a crowd, which is no reason to go there."""
    if not cast.extras:
        return profiles
    covered = np.any([_strips_of(_bust(one), axis) for one in cast.extras], axis=0)
    return np.where(covered[knots], profiles * _EXTRA, profiles)


def _bust(subject: Subject) -> Doubles:
    return subject.edges + np.where(subject.facing[:, None], _SHOULDERS, 1) * subject.margins


def _strips_of(edges: Doubles, axis: int) -> NDArray[np.bool_]:
    begin, end = STRIPS * edges[:, axis::2].T[..., None]
    return (np.arange(STRIPS) + 1 > begin) & (np.arange(STRIPS) < end)
