"""A frame at the small sizes that analysis works on, and crops of it."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import product
from math import ceil, floor, log, sqrt

import numpy as np
from numpy.typing import NDArray

from streamsal.image.parts import AREA, parts_of
from streamsal.image.picture import Box, Picture
from streamsal.image.planes import grey_of, lab_of
from streamsal.kernels.arrays import Bytes, Doubles, buffer
from streamsal.kernels.scaling import block_means
from streamsal.kernels.vectors import LANES

WORKING_PIXELS = 120_000
"""The papers' constants are lengths in pictures of about 400 × 300."""
CELL = 3
"""Working pixels to a cell of the subject stage's grid, each way."""
_LONGEST_SHAPE = 6
"""A longer frame is squeezed to this shape, which leaves every kernel enough rows and columns."""
_MOST_STRETCH = 1.3
"""The network sees a square, and was trained on pictures that are stretched up to about this much."""


@dataclass(frozen=True, eq=False)
class Scaled:
    """A frame's content at three sizes."""

    picture: Picture
    content: Box
    planes: Bytes
    """Blue, green and red (3, H, W), at the size that the method takes."""
    cells: Bytes
    """The same on the stage's grid."""

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the grid."""
        return self.cells.shape[1:]

    @cached_property
    def lab(self) -> Bytes:
        return lab_of(self.cells)

    @cached_property
    def grey(self) -> Bytes:
        return grey_of(self.cells)

    def crop(self, cells: Box, side: int) -> Bytes:
        return crop_of(self.picture, self.content, self.shape, cells, side)


@lru_cache(64)
def grid_shape(width: int, height: int) -> tuple[int, int]:
    """The rows and columns, in whole vectors, nearest to a picture's shape and to the working size."""
    shape = min(max(width / height, 1 / _LONGEST_SHAPE), _LONGEST_SHAPE)
    area = WORKING_PIXELS / (CELL * LANES) ** 2
    choices = ((floor(side), ceil(side)) for side in (sqrt(area / shape), sqrt(area * shape)))
    down, across = min(
        product(*choices),
        key=lambda pair: 2 * abs(log(pair[1] / pair[0] / shape)) + abs(log(pair[0] * pair[1] / area)),
    )
    return down * LANES, across * LANES


def working_size(width: int, height: int) -> tuple[int, int]:
    rows, columns = grid_shape(width, height)
    return CELL * columns, CELL * rows


def shrunk(picture: Picture, content: Box, shape: tuple[int, int] | None = None) -> Scaled:
    """By default on the content's `grid_shape`."""
    rows, columns = shape or grid_shape(content.width, content.height)
    planes = picture.bgr((CELL * columns, CELL * rows), content)
    cells = buffer(3, rows, columns, dtype=np.uint8)
    block_means(planes, cells)
    return Scaled(picture, content, planes, cells)


def crop_of(picture: Picture, content: Box, shape: tuple[int, ...], cells: Box, side: int) -> Bytes:
    """Some cells of a grid of that shape over `content`, as square BGR planes."""
    left, right = (content.width * x / shape[1] for x in (cells.x, cells.x + cells.width))
    top, bottom = (content.height * y / shape[0] for y in (cells.y, cells.y + cells.height))
    x, y = min(round(left), content.width - 1), min(round(top), content.height - 1)
    box = Box(content.x + x, content.y + y, max(round(right) - x, 1), max(round(bottom) - y, 1))
    return picture.bgr((side, side), box)


def bounds(mask: NDArray[np.bool_], least_part: float) -> tuple[Doubles, Doubles]:
    """The middle and the extent of a mask, but for parts smaller than that share of its largest."""
    parts = parts_of(mask)[1]
    parts = parts[parts[:, AREA] >= least_part * parts[:, AREA].max()]
    first, last = parts[:, :2].min(0), parts[:, 2:4].max(0)
    return (first + last) / 2, last - first


def crop_around(middle: Doubles, extent: Doubles, shape: tuple[int, ...]) -> Box:
    """A nearly square part of a grid of that shape, with at least that extent if there is room."""
    (x, y), (width, height), (rows, columns) = middle.tolist(), extent.tolist(), shape
    least = max(width, height) / _MOST_STRETCH
    (left, width), (top, height) = _span(x, max(width, least), columns), _span(y, max(height, least), rows)
    return Box(left, top, width, height)


def _span(middle: float, length: float, room: int) -> tuple[int, int]:
    """Its first cell and its count of cells, moved in where it would leave the room."""
    count = min(int(length), room)
    return min(max(floor(middle - count / 2), 0), room - count), count
