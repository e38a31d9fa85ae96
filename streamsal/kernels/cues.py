"""The subject stage's formulas, cell by cell. Every array is a grid, and the stage names the constants."""

from numpy import float32

from streamsal.kernels.arrays import Floats
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import load, store
from streamsal.kernels.maths import logarithm, ramp, sigmoid, two_to_the
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import RUN, filled, total


@kernel
def appearance(
    method_map: Floats, enclosure: Floats, weights: tuple[float, float, float], out: Floats
) -> None:
    """A power of the method's map, plus enclosure alone, plus enclosure where both agree."""
    power, alone, together = weights
    for cell in range(0, out.size, RUN):
        method = two_to_the(logarithm(load(method_map, cell, RUN) + 1e-6) * power)
        store(out, cell, method + (method * together + alone) * load(enclosure, cell, RUN))


@kernel
def mean_at_peaks(values: Floats, evidence: Floats) -> float:
    """The mean of `values`, weighted by the fourth power of `evidence`."""
    sums = weights = filled(float32(0), RUN)
    for cell in range(0, values.size, RUN):
        weight = max(load(evidence, cell, RUN), 1e-6)
        weight = (weight * weight) * (weight * weight)
        sums, weights = sums + weight * load(values, cell, RUN), weights + weight
    return total(sums) / total(weights)


@kernel
def forget(moved: Floats, subject: Floats, surprise: Floats, fading: float, rest: float, gone: float) -> None:
    """Let the memory of motion fade outside the subject, and by `rest` where the surprise nears `gone`."""
    for cell in range(0, moved.size, RUN):
        kept = 1 - (1 - load(subject, cell, RUN)) * fading
        kept *= 1 - ramp(load(surprise, cell, RUN), (gone / 4, gone)) * rest
        store(moved, cell, max(load(moved, cell, RUN) * kept, 1e-9))


@kernel
def remember(
    moved: Floats, moving: Floats, peak: float, rate: float, subject: Floats, own: Floats
) -> tuple[float, float]:
    """Mix what is `moving` into the memory. Returns the mean `own` velocity of the subject and what moved."""
    across = down = weights = filled(float32(0), RUN)
    for cell in range(0, moved.size, RUN):
        memory = max(load(moved, cell, RUN) * (1 - rate) + load(moving, cell, RUN) * (rate / peak), 1e-9)
        store(moved, cell, memory)
        weight = load(subject, cell, RUN) + memory * memory * memory
        across += weight * load(own, (0, 0, cell), RUN)
        down += weight * load(own, (1, 0, cell), RUN)
        weights += weight
    return total(across) / total(weights), total(down) / total(weights)


@kernel
def favour(moved: Floats, appearance: Floats, bonus: float, out: Floats) -> None:
    """Motion counts for more where appearance agrees."""
    for cell in range(0, out.size, RUN):
        store(out, cell, load(moved, cell, RUN) * (load(appearance, cell, RUN) * bonus + 1))


@inline
def _weighed(cues: tuple[Floats, ...], weights: tuple[float, ...], bias: float, cell: int) -> Vector:
    log_odds = filled(float32(-bias), RUN)
    for index in range(len(cues)):
        log_odds += load(cues[index], cell, RUN) * weights[index]
    return log_odds


@kernel
def believe(cues: tuple[Floats, ...], weights: tuple[float, ...], bias: float, out: Floats) -> None:
    """The chance whose log odds are a weighted sum of the cues, less a bias."""
    for cell in range(0, out.size, RUN):
        store(out, cell, sigmoid(_weighed(cues, weights, bias, cell)))


@kernel
def rough_subject(moved: Floats, carried: Floats, nearness: Floats, out: Floats) -> None:
    """Half from what moved, and half from the carried belief near that."""
    for cell in range(0, out.size, RUN):
        near = load(carried, cell, RUN) * load(nearness, cell, RUN)
        store(out, cell, (load(moved, cell, RUN) + near) * 0.5)


@kernel
def prior(
    cues: tuple[Floats, ...], weights: tuple[float, ...], bias: float, edge: Floats, doubt: float, out: Floats
) -> None:
    """Log odds as for `believe`, less the `doubt` of what is at the `edge`, where the first cue is 0."""
    for cell in range(0, out.size, RUN):
        doubted = load(edge, cell, RUN) * (1 - load(cues[0], cell, RUN))
        store(out, cell, _weighed(cues, weights, bias, cell) - doubted * doubt)


@kernel
def add_capped(base: Floats, log_odds: Floats, cap: float, weight: float, out: Floats) -> None:
    for cell in range(0, out.size, RUN):
        capped = min(max(load(log_odds, cell, RUN), -cap), cap)
        store(out, cell, load(base, cell, RUN) + capped * weight)


@kernel
def revise(carried: Floats, fresh: Floats, surprise: Floats, rate: float, stale: float, out: Floats) -> None:
    """Move the carried belief towards the fresh one, faster where the flow failed."""
    for cell in range(0, out.size, RUN):
        share, old = min(load(surprise, cell, RUN) * (1 / stale) + rate, 1), load(carried, cell, RUN)
        store(out, cell, max(old + (load(fresh, cell, RUN) - old) * share, 1e-9))
