"""What one frame says by itself: the method's map, and how enclosed each place is."""

from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import cv2
import numpy as np

from streamsal.arrays import Bytes, Floats
from streamsal.kernels import geodesic
from streamsal.kernels.votes import Codes
from streamsal.subject.colours import colour_codes
from streamsal.subject.curves import level
from streamsal.subject.edges import EdgeFilter, Reach

BROAD = Reach(70, 57, 15)
"""Gathers scattered evidence into blobs."""
FINE = Reach(12, 40, 5.4)
"""Settles the subject's outline."""
METHOD_POWER = 0.4
"""Methods mark a subject's most striking part. A root brings out the rest."""
ENCLOSURE_ALONE, ENCLOSURE_WITH_METHOD = 0.74, 0.9
CENTRE_FALLOFF = 0.3
TYPICAL_MEAN, MEAN_POWER = 0.18, 0.66
"""A map is scaled partly by its peak and partly by its mean, as neither alone suits all sizes of subject."""
FAINT_BARRIER, CLEAR_BARRIER = 9.0, 20.0
"""In 8-bit Lab. What stands out by less than the first is shading or noise, not a subject."""


@dataclass(frozen=True)
class Appearance:
    evidence: Floats
    """Near 0.35 at a subject's edge, and 0 everywhere in an empty scene."""
    codes: Codes
    broad: EdgeFilter
    fine: EdgeFilter


@lru_cache(16)
def off_centre(height: int, width: int) -> Floats:
    """Squared distance from the centre, which is 1 at the middle of each side."""
    y, x = ((np.arange(side, dtype=np.float32) + 0.5) / side * 2 - 1 for side in (height, width))
    return np.asarray(y[:, None] ** 2 + x**2, np.float32)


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


def enclosure_of(lab: Bytes) -> Floats:
    barriers = np.sum([barrier_distance(channel) for channel in lab], axis=0, dtype=np.float32)
    return np.asarray(barriers * np.exp(-CENTRE_FALLOFF * off_centre(*barriers.shape)), np.float32)


def rescaled(evidence: Floats, typical_mean: float, power: float, least_peak: float = 1e-6) -> Floats:
    peak = max(float(evidence.max()), least_peak)
    return evidence * float((typical_mean / (float(evidence.mean()) / peak + 0.003)) ** power / peak)


def appearance_of(image: Bytes, saliency: Floats) -> Appearance:
    """From a small BGR `image` and the method's map of the same size."""
    lab = np.empty((3, *saliency.shape), np.uint8)
    cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2Lab), list(lab))
    broad, barriers = EdgeFilter(lab, BROAD), enclosure_of(lab)
    enclosure = barriers * (1 / max(float(barriers.max()), 1))
    method = (saliency + 1e-6) ** METHOD_POWER
    evidence = rescaled(
        broad(method + (ENCLOSURE_ALONE + ENCLOSURE_WITH_METHOD * method) * enclosure),
        TYPICAL_MEAN,
        MEAN_POWER,
    )
    # Every step above is relative. Only the barrier's real height tells a subject from an empty scene.
    weights = np.square(np.square(evidence))
    evidence *= level(
        float((weights * barriers).sum() / (weights.sum() + 1e-9)), FAINT_BARRIER, CLEAR_BARRIER
    )
    return Appearance(evidence, colour_codes(lab), broad, EdgeFilter(lab, FINE))
