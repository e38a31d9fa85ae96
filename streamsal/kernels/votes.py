"""The colour model's joint histogram: a pair of counts, subject and background, for each bin."""

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from streamsal.kernels.arrays import Floats
from streamsal.kernels.compiling import kernel

Codes = NDArray[np.uint16]


@kernel
def add_votes(codes: Codes, subject: Floats, background: Floats, weight: float, counts: Floats) -> None:
    """Mix this frame's votes into `counts` (bins, 2), with that `weight` against the old ones."""
    flat, new = counts.reshape(counts.size), float32(weight)
    for index in range(len(flat)):
        # The floor keeps fading counts from turning into slow subnormal numbers.
        flat[index] = max(flat[index] * (float32(1) - new), float32(1e-9))
    for cell in range(len(codes)):
        counts[codes[cell], 0] += new * subject[cell]
        counts[codes[cell], 1] += new * background[cell]


@kernel
def spread_votes(counts: Floats, step: int, share: float, out: Floats) -> None:
    """Add to each count a `share` of those `step` before and after it. Both arrays are flat."""
    before, middle, after, target = counts, counts[step:], counts[2 * step :], out[step:]
    for index in range(len(after)):
        target[index] = middle[index] + float32(share) * (before[index] + after[index])
    for index in range(step):
        out[index], out[-1 - index] = counts[index], counts[-1 - index]


@kernel
def look_up_odds(codes: Codes, counts: Floats, doubt: float, odds: Floats) -> None:
    """Each cell's odds of being subject, with `doubt` votes added to both sides."""
    for cell in range(len(codes)):
        odds[cell] = (counts[codes[cell], 0] + float32(doubt)) / (counts[codes[cell], 1] + float32(doubt))
