"""Windows that are smaller than the picture both ways: for `--zoom`, and for a stack."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from streamsal.image.picture import Box
from streamsal.kernels.arrays import Doubles
from streamsal.reframing.cast import Cast
from streamsal.reframing.framing import ACROSS, DOWN, Framing
from streamsal.reframing.path import KNOT_SECONDS, calm_path, knot_times
from streamsal.reframing.subject import Leeway, Subject
from streamsal.reframing.tracks import middles

LOOSEST = 1.35
"""A window may be this many times as large as its subject needs, before it closes in."""
_SETTLING_SECONDS = 3
"""The window makes room this long before a subject needs it, and keeps it for as long after."""


class Closeup(NamedTuple):
    """What a window is to show, and how large it may be."""

    subject: Subject
    full: Doubles
    """The width and height of the largest window of its shape, as shares of the picture."""
    least: float
    most: float = 1.0
    """Its least and greatest scale, as shares of that."""

    @property
    def needed(self) -> Doubles:
        """The scale that the subject needs at each time. With no subject it is the greatest."""
        return np.clip(
            np.nan_to_num((self.subject.close_size / self.full).max(axis=1), nan=1), self.least, self.most
        )


def subject_within(cast: Cast, middle: Doubles, full: Doubles) -> Subject:
    """What a largest window with that `middle` at each time shows: the leads, or else the map's things."""

    def shown(subjects: list[Subject]) -> Subject:
        inside = [one.only((np.abs(middles(one.edges) - middle) <= full / 2).all(axis=1)) for one in subjects]
        return Subject.around([*inside, Subject.of([], middle[:, 0], faces=False)])

    return shown([one for one in cast.leads if not one.part_of_more]).or_else(shown(cast.marked))


def plan_closeup(
    content: Box, times: Doubles, closeup: Closeup, wide: Doubles | None = None
) -> list[Framing]:
    """`wide` is the middle of a largest window at each knot, within which this one stays."""
    scales = _calm_scales(times, closeup)
    sizes, at_knots = scales[:, None] * closeup.full, np.interp(knot_times(times), times, scales)
    places = []
    for axis in (ACROSS, DOWN):
        length = at_knots * closeup.full[axis]
        outer, span = (0.5, 1) if wide is None else (wide[:, axis], closeup.full[axis])
        leeway = Leeway(
            *(
                np.clip(one, outer - (span - length) / 2, outer + (span - length) / 2)
                for one in closeup.subject.leeway(axis, length)
            )
        )
        places.append(_calm_middles(times, Leeway(*np.where(closeup.subject.present, leeway, outer))))
    return [
        Framing.around(content, middle, size)
        for middle, size in zip(np.column_stack(places), sizes, strict=True)
    ]


def _calm_scales(times: Doubles, closeup: Closeup) -> Doubles:
    # A subject that darts about needs room for that, since the window will not.
    steps = np.diff(middles(closeup.subject.edges), axis=0, prepend=np.nan)
    darting = np.nan_to_num(np.abs(steps) / closeup.full).max(axis=1)
    needed = median_filter(np.minimum(closeup.needed + darting, closeup.most), 5, mode="nearest")
    needed = maximum_filter1d(needed, 2 * round(_SETTLING_SECONDS / KNOT_SECONDS) + 1)
    if needed.max() <= LOOSEST * needed.min():
        return np.full(len(times), needed.max())
    return np.maximum(
        calm_path(times, needed, np.minimum(1.1 * needed, closeup.most), closeup.most), closeup.least
    )


def _calm_middles(times: Doubles, leeway: Leeway) -> Doubles:
    low, high = leeway.low.max(), leeway.high.min()
    if low <= high + 1e-9:
        return np.full(
            len(times), np.clip(np.median(leeway.ideal), (3 * low + high) / 4, (low + 3 * high) / 4)
        )
    narrow = leeway.narrowed(0.5)
    return calm_path(times, narrow.low, narrow.high, 1)
