"""A mask as one polygon."""

import cv2
import numpy as np

from streamsal.kernels.arrays import Bytes, Integers

_TOLERANCE = 0.7
"""Pixels by which a side may leave the outline."""


def polygon_of(mask: Bytes) -> Integers:
    """The corners (N, 2) around a mask that is not empty. Its parts are joined by bridges of no width."""
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    parts = sorted((cv2.approxPolyDP(one, _TOLERANCE, True)[:, 0] for one in contours), key=len, reverse=True)
    polygon = parts[0]
    for part in (one for one in parts[1:] if len(one) > 2):
        distances = np.square(polygon[:, None] - part).sum(axis=2)
        here, there = np.unravel_index(distances.argmin(), distances.shape)
        polygon = np.concatenate([polygon[: here + 1], part[there:], part[: there + 1], polygon[here:]])
    # Readers take a line with fewer than three corners for a box.
    return np.resize(polygon, (max(len(polygon), 3), 2)).astype(np.int32)
