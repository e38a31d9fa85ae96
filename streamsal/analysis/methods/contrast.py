"""PISA's contrast of colour or of structure: cluster the descriptors, then rate each cluster."""

from dataclasses import dataclass
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from streamsal.analysis.methods.descriptors import Descriptor
from streamsal.kernels import clusters, contrast
from streamsal.kernels.arrays import Bytes, Floats, floats, rounded_up
from streamsal.kernels.clusters import COLUMNS, FIRST_BIN
from streamsal.kernels.contrast import MOST_CLUSTERS
from streamsal.pipeline.timing import lap

_SEED_SPACING = 10
_SEED_TRIES = 2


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

    def places(self, height: int, width: int, spacing: int) -> Floats:
        """What `contrast.rate` needs summed, for each pixel of a lattice, as (N, FIRST_BIN)."""
        y, x = np.ogrid[:height, :width]
        places, band = floats(height, width, FIRST_BIN), self.border_width
        places[..., contrast.RADIUS] = np.hypot(y - height // 2, x - width // 2)
        border = places[..., contrast.BORDER]
        # Subjects often stand on the bottom edge and seldom touch the top.
        border[:, :band] = border[:, -band:] = 0.8
        border[:band], border[-band:] = 2.0, 0.4
        border *= spacing**2 / (2 * band * (height + width))
        places[..., contrast.SIZE] = 1
        blocks = places.reshape(height // spacing, spacing, width // spacing, spacing, FIRST_BIN)
        return np.asarray(blocks.mean(axis=(1, 3)), np.float32).reshape(-1, FIRST_BIN)


class ClusterContrast:
    """Holds the cluster of each pixel of a lattice in `labels`, and the clusters' `ratings`."""

    def __init__(self, descriptor: Descriptor, spacing: int, budget: Budget, priors: Priors) -> None:
        self._descriptor, self._budget = descriptor, budget
        rows, columns, length = descriptor.features.shape
        self._places = priors.places(rows * spacing, columns * spacing, spacing)
        self._priors = float(priors.centre_falloff), float(priors.border_strength)
        self._features = descriptor.features.reshape(-1, length)
        self._words = self._features.view(np.int32)

        step = max(_SEED_SPACING // spacing, ceil(sqrt(2 * rows * columns / clusters.MOST_SAMPLES)))
        pixels = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
        self._samples = pixels[min(step, rows) // 2 :: step, min(step, columns) // 2 :: step].flatten()
        count, words = rounded_up(len(self._samples), COLUMNS), (FIRST_BIN + descriptor.bins) // 2
        # Cost over an exponential variate is greatest with a chance in proportion to the cost.
        chances = np.random.default_rng(0).random((MOST_CLUSTERS, _SEED_TRIES, count))
        self._draws = (-1 / np.log(chances)).astype(np.float32)
        self._choosing = floats(words, count).view(np.int32), floats(3, count)
        self._seeds = floats(words, MOST_CLUSTERS).view(np.int32)

        self._sums = floats(MOST_CLUSTERS, length)
        self._rating = (
            floats(FIRST_BIN + descriptor.bins, MOST_CLUSTERS),
            floats(MOST_CLUSTERS, MOST_CLUSTERS),
        )
        self.labels = np.zeros(rows * columns, np.uint8)
        self.ratings = floats(2, MOST_CLUSTERS)

    def update(self, planes: Bytes, arms: Bytes) -> None:
        """Analyse BGR planes with their cross regions."""
        common = self._descriptor.describe(planes, arms)
        lap("method/descriptors")
        count = min(max(common // self._budget.divisor, 3), self._budget.most)
        clusters.choose_seeds(
            self._words, self._samples, self._draws[: count - 1], *self._choosing, self._seeds
        )
        clusters.assign(self._words, self._seeds, count, self.labels)
        clusters.sum_members(self._features, self._places, self.labels, self._sums)
        lap("method/clusters")
        contrast.rate(self._sums, self._priors, *self._rating, self.ratings)
        lap("method/contrast")
