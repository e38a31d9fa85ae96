"""Names for the kinds of array that pass between modules."""

from math import prod

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Integers = NDArray[np.int32]
Words = NDArray[np.uint64]


def floats(*shape: int) -> Floats:
    """A new buffer of zeros that starts on a cache line, so that no vector load straddles two."""
    size = prod(shape)
    spare = np.zeros(size + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + size].reshape(shape)


def stretched(values: Floats) -> Floats:
    """Scale to 0…1. Values that are constant, rounding aside, become zeros."""
    low, high = float(values.min()), float(values.max())
    if high - low <= 1e-5 * abs(high) + 1e-12:
        return np.zeros_like(values)
    return (values - low) * (1 / (high - low))


def sharpened(values: Floats, slope: float) -> Floats:
    """A sigmoid about the middle of the values' range, stretched to reach 0 and 1."""
    return stretched(np.tanh(slope / 2 * (stretched(values) - 0.5)))
