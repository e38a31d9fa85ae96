"""Measures of a mask, and of its connected parts."""

import cv2
import numpy as np
from numpy.typing import NDArray

from streamsal.kernels.arrays import Floats

Mask = NDArray[np.bool_]


def grown(mask: Mask, cells: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * cells + 1,) * 2, np.uint8)) > 0


def mean_over(values: Floats, weights: Floats | Mask) -> float:
    return float((values * weights).sum() / (weights.sum() + 1e-6))


class Parts:
    """`labels` numbers a mask's parts from 1, with `sizes` in cells. Pieces within `gap` are one part."""

    def __init__(self, mask: Mask, gap: int = 0) -> None:
        joined = grown(mask, gap // 2) if gap > 1 else mask
        self.labels = np.asarray(cv2.connectedComponents(joined.view(np.uint8))[1], np.intp)
        self._mask, self._members = mask, self.labels[mask]
        self.sizes = np.bincount(self._members, minlength=1)

    def means(self, values: Floats) -> Floats:
        """Over each part, by its label. That of label 0 is 0."""
        sums = np.bincount(self._members, values[self._mask], minlength=1)
        return np.asarray(sums / np.maximum(self.sizes, 1), np.float32)

    def shares(self, values: Floats) -> Floats:
        """For each cell, the mean over its part."""
        return self.means(values)[self.labels]
