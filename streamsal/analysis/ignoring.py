"""Parts of the frame that the user has ruled out. They are painted over, so that they sway nothing."""

from collections.abc import Sequence
from functools import lru_cache
from math import ceil, floor

import cv2
import numpy as np

from streamsal.image.picture import Box, Picture
from streamsal.kernels.arrays import Floats
from streamsal.settings import Place

_SAMPLES = 32
"""Across the frame and down it, from which the paint is mixed."""


def ignored_boxes(places: Sequence[Place], width: int, height: int) -> tuple[Box, ...]:
    """The pixels that each place touches."""
    boxes = []
    for x, y, across, down in (place.in_pixels(width, height) for place in places):
        left, top = max(floor(x), 0), max(floor(y), 0)
        boxes.append(Box(left, top, min(ceil(x + across), width) - left, min(ceil(y + down), height) - top))
    return tuple(boxes)


def painted_over(picture: Picture, content: Box, boxes: tuple[Box, ...]) -> Picture:
    """A copy in which the colours around the boxes spread smoothly over them."""
    result, small = picture.copy(), picture.resized(2 * _SAMPLES, 2 * _SAMPLES, content)
    mixing = _mixing(content, boxes)
    for index, (plane, step) in enumerate(zip(small.planes, picture.encoding.steps, strict=True)):
        samples = cv2.resize(plane, (_SAMPLES, _SAMPLES)).reshape(-1)
        paint = np.rint(mixing @ samples).astype(np.uint8).reshape(_SAMPLES, _SAMPLES)
        across, down = _SAMPLES / content.width, _SAMPLES / content.height
        for box in boxes:
            to_paint = [
                [across * step, 0, (box.x - content.x) * across - 0.5],
                [0, down * step, (box.y - content.y) * down - 0.5],
            ]
            target = result.views(box)[index]
            target[:] = cv2.warpAffine(
                paint,
                np.array(to_paint),
                target.shape[::-1],
                flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
                borderMode=cv2.BORDER_REPLICATE,
            )
    return result


def cells_of(box: Box, content: Box, shape: tuple[int, ...]) -> Box:
    """The cells that a box touches, of a grid of that shape over `content`."""
    scale = np.array(shape[::-1]) / content[2:]
    corner = (np.array(box[:2]) - content[:2]) * scale
    first, last = np.clip([np.floor(corner), np.ceil(corner + box[2:] * scale)], 0, shape[::-1]).astype(int)
    return Box(*first.tolist(), *(last - first).tolist())


@lru_cache(4)
def _mixing(content: Box, boxes: tuple[Box, ...]) -> Floats:
    """The matrix that makes each sample from the nearest that no box touches."""
    free = np.ones((_SAMPLES, _SAMPLES))
    for box in boxes:
        free[cells_of(box, content, free.shape).slices] = 0
    y, x = np.indices(free.shape).reshape(2, -1)
    weights = free.reshape(-1) / ((x - x[:, None]) ** 2 + (y - y[:, None]) ** 2 + 0.1) ** 2
    return np.asarray(weights / (weights.sum(axis=1, keepdims=True) + 1e-30), np.float32)
