"""What one thing looks like, against what surrounds it.

A ridge regression on the network's features is learnt while the thing is followed. It tells the thing from
others that the network finds just as salient.
"""

from functools import cache
from typing import cast

import cv2
import numpy as np

from streamsal.analysis.following.looking import Look
from streamsal.image.planes import resized
from streamsal.kernels import ridge
from streamsal.kernels.arrays import Floats, floats

_RIDGE = 0.1
_CONSTANT = 10.0
"""A feature that is the same everywhere. It is large, so that the ridge hardly holds its weight back."""
_SAMPLES = 16
"""The regression learns from this many places across the crop, and as many down."""


class Likeness:
    def __init__(self, first_share: float) -> None:
        """The first look keeps this share of the say, so that mistakes do not feed on themselves."""
        self._first_share = first_share
        self._first: Floats | None = None

    def learn(self, look: Look, mask: Floats, rate: float) -> None:
        """Take the thing's `mask` in the crop, with the weight `rate` against all earlier ones."""
        inside = resized(mask, (_SAMPLES, _SAMPLES)).reshape(1, -1)
        # The smaller of thing and surroundings counts for more, though not for as much as the other.
        share = min(max(float(inside.mean()), 0.02), 0.98)
        weights = inside / share**0.5 + (1 - inside) / (1 - share) ** 0.5
        rows = np.concatenate([*map(_sampled, look.features), np.full_like(inside, _CONSTANT), inside - 0.5])
        rows *= np.sqrt(weights / weights.sum())
        if self._first is None:
            self._products, self._weights = floats(len(rows), len(rows)), floats(len(rows) - 1)
        ridge.mix_products(rows, float(rate), self._products)
        self._first = self._products.copy() if self._first is None else self._first
        mixed = cv2.addWeighted(self._first, self._first_share, self._products, 1 - self._first_share, 0)
        ridge.solve(cast(Floats, mixed), _RIDGE, self._weights[None])

    def of(self, look: Look) -> Floats:
        """For each cell of the crop, about one half on the thing and minus one half off it."""
        likeness, first = np.full_like(look.log_odds, _CONSTANT * self._weights[-1]), 0
        for level in look.features:
            response = self._weights[first : first + len(level)] @ level.reshape(len(level), -1)
            likeness += cv2.resize(response.reshape(level.shape[1:]), look.crop[2:])
            first += len(level)
        return likeness


def _sampled(level: Floats) -> Floats:
    scaling = _scaling(level.shape[1])
    return (scaling @ level @ scaling.T).reshape(len(level), -1)


@cache
def _scaling(side: int) -> Floats:
    """The matrix that interpolates `side` values linearly to `_SAMPLES`."""
    return cast(Floats, cv2.resize(np.eye(side, dtype=np.float32), (side, _SAMPLES)))
