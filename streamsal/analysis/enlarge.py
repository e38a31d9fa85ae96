"""Small maps that can be drawn at any size, following the edges of the full picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamsal.analysis.following.group import Followed
from streamsal.image.picture import Box, Encoding, Picture
from streamsal.kernels import guided
from streamsal.kernels.arrays import Bytes, Floats, floats

_SOFTNESS = 60.0
"""Colour variance below which the map ignores an edge: above noise and compression artefacts."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """A frame's saliency before it is enlarged."""

    coarse: Floats
    """The map from 0 to 1, on a small grid over `content`."""
    fits: Floats | None
    """For each cell, the map from 0 to 255 as a function of (blue, green, red, 1). Enlarging needs them."""
    content: Box
    """The part of the frame inside any black bars."""
    cut: bool = False
    """The frame begins a new shot."""
    followed: Followed | None = None
    """If the map is that of followed things, which cell is whose."""
    ignored: tuple[Box, ...] = ()
    """Where the map is 0."""
    presence: float = 1.0
    """From 0 to 1: that somebody is in view, and what is marked is not just furniture."""

    def enlarged(self, picture: Picture, out: Bytes | None = None) -> Bytes:
        """The map at the size of `picture`, in `out` if that contiguous array is given."""
        assert self.fits is not None
        if out is None:
            out = np.empty((picture.height, picture.width), np.uint8)
        out.fill(0)
        halved = picture.encoding is not Encoding.BGR
        fits = cv2.transform(self.fits, picture.encoding.to_bgr.T) if halved else self.fits
        scratch = floats(2, 4, guided.PITCH), np.empty((2, guided.TILE), np.uint8)
        guided.apply_fits(fits, picture.planes, halved, tuple(self.content), scratch, out)  # type: ignore[arg-type]
        for box in self.ignored:
            out[box.slices] = 0
        return out


class Fitter:
    """Fits maps of one size to their pictures."""

    def __init__(self, height: int, width: int) -> None:
        self._planes = np.ones((5, height, width), np.float32)
        self._moments = floats(guided.MOMENTS, height, width)
        self._scratch = floats(width + 2)
        self._fits, self._packed = floats(4, height, width), floats(height, width, 4)

    def __call__(
        self, image: Bytes, saliency: Floats, content: Box, ramp: tuple[float, float] = (0, 1)
    ) -> Estimate:
        """Fit `saliency` to the BGR `image` of its size. The values of `ramp` become 0 and 255."""
        low, high = ramp
        for plane, channel in zip(self._planes[1:4], cv2.split(image), strict=True):
            plane[:] = channel
        levels = np.subtract(saliency, low, out=self._planes[4])
        levels *= 1 / (high - low)
        coarse = np.clip(levels, 0, 1)
        levels *= 255
        levels += 0.5
        guided.local_moments(self._planes, self._scratch, self._moments)
        guided.solve_fits(self._moments.reshape(guided.MOMENTS, -1), _SOFTNESS, self._fits.reshape(4, -1))
        fits = cv2.blur(cv2.merge(list(self._fits), self._packed), (3, 3))
        return Estimate(coarse, np.asarray(fits, np.float32), content)
