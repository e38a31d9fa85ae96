"""Gradients, and what PISA derives from them."""

from numpy import float32, int32, uint8, uint32

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import load, store
from streamsal.kernels.maths import distance, extremes_and_mean, stretching
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import LANES, RUN, THREE_VECTORS, converted, every, filled, root, where

ANGLE_STEPS = 128
"""Orientation codes run from 0 up to this, which itself means no gradient."""


@inline
def _steepness(planes: Bytes, y: int, x: int) -> Vector:
    """|dx| + |dy| of the strongest channel, up to 255."""
    y, strongest = min(max(y, 1), planes.shape[1] - 2), filled(uint8(0), THREE_VECTORS)
    for channel in range(3):
        dx = distance(
            load(planes, (channel, y, x - 1), THREE_VECTORS), load(planes, (channel, y, x + 1), THREE_VECTORS)
        )
        dy = distance(
            load(planes, (channel, y - 1, x), THREE_VECTORS), load(planes, (channel, y + 1, x), THREE_VECTORS)
        )
        strongest = max(strongest, min(dx, 255 - dy) + dy)
    return strongest


@kernel
def keep_steepest(planes: Bytes, out: Bytes) -> None:
    """Fill three grids with the pixel of steepest gradient from each 3 × 3 block of `planes`."""
    for y in range(out.shape[1]):
        for x in range(0, out.shape[2], LANES):
            steepest = blue = green = red = filled(uint8(0), THREE_VECTORS)
            for row in range(3 * y, 3 * y + 3):
                steepness = _steepness(planes, row, 3 * x)
                steeper, steepest = steepness >= steepest, max(steepness, steepest)
                blue = where(steeper, load(planes, (0, row, 3 * x), THREE_VECTORS), blue)
                green = where(steeper, load(planes, (1, row, 3 * x), THREE_VECTORS), green)
                red = where(steeper, load(planes, (2, row, 3 * x), THREE_VECTORS), red)
            # A key holds the steepness above the colour, so the greatest of three columns' keys is the pixel.
            keys = converted(steepest, uint32)
            for colour in (blue, green, red):
                keys = keys << 8 | converted(colour, uint32)
            best = max(max(every(keys, 3, 0), every(keys, 3, 1)), every(keys, 3, 2))
            for channel in range(3):
                store(out, (channel, y, x), best >> 16 - 8 * channel)


@inline
def _difference(planes: Bytes, offset: int, step: int) -> Vector:
    after, before = load(planes, offset + step, LANES), load(planes, offset - step, LANES)
    return converted(converted(after, int32) - converted(before, int32), float32)


@inline
def _half_turns(dx: Vector, dy: Vector) -> Vector:
    """The unsigned angle from 0 to 1, by a parabola that is within a quarter of a degree."""
    across, down = max(dx, 0 - dx), max(dy, 0 - dy)
    slope = min(across, down) / max(max(across, down), 1)
    turn = slope * (0.25 + 0.0869 * (1 - slope))
    turn = where(down > across, 0.5 - turn, turn)
    return where(dx * dy < 0, 1 - turn, turn)


@kernel
def orientations(planes: Bytes, scratch: Floats, codes: Bytes) -> None:
    """Code the strongest channel's gradient: its angle, and the root of its length stretched to 0…255.

    `planes` are three grids, `scratch` one and `codes` two. Edge cells repeat their inner neighbours.
    """
    height, width = scratch.shape
    for y in range(height):
        for x in range(0, width, LANES):
            strength = dx = dy = filled(float32(0), LANES)
            for channel in range(3):
                offset = (channel * height + min(max(y, 1), height - 2)) * width + x
                across, down = _difference(planes, offset, 1), _difference(planes, offset, width)
                squared = across * across + down * down
                dx, dy = where(squared > strength, across, dx), where(squared > strength, down, dy)
                strength = max(strength, squared)
            angles = converted(_half_turns(dx, dy) * ANGLE_STEPS + 0.5, int32) & ANGLE_STEPS - 1
            store(codes, (0, y, x), where(strength > 0, angles, ANGLE_STEPS))
            store(scratch, (y, x), root(root(strength)))
        for edge, inner in ((0, 1), (width - 1, width - 2)):
            codes[0, y, edge], scratch[y, edge] = codes[0, y, inner], scratch[y, inner]
    low, high, _ = extremes_and_mean(scratch)
    for cell in range(0, scratch.size, RUN):
        store(
            codes, scratch.size + cell, (load(scratch, cell, RUN) - low) * (255 * stretching(low, high)) + 0.5
        )
