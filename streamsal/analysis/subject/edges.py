"""Smoothing that stops at a picture's edges."""

from math import exp
from typing import cast

import cv2
import numpy as np

from streamsal.analysis.subject.settings import Reach
from streamsal.kernels import geodesic
from streamsal.kernels.arrays import Bytes, Floats


class EdgeFilter:
    def __init__(self, lab: Bytes, reach: Reach) -> None:
        """Take the edges from `lab`, which is (3, H, W)."""
        self._down, across = np.zeros((2, *lab.shape[1:]), np.float32)
        scales = exp(-1 / reach.cells), float(reach.lightness), float(reach.chroma)
        for links, offset in ((across, 1), (self._down, lab.shape[2])):
            geodesic.link_strengths(lab.reshape(3, -1), offset, scales, links.reshape(-1))
        self._across = cast(Floats, cv2.transpose(across))

    def __call__(self, values: Floats) -> Floats:
        for links in (self._across, self._down):
            values = cast(Floats, cv2.transpose(values))
            geodesic.sweep_smooth(values, links)
        return values
