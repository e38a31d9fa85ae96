"""A calm path for the window through a corridor, as a linear programme.

After Grundmann, Kwatra and Essa, CVPR 2011: the absolute values of speed, acceleration and jerk are
minimised, which makes a path of holds, steady pans and eased changes. The path is a cubic B-spline
in time, so it suits any frame rate, and it is planned a stretch at a time, so cost grows linearly.
"""

from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.optimize import linprog

from streamsal.kernels.arrays import Doubles

KNOT_SECONDS = 1 / 6
_STRETCH, _LOOK_AHEAD = 90, 30
"""Knots that one programme settles, and further ones that it takes into account."""
_MOST_ACCELERATION = 2.4
"""Frame lengths per second squared: 0.004 per frame squared at 24 frames a second."""
_MOST_ACCELERATION_BY_FRAME = 0.0045
_SLOWEST_MOTION = 0.2
"""Frames further apart, in seconds, are seen as separate pictures, and the window may jump between them."""
_OUTSIDE, _OFF_CENTRE = 40.0, 1.0
"""The cost for each knot of a unit of distance beyond the corridor, and from its middle."""
_SPEED, _ACCELERATION, _JERK = 1.5, 6.0, 6.0
"""The cost of a unit of each difference between knots."""


def knot_of(times: Doubles) -> np.ndarray[tuple[int], np.dtype[np.intp]]:
    """The knot nearest to each time."""
    return np.asarray(np.rint((times - times[0]) / KNOT_SECONDS), np.intp)


def knot_times(times: Doubles) -> Doubles:
    return times[0] + np.arange(knot_of(times)[-1] + 1) * KNOT_SECONDS


def calm_path(times: Doubles, low: Doubles, high: Doubles, travel: float) -> Doubles:
    """Positions from 0 to `travel` at `times`, kept where possible between `low` and `high` at each knot."""
    frame_seconds = float(np.median(np.diff(times))) if len(times) > 1 else KNOT_SECONDS
    by_frame = _MOST_ACCELERATION_BY_FRAME / frame_seconds**2 if frame_seconds <= _SLOWEST_MOTION else np.inf
    limit = min(_MOST_ACCELERATION, by_frame) * KNOT_SECONDS**2
    # The spline needs two more control points at either end than there are knots.
    low, high = np.pad(low, 2, "edge"), np.pad(high, 2, "edge")
    controls = np.zeros(len(low))
    for settled in range(0, len(controls), _STRETCH):
        first = max(settled - 3, 0)
        part = slice(first, settled + _STRETCH + _LOOK_AHEAD)
        controls[part] = _solve(low[part], high[part], controls[first:settled], travel, limit)
    spline = BSpline((np.arange(len(controls) + 4) - 4) * KNOT_SECONDS, controls, 3)
    return np.asarray(np.clip(spline(times - times[0]), 0, travel))


@lru_cache(4)
def _constraints(count: int) -> sparse.csr_array:
    """Each measure of the controls equals a target, plus one excess and less another."""
    differences = [np.diff(np.eye(count), order, axis=0) for order in (0, 0, 0, 1, 2, 3)]
    measures = sparse.csr_array(np.vstack(differences))
    excess = sparse.eye_array(measures.shape[0])
    return sparse.hstack([measures, -excess, excess], format="csr")


def _solve(low: Doubles, high: Doubles, fixed: Doubles, travel: float, limit: float) -> Doubles:
    count = len(low)
    sizes = [count, count, count, count - 1, count - 2, count - 3]
    above = np.repeat([0, _OUTSIDE, _OFF_CENTRE, _SPEED, _ACCELERATION, _JERK], sizes)
    below = np.repeat([_OUTSIDE, 0, _OFF_CENTRE, _SPEED, _ACCELERATION, _JERK], sizes)
    for costs in (above, below):  # Moving at either end costs as much as getting up to that speed.
        costs[[3 * count, 4 * count - 2]] += _ACCELERATION
    targets = np.r_[low, high, (low + high) / 2, np.zeros(sum(sizes[3:]))]
    most = np.repeat([np.inf, np.inf, np.inf, np.inf, limit, np.inf], sizes)
    bounds = np.column_stack([np.zeros(count + 2 * len(most)), np.r_[np.full(count, travel), most, most]])
    bounds[: len(fixed)] = fixed[:, None] + (-1e-7, 1e-7)
    result = linprog(
        np.r_[np.zeros(count), above, below], A_eq=_constraints(count), b_eq=targets, bounds=bounds
    )
    return np.asarray(result.x[:count])
