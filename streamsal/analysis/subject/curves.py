"""The response curves that the stage is built from."""

from functools import lru_cache
from math import exp
from typing import NamedTuple

import numpy as np

from streamsal.analysis.subject.settings import Scaling
from streamsal.kernels import maths
from streamsal.kernels.arrays import Floats, buffer


class Ramp(NamedTuple):
    """How a belief becomes a map."""

    low: float = 0.0
    high: float = 1.0
    """The beliefs that become black and white."""
    ceiling: float = maths.HUGE
    """A belief is cut off here before it is enlarged."""


def ramp(values: Floats, low: float, high: float) -> Floats:
    """0 up to `low`, 1 from `high` on, and linear between."""
    result = buffer(*values.shape)
    maths.apply_ramp(np.ascontiguousarray(values), (float(low), float(high)), result)
    return result


def logistic(log_odds: Floats) -> Floats:
    result = buffer(*log_odds.shape)
    maths.apply_sigmoid(np.ascontiguousarray(log_odds, np.float32), result)
    return result


def ramp_of_one(value: float, low: float, high: float) -> float:
    """`ramp` for one number."""
    return min(max((value - low) / (high - low), 0.0), 1.0)


def uptake(elapsed: float, seconds: float, age: float | None = None) -> float:
    """The weight of new evidence in a memory of that many `seconds`, whatever the frame rate.

    A memory whose `age` is less than that holds the plain mean of what it has seen.
    """
    rate = 1 - exp(-elapsed / seconds)
    return rate if age is None else max(rate, min(elapsed / max(age, 1e-9), 1.0))


@lru_cache(16)
def off_centre(height: int, width: int) -> Floats:
    """Squared distance from the centre, which is 1 at the middle of each side."""
    y, x = ((np.arange(side, dtype=np.float32) + 0.5) / side * 2 - 1 for side in (height, width))
    return np.asarray(y[:, None] ** 2 + x**2, np.float32)


@lru_cache(16)
def centre_weights(height: int, width: int, falloff: float) -> Floats:
    return np.exp(-falloff * off_centre(height, width))


def scale_of(evidence: Floats, scaling: Scaling) -> float:
    """The factor that brings a grid of evidence to its usual range."""
    _, highest, mean = maths.extremes_and_mean(evidence)
    peak = max(highest, scaling.least_peak)
    return float((scaling.typical_mean / (max(mean, 0) / peak + 0.003)) ** scaling.mean_power / peak)
