"""Bringing a map to the range from 0 to 1."""

import numpy as np

from streamsal.kernels.arrays import Floats


def stretched(values: Floats) -> Floats:
    """Scale to 0…1. Values that are constant, rounding aside, become zeros."""
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-5 * abs(high) + 1e-12:
        return np.zeros_like(values)
    return (values - low) * (1 / (high - low))


def sharpened(values: Floats, slope: float) -> Floats:
    """A sigmoid about the middle of the values' range, stretched to reach 0 and 1."""
    return stretched(np.tanh(slope / 2 * (stretched(values) - 0.5)))


def logistic(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * log_odds), np.float32)
