"""Parting the camera's share of the flow from the subject's.

The camera is judged from a sample of the grid: one cell in each square of `SPACING`. Arrays of samples
are padded to whole runs, and the padding is not trusted.
"""

from numpy import float32

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import load, store
from streamsal.kernels.maths import HUGE, distance, logarithm, ramp, ranked, two_to_the
from streamsal.kernels.ridge import mix_products, solve
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import (
    LANES,
    RUN,
    converted,
    counting,
    filled,
    greatest,
    least,
    root,
    total,
    where,
)

SPACING = 4
TERMS = 6
"""Of a quadratic field: 1, x, y, x², xy and y², where x and y run from −1 to 1."""
_FIT_ROUNDS = 3
_CLEAR_TEXTURE, _GROSS_ERROR = 10, 5
"""In grey levels: the contrast at which flow is half trusted, and the error that counts half."""
_BLACK_OFFSET = 8
"""Added to grey levels, so that ratios of dark ones are steady."""


@inline
def _take_samples(values: Floats | Bytes, samples: Floats) -> None:
    index = 0
    for y in range(SPACING // 2, values.shape[0], SPACING):
        for x in range(SPACING // 2, values.shape[1], SPACING):
            samples[index] = values[y, x]
            index += 1


@kernel
def weigh_trust(grey: Bytes, subject: Floats, periphery: Floats, trust: Floats) -> None:
    """Trust samples outside the subject that have texture. Flow on a blank wall is only a guess."""
    index = 0
    for y in range(SPACING // 2, grey.shape[0], SPACING):
        for x in range(SPACING // 2, grey.shape[1], SPACING):
            low = high = load(grey, (y, x - 2), 4)
            for row in (y - 1, y + 1):
                low, high = min(low, load(grey, (row, x - 2), 4)), max(high, load(grey, (row, x - 2), 4))
            texture = greatest(high) - least(low) + 0.1
            trust[index] = periphery[y, x] * (1.05 - subject[y, x]) * texture / (texture + _CLEAR_TEXTURE)
            index += 1


@kernel
def fit_field(
    flow: Floats, trust: Floats, samples: Floats, scratch: Floats, system: Floats, fit: Floats
) -> None:
    """The `fit` (2, TERMS) of most of the flow, by reweighted least squares.

    `samples` and `scratch` are (TERMS + 2, N), and `samples` starts with the terms. `system` is square.
    """
    count, errors = flow[0].size // SPACING**2, scratch[0]
    for axis in range(2):
        _take_samples(flow[axis], samples[TERMS + axis])
    errors[:], typical = 0, float32(1)
    for _ in range(_FIT_ROUNDS):
        for index in range(0, len(trust), RUN):
            weights = root(load(trust, index, RUN)) / (1 + load(errors, index, RUN) / typical)
            for row in range(TERMS + 2):
                store(scratch, (row, index), load(samples, (row, index), RUN) * weights)
        mix_products(scratch, 1.0, system)
        solve(system, 1e-3, fit)
        for index in range(0, len(trust), RUN):
            across, down = load(samples, (TERMS, index), RUN), load(samples, (TERMS + 1, index), RUN)
            for term in range(TERMS):
                across -= load(samples, (term, index), RUN) * fit[0, term]
                down -= load(samples, (term, index), RUN) * fit[1, term]
            store(errors, index, across * across + down * down)
        typical = ranked(errors, len(trust) - count + count // 2) + float32(1e-4)


@kernel
def draw_field(fit: Floats, field: Floats) -> None:
    height, width = field.shape[1:]
    for axis in range(2):
        one, by_x, by_y, by_xx, by_xy, by_yy = fit[axis]
        for row in range(height):
            y = (row + 0.5) / height * 2 - 1
            for column in range(0, width, LANES):
                x = (converted(counting(LANES) + column, float32) + 0.5) * (2 / width) - 1
                store(
                    field,
                    (axis, row, column),
                    (x * by_xx + (by_x + by_xy * y)) * x + (one + (by_y + by_yy * y) * y),
                )


@inline
def _lifted(levels: Floats | Bytes, index: int) -> Vector:
    return converted(load(levels, index, RUN), float32) + _BLACK_OFFSET


@kernel
def judge_field(
    grey: Bytes, earlier: Bytes, moved: Floats, field: Floats, trust: Floats, samples: Floats
) -> tuple[float32, float, float, float]:
    """The change of exposure, how badly rest and the field each predict the frame, and the field's speed.

    `moved` is the `earlier` frame, pulled along the field. `samples` is (6, N), and its padding is zero.
    """
    now, resting, moving, across, down, ratios = (
        samples[0],
        samples[1],
        samples[2],
        samples[3],
        samples[4],
        samples[5],
    )
    _take_samples(grey, now)
    _take_samples(earlier, resting)
    _take_samples(moved, moving)
    _take_samples(field[0], across)
    _take_samples(field[1], down)
    for index in range(0, len(trust), RUN):
        store(
            ratios,
            index,
            where(load(trust, index, RUN) > 0, _lifted(now, index) / _lifted(moving, index), HUGE),
        )
    exposure = ranked(ratios, grey.size // SPACING**2 // 2)
    at_rest = in_motion = speed = weights = filled(float32(0), RUN)
    for index in range(0, len(trust), RUN):
        weight, u, v = load(trust, index, RUN), load(across, index, RUN), load(down, index, RUN)
        rest_error = distance(_lifted(resting, index) * exposure, _lifted(now, index))
        field_error = distance(_lifted(moving, index) * exposure, _lifted(now, index))
        at_rest += weight * rest_error / (rest_error + _GROSS_ERROR)
        in_motion += weight * field_error / (field_error + _GROSS_ERROR)
        speed, weights = speed + weight * root(u * u + v * v), weights + weight
    return exposure, total(at_rest), total(in_motion), total(speed) / total(weights)


@kernel
def compare_guesses(grey: Bytes, exposure: float, field: Floats, by_field: Floats, by_flow: Floats) -> None:
    """Turn two guesses of a frame into how much better the flow's is, and into the flow's error.

    What the camera has just brought into view cannot be predicted by it, and so gains nothing.
    """
    height, width = grey.shape
    for y in range(height):
        for x in range(0, width, LANES):
            now = converted(load(grey, (y, x), LANES), float32) + _BLACK_OFFSET
            field_error = distance((load(by_field, (y, x), LANES) + _BLACK_OFFSET) * exposure, now)
            flow_error = distance((load(by_flow, (y, x), LANES) + _BLACK_OFFSET) * exposure, now)
            across = load(field, (0, y, x), LANES) + converted(counting(LANES) + x, float32) + 0.5
            down = load(field, (1, y, x), LANES) + (y + 0.5)
            in_view = min(min(across, width - across), min(down, height - down)) >= 0
            store(by_field, (y, x), where(in_view, field_error - flow_error, 0))
            store(by_flow, (y, x), flow_error)


@kernel
def own_motion(
    flow: Floats,
    field: Floats,
    units: float,
    power: float,
    span: tuple[float, float],
    own: Floats,
    gains: Floats,
) -> None:
    """The flow less the field, for each of so many `units` of time. `gains` become evidence of motion."""
    for cell in range(0, gains.size, RUN):
        across = (load(flow, (0, 0, cell), RUN) - load(field, (0, 0, cell), RUN)) * (1 / units)
        down = (load(flow, (1, 0, cell), RUN) - load(field, (1, 0, cell), RUN)) * (1 / units)
        store(own, (0, 0, cell), across)
        store(own, (1, 0, cell), down)
        speed = two_to_the(logarithm(across * across + down * down + 1e-12) * (power / 2))
        store(gains, cell, speed * ramp(load(gains, cell, RUN), span))
