"""`warp`: keep the whole picture, and squeeze the strips that hold no subject."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from streamsal.image.picture import Box
from streamsal.kernels.arrays import Floats
from streamsal.reframing.framing import ACROSS, Framing, Warp, squeezed_axis
from streamsal.reframing.profiles import ShotProfile

_SETTLING_SECONDS = 0.4
_FULL_IMPORTANCE = 0.02
"""A strip with this share of subject in it is protected in full."""
_TIGHTEST = 0.3
"""The least width of a squeezed strip, as a share of a protected one's."""


def importance_of(profiles: Floats) -> Floats:
    """From 0 to 1 for each strip, with soft shoulders so that straight lines bend and do not break."""
    protected = maximum_filter1d(np.minimum(profiles / _FULL_IMPORTANCE, 1) ** 2, 5, axis=-1)
    return np.asarray(gaussian_filter1d(protected, 1.2, axis=-1))


def largest_scale(importance: Floats, share: float) -> float:
    """How large subjects can stay, if all else is squeezed as far as it may be."""
    protected = float(importance.mean(axis=-1).max())
    return min(share / (protected + _TIGHTEST * (1 - protected)), 1)


def warped_framing(content: Box, aspect: float, importance: Floats, scale: float) -> Framing:
    axis, share = squeezed_axis(content, aspect)
    protected = float(importance.mean())
    squeeze = (share / scale - protected) / max(1 - protected, 1e-6)
    widths = (importance + max(squeeze, 1e-3) * (1 - importance)).astype(np.float64)
    return Framing(
        *content, Warp(axis, widths / widths.sum(), aspect / scale if axis == ACROSS else aspect * scale)
    )


def plan_warp(shot: ShotProfile, profiles: Floats) -> Iterator[Framing]:
    """Protection begins before a subject arrives and fades after it. The scale is fixed for the shot."""
    times = shot.paced_times
    frames = max(int(np.searchsorted(times, times[0] + _SETTLING_SECONDS)), 1)
    # A light smoothing first, so that a blip is not held.
    importance = importance_of(gaussian_filter1d(profiles, frames / 6, axis=0))
    importance = gaussian_filter1d(maximum_filter1d(importance, 3 * frames, axis=0), frames, axis=0)
    scale = largest_scale(importance, shot.share)
    for row in importance:
        yield warped_framing(shot.content, shot.aspect, row, scale)
