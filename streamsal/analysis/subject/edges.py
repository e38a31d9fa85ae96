"""Smoothing that stops at a picture's edges."""

from math import exp

from streamsal.analysis.subject.settings import Reach
from streamsal.kernels import geodesic
from streamsal.kernels.arrays import Bytes, Floats, buffer


class EdgeFilter:
    def __init__(self, lab: Bytes, reach: Reach) -> None:
        """Take the edges from `lab`, which is (3, H, W)."""
        _, height, width = lab.shape
        self._across, self._turned = buffer(2, width, height)
        self._down = buffer(height, width)
        scales = exp(-1 / reach.cells), float(reach.lightness), float(reach.chroma)
        geodesic.link(lab, scales, self._across, self._down)

    def smooth(self, values: Floats) -> None:
        geodesic.smooth(values, self._across, self._down, self._turned)
