"""Linear Spectral Clustering: Li and Chen, CVPR 2015."""

import numpy as np

from streamsal.kernels import superpixels
from streamsal.kernels.arrays import Floats, Integers, floats
from streamsal.kernels.superpixels import DIMENSIONS

_SPACING = 12
"""Pixels between seeds, which is about 600 pixels of the working picture to a superpixel."""
_COMPACTNESS = 0.15
_ROUNDS = 3


class Superpixels:
    """Cuts pictures of one size into about `count` compact patches of even colour."""

    def __init__(self, height: int, width: int) -> None:
        rows, columns = max(height // _SPACING, 1), max(width // _SPACING, 1)
        self.count = rows * columns
        y, x = np.mgrid[:height, :width]
        self._lattice = (y * rows // height * columns + x * columns // width).astype(np.int32)
        angles = np.array([y, x]) * (np.pi / 2 / max(height, width))
        self._places = (
            _COMPACTNESS * max(rows, columns) * np.array([*np.cos(angles), *np.sin(angles)], np.float32)
        )
        self._features = floats(DIMENSIONS + 2, height, width)
        self._features[DIMENSIONS:] = y, x
        self._ones = np.ones(height * width, np.float32)
        self._labels = np.empty_like(self._lattice)

    def __call__(self, lab: Floats) -> Integers:
        """Label each pixel of `lab`, which is (3, H, W) with every channel in 0…1."""
        # In these ten dimensions weighted k-means minimises the normalised cut.
        mapped = self._features[:DIMENSIONS]
        np.multiply(lab, np.pi / 2, out=mapped[3:6])
        np.cos(mapped[3:6], out=mapped[:3])
        np.sin(mapped[3:6], out=mapped[3:6])
        mapped[1:3] *= 2.55
        mapped[4:6] *= 2.55
        mapped[6:] = self._places
        weights = np.einsum("fyx,f->yx", mapped, mapped.mean(axis=(1, 2)))
        mapped *= 1 / weights
        self._labels[:] = self._lattice
        for _ in range(_ROUNDS):
            centres = self.means(self._features, weights.reshape(-1))
            superpixels.claim_nearest(self._features, centres, _SPACING, self._labels)
        return self._labels

    def means(self, planes: Floats, weights: Floats | None = None) -> Floats:
        """The mean (count, F) of `planes` (F, H, W) in each superpixel; zeros in an empty one."""
        sums = floats(self.count, len(planes) + 1)
        weights = self._ones if weights is None else weights
        superpixels.sum_by_label(planes.reshape(len(planes), -1), weights, self._labels.reshape(-1), sums)
        return np.divide(sums[:, :-1], sums[:, -1:] + 1e-9, dtype=np.float32)
