"""The kinds of array that kernels take."""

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
