"""What a subject can stand before: the blurred rest of its frame, or another picture."""

from typing import cast

import cv2
import numpy as np

from streamsal.image.picture import Picture, fitted_box, size_within
from streamsal.image.planes import scale_plane, scaled_planes
from streamsal.kernels.arrays import Bytes

_SIDE = 160
"""Blurring is done at this size, where it is cheap."""
_LEAST_SIGMA, _MORE_SIGMA = 0.8, 2.7
"""In pixels of that size: at a strength of 0, and what a strength of 1 adds."""
_FRINGE = np.ones((3, 3), np.uint8)
_WITHIN = 1e-3
"""The subject's weight. It counts only deep inside, where nothing else is near."""


def blurred_around(picture: Picture, saliency: Bytes, strength: float) -> Picture:
    """A blur to which the subject adds no colour, so that it has no halo."""
    width, height = size_within(picture.width, picture.height, _SIDE)
    subject = cv2.dilate(scaled_planes(saliency[None], (height, width))[0], _FRINGE)
    weights = np.maximum(1 - subject * np.float32(4 / 255), _WITHIN)
    layers = [*(picture.scaled((width, height)) * weights), weights]
    *sums, total = cv2.split(
        cv2.GaussianBlur(cv2.merge(layers), (0, 0), _LEAST_SIGMA + _MORE_SIGMA * strength)
    )
    result = Picture.blank(picture.width, picture.height, picture.encoding)
    for layer, plane in zip(sums, result.planes, strict=True):
        scale_plane(cast(Bytes, cv2.convertScaleAbs(cv2.divide(layer, total))), (0, 0, width, height), plane)
    return result


def covering(picture: Picture, width: int, height: int) -> Picture:
    """The middle of a picture, scaled to fill that size."""
    return picture.resized(width, height, fitted_box(width / height, picture.width, picture.height))
