"""A frame at the small sizes that analysis works on, and crops of it."""

from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from streamsal.image.picture import Box, Picture
from streamsal.kernels.arrays import Bytes, Doubles

WORKING_PIXELS = 120_000
"""The papers' constants are lengths in pictures of about 400 × 300."""
CELL = 3
"""Working pixels to a cell of the subject stage's grid, each way."""
_LONGEST_SHAPE = 6
"""A longer frame is squeezed to this shape, which leaves every kernel enough rows and columns."""
_MOST_STRETCH = 1.3
"""The network sees a square, and was trained on pictures that are stretched up to about this much."""


class Scaled(NamedTuple):
    """A frame's content at three sizes."""

    picture: Picture
    content: Box
    image: Bytes
    """BGR at the size that the method takes."""
    cells: Bytes
    """BGR on the stage's grid."""

    def crop(self, cells: Box, side: int) -> Bytes:
        return crop_of(self.picture, self.content, self.cells.shape, cells, side)


def working_size(width: int, height: int) -> tuple[int, int]:
    shape = min(max(width / height, 1 / _LONGEST_SHAPE), _LONGEST_SHAPE)
    across = sqrt(WORKING_PIXELS * shape)
    return CELL * round(across / CELL), CELL * round(across / shape / CELL)


def shrunk(picture: Picture, content: Box) -> Scaled:
    width, height = working_size(content.width, content.height)
    image = picture.packed((width, height), content)
    cells = np.empty((height // CELL, width // CELL, 3), np.uint8)
    # The middle of each blurred block is its mean, at a fraction of the cost of INTER_AREA.
    cv2.resize(
        cv2.blur(image, (CELL, CELL)), cells.shape[1::-1], cells, interpolation=cv2.INTER_NEAREST_EXACT
    )
    return Scaled(picture, content, image, cells)


def crop_of(picture: Picture, content: Box, shape: tuple[int, ...], cells: Box, side: int) -> Bytes:
    """Some cells of a grid of that shape over `content`, as a square BGR image."""
    left, right = (content.width * x / shape[1] for x in (cells.x, cells.x + cells.width))
    top, bottom = (content.height * y / shape[0] for y in (cells.y, cells.y + cells.height))
    x, y = min(round(left), content.width - 1), min(round(top), content.height - 1)
    box = Box(content.x + x, content.y + y, max(round(right) - x, 1), max(round(bottom) - y, 1))
    return picture.packed((side, side), box)


def bounds(mask: NDArray[np.bool_], least_part: float) -> tuple[Doubles, Doubles]:
    """The middle and the extent of a mask, but for parts smaller than that share of its largest."""
    parts = np.asarray(cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:], np.float64)
    areas = parts[:, cv2.CC_STAT_AREA]
    parts = parts[areas >= least_part * areas.max()]
    first, last = parts[:, :2].min(0), (parts[:, :2] + parts[:, 2:4]).max(0)
    return (first + last) / 2, last - first


def crop_around(middle: Doubles, extent: Doubles, shape: tuple[int, ...]) -> Box:
    """A nearly square part of a grid of that shape, with at least that extent if there is room."""
    grid = np.array(shape[1::-1])
    sides = np.minimum(np.maximum(extent, extent.max() / _MOST_STRETCH), grid).astype(int)
    corner = np.clip((2 * middle - sides) // 2, 0, grid - sides).astype(int)
    return Box(*corner.tolist(), *sides.tolist())
