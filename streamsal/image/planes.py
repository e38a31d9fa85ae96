"""Bare planes and maps: scaling them, and converting planes of blue, green and red."""

from functools import lru_cache

import cv2
import numpy as np

from streamsal.kernels import colour, scaling
from streamsal.kernels.arrays import Bytes, Floats, Halves, Integers, buffer, rounded_up
from streamsal.kernels.vectors import LANES, RUN

_TO_GREY = np.array([[0.114, 0.587, 0.299, 0]], np.float32)


def scale_plane(plane: Bytes, box: tuple[int, int, int, int], out: Bytes, *, rough: bool = False) -> None:
    """Scale a `box` of a contiguous plane into another.

    It is halved first, against aliasing, unless `rough` lets it skip rows.
    """
    (x, y, width, height), (new_height, new_width) = box, out.shape
    if (height, width) == out.shape:
        out[:] = plane[y : y + height, x : x + width]
        return
    halvings = (
        _halvings(width, new_width),
        min(_halvings(height, new_height), 0 if rough else scaling.MOST_HALVINGS),
    )
    sums, line = np.empty(width + scaling.STRIP, np.uint16), np.empty(width + scaling.STRIP, np.uint8)
    scaling.scale(plane, box, halvings, *_taps(width, new_width), sums, line, out)


def _halvings(side: int, new_side: int) -> int:
    return max(side // new_side, 1).bit_length() - 1


@lru_cache(256)
def _taps(width: int, new_width: int) -> tuple[Integers, Bytes, Halves]:
    """The tables that `scaling.scale` reads."""
    halved = width / (1 << _halvings(width, new_width))
    last = np.ceil(halved) - 1
    places = np.clip((np.arange(rounded_up(new_width, RUN)) + 0.5) * (halved / new_width) - 0.5, 0, last)
    lefts = places.astype(np.int32)
    starts = lefts[::LANES].copy()
    picks = np.column_stack([lefts, np.minimum(lefts + 1, last)]) - starts.repeat(LANES)[:, None]
    return starts, picks.astype(np.uint8), np.rint((places - lefts) * 256).astype(np.uint16)


def scaled_planes(planes: Bytes, shape: tuple[int, ...]) -> Bytes:
    """Planes (C, H, W) with this height and width: themselves if they have them."""
    if planes.shape[1:] == shape:
        return planes
    result = buffer(len(planes), *shape, dtype=np.uint8)
    for plane, out in zip(planes, result, strict=True):
        scale_plane(plane, (0, 0, plane.shape[1], plane.shape[0]), out)
    return result


def resized(source: Floats, shape: tuple[int, ...]) -> Floats:
    """A map with this height and width: itself if it has them."""
    if source.shape == shape:
        return source
    target = buffer(*shape)
    shrinks = source.shape[0] >= 2 * shape[0] and source.shape[1] >= 2 * shape[1]
    cv2.resize(source, shape[::-1], target, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
    return target


def planar(image: Bytes) -> Bytes:
    """A BGR image as planes (3, H, W)."""
    planes = buffer(3, *image.shape[:2], dtype=np.uint8)
    cv2.split(image, list(planes))
    return planes


def packed(planes: Bytes) -> Bytes:
    """The reverse of `planar`."""
    image = buffer(*planes.shape[1:], 3, dtype=np.uint8)
    cv2.merge(list(planes), image)
    return image


def grey_of(planes: Bytes) -> Bytes:
    grey = buffer(1, *planes.shape[1:], dtype=np.uint8)
    colour.mix(planes, _TO_GREY, grey)
    return grey[0]


def lab_of(planes: Bytes) -> Bytes:
    """Three grids in 8-bit Lab."""
    lab = buffer(*planes.shape, dtype=np.uint8)
    colour.to_lab(planes, lab)
    return lab
