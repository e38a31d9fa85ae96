"""Linear Spectral Clustering: Li and Chen, CVPR 2015."""

import numpy as np

from streamsal.kernels import superpixels
from streamsal.kernels.arrays import Bytes, Integers, floats, rounded_up
from streamsal.kernels.superpixels import DIMENSIONS, SPACING
from streamsal.kernels.vectors import RUN

_COMPACTNESS = 0.15
_ROUNDS = 2
_STEP = 3
"""A centre is the mean of one cell in so many."""


class Superpixels:
    """Cuts grids of one size into compact patches of even colour, numbered below `count`."""

    def __init__(self, height: int, width: int) -> None:
        rows, columns = height // SPACING, width // SPACING
        self.count = rounded_up(rows * columns, RUN)
        y, x = places = np.indices((height, width))
        self._lattice = (y // SPACING * columns + x // SPACING).astype(np.int32)
        angles = places.reshape(2, -1) * (np.pi / 2 / max(height, width))
        self._places = (
            _COMPACTNESS * max(rows, columns) * np.array([*np.cos(angles), *np.sin(angles)], np.float32)
        )
        self._features, self._weights = floats(DIMENSIONS + 2, height * width), floats(height * width)
        self._features[DIMENSIONS:] = places.reshape(2, -1)
        self._centres = floats(DIMENSIONS + 3, self.count)
        self._labels = np.empty_like(self._lattice)

    def __call__(self, lab: Bytes) -> Integers:
        """Label each cell of `lab` (3, N)."""
        superpixels.embed(lab, self._places, self._features, self._weights)
        self._labels[:] = self._lattice
        for _ in range(_ROUNDS):
            superpixels.means_by_label(
                self._features, self._weights, self._labels.reshape(-1), _STEP, self._centres
            )
            superpixels.claim_nearest(self._features, self._centres, self._labels)
        return self._labels
