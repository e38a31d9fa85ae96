"""Functions of vectors, and the plainest kernels over them. Logarithms and powers are right to 0.02%."""

from collections.abc import Callable
from math import e, log2

import numpy as np
from numpy import float32, int32

from streamsal.kernels.arrays import Doubles, Floats
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import load, load_padded, store, store_first
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import RUN, converted, filled, greatest, least, total, viewed, where

LOG2_E = log2(e)
HUGE = 1e30


def fitted_quartic(function: Callable[[Doubles], Doubles], low: float, high: float) -> tuple[float, ...]:
    """The coefficients that `quartic` needs to imitate a function between two values."""
    nodes = np.interp(np.cos(np.linspace(0, np.pi, 33)), (-1, 1), (low, high))
    return tuple(np.polyfit(nodes, function(nodes), 4).tolist())


@inline
def quartic(x: Vector, coefficients: tuple[float, ...]) -> Vector:
    a, b, c, d, constant = coefficients
    return (((x * a + b) * x + c) * x + d) * x + constant


_LOG2, _EXP2 = fitted_quartic(np.log2, 1, 2), fitted_quartic(np.exp2, 0, 1)


@inline
def logarithm(x: Vector) -> Vector:
    """To base 2. A float's bits hold the whole part."""
    bits = viewed(x, int32)
    return converted((bits >> 23) - 127, float32) + quartic(
        viewed(bits & 0x7FFFFF | 127 << 23, float32), _LOG2
    )


@inline
def two_to_the(x: Vector) -> Vector:
    """Within 2⁻⁴⁰ and 2⁴⁰, so that products stay clear of the slow subnormal numbers."""
    biased = min(max(x, -40), 40) + 127
    whole = converted(biased, int32)
    return viewed(whole << 23, float32) * quartic(biased - converted(whole, float32), _EXP2)


@inline
def sigmoid(log_odds: Vector) -> Vector:
    return 1 / (1 + two_to_the(log_odds * -LOG2_E))


@inline
def ramp(x: Vector, span: tuple[float, float]) -> Vector:
    return min(max((x - span[0]) * (1 / (span[1] - span[0])), 0), 1)


@inline
def distance(first: Vector, second: Vector) -> Vector:
    return max(first, second) - min(first, second)


@inline
def ranked(values: Floats, rank: int) -> float32:
    """The value with `rank` others below it, among whole runs of values that are not negative.

    Such floats order as their bits do, so it is found bit by bit, with no branch to mispredict.
    """
    found = int32(0)
    for bit in range(30, -1, -1):
        trial, below = int32(found | 1 << bit), filled(int32(0), RUN)
        for index in range(0, values.size, RUN):
            below = where(viewed(load(values, index, RUN), int32) < trial, below + 1, below)
        found = trial if total(below) <= rank else found
    return int32(found).view(float32)


@kernel
def extremes_and_mean(values: Floats) -> tuple[float, float, float]:
    """Of whole runs of values."""
    low = high = load(values, 0, RUN)
    sums = low * 0
    for index in range(0, values.size, RUN):
        run = load(values, index, RUN)
        low, high, sums = min(low, run), max(high, run), sums + run
    return least(low), greatest(high), total(sums) / values.size


@inline
def stretching(low: float, high: float) -> float:
    """The factor that takes this range to 0…1, or 0 if it is only rounding."""
    return 1 / (high - low) if high - low > 1e-5 * abs(high) + 1e-12 else 0.0


@kernel
def sharpen(values: Floats, middle: float, slope: float) -> None:
    """Stretch whole runs of values to 0…1, along a sigmoid about a `middle` share of their range."""
    low, high, _ = extremes_and_mean(values)
    scale = stretching(low, high)
    ends = 1 / (1 + np.exp(slope * middle)) + 1e-4, 1 / (1 + np.exp(slope * (middle - 1))) - 1e-4
    for index in range(0, values.size, RUN):
        store(values, index, ramp(sigmoid(((load(values, index, RUN) - low) * scale - middle) * slope), ends))


@kernel
def apply_ramp(values: Floats, span: tuple[float, float], out: Floats) -> None:
    for index in range(0, out.size, RUN):
        store_first(out, index, ramp(load_padded(values, index, RUN), span), out.size - index)


@kernel
def apply_sigmoid(log_odds: Floats, out: Floats) -> None:
    for index in range(0, out.size, RUN):
        store_first(out, index, sigmoid(load_padded(log_odds, index, RUN)), out.size - index)
