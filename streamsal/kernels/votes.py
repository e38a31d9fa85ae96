"""The colour model's joint histogram: a pair of counts, subject and background, for each bin."""

from numpy import float32, int32

from streamsal.kernels.arrays import Bytes, Floats, Halves
from streamsal.kernels.compiling import kernel
from streamsal.kernels.loads import gather, load, store
from streamsal.kernels.maths import LOG2_E, logarithm
from streamsal.kernels.vectors import LANES, RUN, converted, every


@kernel
def code_colours(lab: Bytes, places: Halves, codes: Halves) -> None:
    """Each cell's bin: the sum of `places` (3, 256) over the channels of `lab` (3, N)."""
    for cell in range(len(codes)):
        codes[cell] = places[0, lab[0, cell]] + places[1, lab[1, cell]] + places[2, lab[2, cell]]


@kernel
def add_votes(
    codes: Halves, subject: Floats, nearness: Floats, far: float, weight: float, counts: Floats
) -> None:
    """Mix a frame's votes into `counts` (bins, 2), with that `weight` against the old ones.

    What is not `subject` votes for the background, by its `nearness` plus `far`. These arrays are flat.
    """
    for index in range(0, counts.size, RUN):
        # The floor keeps fading counts from turning into slow subnormal numbers.
        store(counts, index, max(load(counts, index, RUN) * (1 - weight), 1e-9))
    new, base = float32(weight), float32(far)
    for cell in range(len(codes)):
        share = new * subject[cell]
        counts[codes[cell], 0] += share
        counts[codes[cell], 1] += (new - share) * (nearness[cell] + base)


@kernel
def spread_votes(counts: Floats, step: int, share: float, out: Floats) -> None:
    """Add to each count a `share` of those `step` before and after it in memory, except at the ends."""
    end = counts.size - step
    for index in range(0, step, RUN):
        for start in (index, counts.size - RUN - index):
            store(out, start, load(counts, start, RUN))
    for index in range(step, end, RUN):
        start = min(index, end - RUN)
        around = load(counts, start - step, RUN) + load(counts, start + step, RUN)
        store(out, start, load(counts, start, RUN) + around * share)


@kernel
def look_up_log_odds(codes: Halves, counts: Floats, doubt: float, out: Floats) -> None:
    """That each cell of a grid is subject, with `doubt` votes added to both sides."""
    for cell in range(0, out.size, LANES):
        pairs = gather(counts, converted(load(codes, cell, LANES), int32) << 1, 2) + doubt
        store(out, cell, logarithm(every(pairs, 2, 0) / every(pairs, 2, 1)) * (1 / LOG2_E))
