"""Enclosure: how high a wall of colour parts each place from the frame's border."""

from typing import cast

import cv2
import numpy as np

from streamsal.analysis.subject.curves import off_centre
from streamsal.kernels import geodesic
from streamsal.kernels.arrays import Bytes, Floats


def barrier_distance(channel: Bytes) -> Bytes:
    """The least range of values on any path from the top, left or right edge (Zhang et al., 2015).

    The bottom edge is left open, because people and most other subjects are cut off by it.
    """
    low, high = np.zeros_like(channel), np.full_like(channel, 255)
    for edge in (np.s_[0], np.s_[:, 0], np.s_[:, -1]):
        low[edge] = high[edge] = channel[edge]
    for values in (channel, cast(Bytes, cv2.transpose(channel))) * 2:
        geodesic.sweep_barriers(values, low, high)
        low, high = cast(Bytes, cv2.transpose(low)), cast(Bytes, cv2.transpose(high))
    return high - low


def barriers_of(lab: Bytes, centre_falloff: float) -> Floats:
    """In 8-bit Lab, summed over the channels of `lab` (3, H, W), and lower away from the centre."""
    barriers = np.sum([barrier_distance(channel) for channel in lab], axis=0, dtype=np.float32)
    return np.asarray(barriers * np.exp(-centre_falloff * off_centre(*barriers.shape)), np.float32)
