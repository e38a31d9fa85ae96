"""`pad`: the narrowest window that keeps every subject whole."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter

from streamsal.kernels.arrays import Floats
from streamsal.reframing.framing import Framing
from streamsal.reframing.path import calm_path, knot_of
from streamsal.reframing.profiles import ShotProfile, extents, has_subject

MARGIN = 0.02
"""Room on either side of the subjects, as a share of the frame."""
_BLIP_SECONDS = 0.25
"""Whatever shows for less than this does not widen the window."""


def plan_pad(shot: ShotProfile, profiles: Floats) -> Iterator[Framing]:
    """The zoom is fixed for the shot. The window moves only if that lets it be clearly narrower."""
    times, present = shot.paced_times, has_subject(profiles)
    starts, length = np.full(len(times), (1 - shot.share) / 2), shot.share
    if present.any():
        span = 2 * int(np.searchsorted(times, times[0] + _BLIP_SECONDS)) - 1
        begins, ends = (median_filter(end, span, mode="mirror") for end in extents(profiles[present]))
        begins, ends = np.maximum(begins - MARGIN, 0), np.minimum(ends + MARGIN, 1)
        length = max(float((ends - begins).max()), shot.share)
        if ends.max() - begins.min() <= 1.25 * length:
            starts[:] = (begins.min() + ends.max() - length) / 2
        else:
            knots = knot_of(times)
            low, high = np.zeros(knots[-1] + 1), np.full(knots[-1] + 1, 1 - length)
            np.maximum.at(low, knots[present], ends - length)
            np.minimum.at(high, knots[present], begins)
            starts = calm_path(times, low, high, 1 - length)
        # A calm path cuts corners. Widening by that much keeps everyone in.
        before, after = (
            max((starts[present] - begins).max(), 0),
            max((ends - starts[present] - length).max(), 0),
        )
        length = min(length + float(before + after), 1)
        starts = np.clip(starts - before, 0, 1 - length)
    for start in starts:
        yield Framing.along(shot.content, shot.axis, float(start), length)
