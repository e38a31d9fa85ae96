"""Small maps that can be drawn at any size, following the edges of the full picture."""

from dataclasses import dataclass

import numpy as np

from streamsal.analysis.following.group import Followed
from streamsal.analysis.subject.curves import Ramp
from streamsal.image.picture import Box, Encoding, Picture
from streamsal.image.planes import resized
from streamsal.kernels import guided
from streamsal.kernels.arrays import Bytes, Floats, buffer, floats, rounded_up
from streamsal.kernels.vectors import LANES

_SOFTNESS = 60.0
"""Colour variance below which the map ignores an edge: above noise and compression artefacts."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """A frame's saliency before it is enlarged."""

    coarse: Floats
    """The map from 0 to 1, on a small grid over `content`."""
    fits: Floats | None
    """(4, H, W): for enlarging, each cell's map from 0 to 255 as a function of blue, green, red and 1."""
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
            out = buffer(picture.height, picture.width, dtype=np.uint8)
        out.fill(0)
        fits, (_, rows, columns), width = self.fits, self.fits.shape, self.content.width
        if width < columns:
            fits, columns = floats(4, rows, rounded_up(width, LANES)), rounded_up(width, LANES)
            for narrow, wide in zip(fits, self.fits, strict=True):
                narrow[:, :width] = resized(wide, (rows, width))
        x, y, width, height = self.content
        guided.apply_fits(
            fits,
            picture.encoding.to_bgr,
            picture.planes,
            picture.encoding is not Encoding.BGR,
            (x, y, width, height),
            floats(2, 4, columns + LANES),
            buffer(2, rounded_up(width, LANES) // LANES, 4, LANES),
            buffer(3, width + LANES, dtype=np.uint8),
            out,
        )
        for box in self.ignored:
            out[box.slices] = 0
        return out


def fitted(guide: Bytes, saliency: Floats, ramp: Ramp) -> Floats:
    """The `fits` of a grid's saliency to the BGR planes of its size."""
    height, width = saliency.shape
    fits, (low, high, ceiling) = buffer(4, height, width), ramp
    scratch = buffer(guided.MOMENTS, width + 2), buffer(4, height, width)
    guided.fit(guide, saliency, (low, high, ceiling), _SOFTNESS, *scratch, fits)
    return fits
