"""Gradients, and what PISA derives from them."""

import numpy as np
from numpy import float32, int32, uint8, uint32, uint64

from streamsal.kernels.arrays import Bytes, Floats, Integers
from streamsal.kernels.compiling import inline, kernel

ANGLE_STEPS = 128
"""Orientation codes run from 0 up to this, which itself means no gradient."""


@inline
def _gradient(planes: Bytes, y: int, x: int) -> tuple[float32, float32, float32]:
    """The squared length, dx and dy of the strongest channel's gradient at column `x + 1`."""
    above, below = uint64(max(y - 1, 0)), uint64(min(y + 1, planes.shape[1] - 1))
    left, middle, right = uint64(x), uint64(x + 1), uint64(x + 2)
    strength, across, down = float32(-1), float32(0), float32(0)
    for channel in range(3):
        dx = float32(planes[channel, y, right]) - float32(planes[channel, y, left])
        dy = float32(planes[channel, below, middle]) - float32(planes[channel, above, middle])
        if dx * dx + dy * dy > strength:
            strength, across, down = dx * dx + dy * dy, dx, dy
    return strength, across, down


@kernel
def keep_steepest(planes: Bytes, scratch: Integers, out: Bytes) -> None:
    """Keep the pixel of steepest gradient from each 3 × 3 block.

    `planes` is (3, H, W), `scratch` (W) and `out` (3, H // 3, W // 3).
    """
    inner = scratch[1:-1]
    for y in range(out.shape[1]):
        # A key holds the strength above the place in the block, so one maximum finds both.
        scratch[:] = 0
        for row in range(3):
            for x in range(len(inner)):
                key = int32(int32(_gradient(planes, 3 * y + row, x)[0]) << 4 | row << 2)
                inner[x] = max(inner[x], key)
        for x in range(out.shape[2]):
            key = max(scratch[3 * x], scratch[3 * x + 1] | 1, scratch[3 * x + 2] | 2)
            source_y, source_x = uint32(3 * y + (key >> 2 & 3)), uint32(3 * x + (key & 3))
            for channel in range(3):
                out[channel, y, x] = planes[channel, source_y, source_x]


@kernel
def orientations(planes: Bytes, angles: Bytes, magnitudes: Floats) -> None:
    """Give each pixel its unsigned gradient angle as a code, and the root of its magnitude."""
    for y in range(planes.shape[1]):
        angle_row, magnitude_row = angles[y, 1:-1], magnitudes[y, 1:-1]
        for x in range(len(angle_row)):
            strength, dx, dy = _gradient(planes, y, x)
            slope = min(abs(dx), abs(dy)) / max(abs(dx), abs(dy), float32(1))
            # The arctangent in half turns, by a parabola that is within a quarter of a degree.
            turn = slope * (float32(0.25) + float32(0.0869) * (float32(1) - slope))
            turn = float32(0.5) - turn if abs(dy) > abs(dx) else turn
            turn = float32(1) - turn if dx * dy < 0 else turn
            code = int32(turn * float32(ANGLE_STEPS) + float32(0.5)) & (ANGLE_STEPS - 1)
            angle_row[x] = uint8(code if strength > 0 else ANGLE_STEPS)
            magnitude_row[x] = np.sqrt(np.sqrt(strength))
        angles[y, 0], angles[y, -1] = angle_row[0], angle_row[-1]
        magnitudes[y, 0], magnitudes[y, -1] = magnitude_row[0], magnitude_row[-1]
