"""PISA's contrast of colour or of structure: cluster the descriptors, then rate each cluster."""

from dataclasses import dataclass
from functools import cache
from math import gcd
from typing import NamedTuple, Protocol

import numpy as np

from streamsal.analysis.methods.scaling import stretched
from streamsal.kernels import clusters
from streamsal.kernels.arrays import Bytes, Floats, floats
from streamsal.kernels.clusters import BLOCK, COLOURS, TERMS
from streamsal.pipeline.timing import lap

MOST_CLUSTERS = 64
_SEED_SPACING = 10
_SEED_TRIES = 3
_MEMBERS_SUMMED = 6000


class Descriptor(Protocol):
    bins: int

    def describe(self, planes: Bytes, out: Bytes) -> int: ...


class Budget(NamedTuple):
    """A cluster for every `divisor` common codes, and at `most` so many."""

    divisor: int
    most: int


@dataclass(frozen=True)
class Priors:
    """Where subjects tend to lie. A strength of 0 turns that prior off."""

    centre_falloff: float
    border_strength: float
    border_width: int

    def places(self, height: int, width: int) -> Floats:
        """Each pixel's distance from the centre and its share of the border, as (2, N)."""
        y, x = np.mgrid[:height, :width]
        band = self.border_width
        border = floats(height, width)
        # Subjects often stand on the bottom edge and seldom touch the top.
        border[:, :band] = border[:, -band:] = 0.8
        border[:band], border[-band:] = 2.0, 0.4
        border /= 2 * band * (height + width)
        return np.array([np.hypot(y - height // 2, x - width // 2), border], np.float32).reshape(2, -1)

    def weights(self, radii: Floats, border_shares: Floats) -> Floats:
        """How far each cluster's place speaks for it."""
        weights: Floats = np.exp(-((self.centre_falloff * radii) ** 2))
        if self.border_strength:
            weights *= stretched(np.exp(-self.border_strength * border_shares))
        return weights


def contrast(means: Floats, shares: Floats) -> Floats:
    """Each cluster's distance from all the others, smoothed over the quarter most like it."""
    lengths = (means * means).sum(axis=1)
    distances = np.maximum(lengths[:, None] + lengths - 2 * (means @ means.T), 0)
    rarity: Floats = distances @ shares
    neighbours = max(round(len(means) / 4), 2)
    if len(means) <= neighbours:
        return rarity
    near = distances <= np.sort(distances, axis=1)[:, neighbours - 1, None]
    weights = ((distances * near).sum(axis=1, keepdims=True) - distances + 1e-3) * near
    smoothed: Floats = weights @ rarity / weights.sum(axis=1)
    return smoothed


class ClusterContrast:
    """Holds each pixel's cluster in `labels`, and each cluster's `saliency` and mean `radii`."""

    def __init__(
        self, descriptor: Descriptor, shape: tuple[int, int], budget: Budget, priors: Priors
    ) -> None:
        self._descriptor, self._budget, self._priors = descriptor, budget, priors
        self._places = priors.places(*shape)
        rows = COLOURS + -(-descriptor.bins // TERMS) * TERMS
        self._features = np.zeros((rows, *shape), np.uint8)
        start = _SEED_SPACING // 2
        self._sampled = self._features[:, start::_SEED_SPACING, start::_SEED_SPACING]
        self._samples = floats(*self._sampled.shape)
        count = self._samples[0].size
        # Cost over an exponential variate is greatest with a chance in proportion to the cost.
        chances = np.random.default_rng(0).random((MOST_CLUSTERS, _SEED_TRIES, count))
        self._draws = (-1 / np.log(chances)).astype(np.float32)
        self._seeds, self._sums = floats(2, MOST_CLUSTERS, rows)
        self._seed_scratch = floats(2, count)
        self._blocks = floats((rows + 2) * BLOCK), floats(BLOCK).view(np.int32)
        self.labels = np.zeros(shape[0] * shape[1], np.uint8)
        self.saliency, self.radii = floats(2, MOST_CLUSTERS)

    def update(self, planes: Bytes) -> None:
        """Analyse a picture of (3, H, W)."""
        features = self._features.reshape(len(self._features), -1)
        common = self._descriptor.describe(planes, features[COLOURS:])
        self._features[:COLOURS] = planes
        lap("method/descriptors")

        wanted = min(max(common // self._budget.divisor, 3), self._budget.most)
        self._samples[:] = self._sampled
        samples = self._samples.reshape(len(features), -1)
        count = clusters.choose_seeds(samples, self._draws, self._seed_scratch, self._seeds[:wanted])
        clusters.assign(features, self._seeds[:count], *self._blocks, self.labels)
        step = _member_step(*planes.shape[1:])
        clusters.sum_members(features, self._places, self.labels, step, self._sums)
        lap("method/clusters")

        used = np.flatnonzero(self._sums[:, 0])
        sums = self._sums[used]
        sizes, radii, border_shares = sums[:, 0], sums[:, 1] / sums[:, 0], sums[:, 2] * step
        rarity = contrast(sums[:, COLOURS:] / sizes[:, None], sizes / sizes.sum())
        self.saliency[:], self.radii[:] = 0, np.inf
        self.saliency[used] = stretched(rarity * self._priors.weights(radii, border_shares))
        self.radii[used] = radii
        lap("method/contrast")


@cache
def _member_step(height: int, width: int) -> int:
    """A stride through the pixels that visits enough of them for means, in every column."""
    step = max(height * width // _MEMBERS_SUMMED, 1)
    while gcd(step, width) > 1:
        step += 1
    return step
