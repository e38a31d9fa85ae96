"""The response curves that the stage is built from."""

from functools import lru_cache
from math import exp

import numpy as np

from streamsal.analysis.subject.settings import Scaling
from streamsal.kernels.arrays import Floats


def ramp(values: Floats, low: float, high: float) -> Floats:
    """0 up to `low`, 1 from `high` on, and linear between."""
    result = (values - low) * (1 / (high - low))
    return np.minimum(np.maximum(result, 0, out=result), 1, out=result)


def ramp_of_one(value: float, low: float, high: float) -> float:
    """`ramp` for one number."""
    return min(max((value - low) / (high - low), 0), 1)


def uptake(elapsed: float, seconds: float, age: float | None = None) -> float:
    """The weight of new evidence in a memory of that many `seconds`, whatever the frame rate.

    A memory whose `age` is less than that holds the plain mean of what it has seen.
    """
    rate = 1 - exp(-elapsed / seconds)
    return rate if age is None else max(rate, min(elapsed / max(age, 1e-9), 1))


@lru_cache(16)
def off_centre(height: int, width: int) -> Floats:
    """Squared distance from the centre, which is 1 at the middle of each side."""
    y, x = ((np.arange(side, dtype=np.float32) + 0.5) / side * 2 - 1 for side in (height, width))
    return np.asarray(y[:, None] ** 2 + x**2, np.float32)


def rescaled(evidence: Floats, scaling: Scaling) -> Floats:
    peak = max(float(evidence.max()), scaling.least_peak)
    share = float(evidence.mean()) / peak + 0.003
    return evidence * float((scaling.typical_mean / share) ** scaling.mean_power / peak)
