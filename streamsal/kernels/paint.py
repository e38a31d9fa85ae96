"""Drawing with a map, one plane at a time. A plane of half the map's size takes the means of its pixels."""

from numpy import float32, uint8, uint16

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import load_padded, store_first
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import RUN, converted, counting, lanes_where, viewed, where

_PAIRS = 2 * RUN


@inline
def _levels(saliency: Bytes, halved: bool, y: int, x: int) -> Vector:
    """The map under a run of a plane's pixels."""
    if not halved:
        return converted(load_padded(saliency, (y, x), RUN), uint16)
    upper = viewed(load_padded(saliency, (2 * y, 2 * x), _PAIRS), uint16)
    lower = viewed(load_padded(saliency, (min(2 * y + 1, len(saliency) - 1), 2 * x), _PAIRS), uint16)
    lefts, rights = (upper & 255) + (lower & 255), (upper >> 8) + (lower >> 8)
    # At an odd width the last pixel has no right half.
    return (
        lefts
        + where(converted(counting(RUN), uint16) < min(saliency.shape[1] // 2 - x, RUN), rights, lefts)
        + 2
        >> 2
    )


@inline
def _paint(level: Vector, cover: tuple[float, float], colour: Floats) -> tuple[Vector, Vector]:
    """The opacity at these levels of the map, and the colour times that."""
    share = converted(level, float32) * (1 / 255)
    opacity = max(share * (cover[1] - cover[0]) + cover[0], 0)
    paint = ((share * colour[3] + colour[2]) * share + colour[1]) * share + colour[0]
    return opacity, min(max(paint, 0), 255) * opacity + 0.5


@kernel
def tint(
    plane: Bytes, saliency: Bytes, halved: bool, cover: tuple[float, float], colour: Floats, out: Bytes
) -> None:
    """Blend a colour over a plane, both as functions of the map from 0 to 1.

    The opacity runs linearly between the two values of `cover`, but not below 0. `colour` holds a
    cubic's four coefficients, lowest first: unlike a table, a polynomial vectorises.
    """
    height, width = out.shape
    for y in range(height):
        for x in range(0, width, RUN):
            levels, pixels = _levels(saliency, halved, y, x), load_padded(plane, (y, x), RUN)
            if cover[0] > 0 or lanes_where(levels > 0):
                opacity, paint = _paint(levels, cover, colour)
                pixels = converted(converted(pixels, float32) * (1 - opacity) + paint, uint8)
            store_first(out, (y, x), pixels, (height - y) * width - x)


@kernel
def reveal(plane: Bytes, saliency: Bytes, halved: bool, out: Bytes) -> None:
    """Let a plane show through `out` where the map is bright."""
    height, width = out.shape
    for y in range(height):
        for x in range(0, width, RUN):
            levels = _levels(saliency, halved, y, x)
            if lanes_where(levels > 0):
                front = converted(load_padded(plane, (y, x), RUN), uint16) * levels
                sums = front + converted(load_padded(out, (y, x), RUN), uint16) * (255 - levels) + 128
                # This is the rounded quotient by 255.
                store_first(out, (y, x), sums + (sums >> 8) >> 8, width - x)
