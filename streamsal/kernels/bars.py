"""Measuring how much of each row or column is lighter than a black bar."""

from numpy import uint64

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.compiling import inline, kernel


@inline
def _lighter(planes: tuple[Bytes, Bytes, Bytes], start: int, stride: int, samples: int, level: int) -> int:
    count = 0
    for sample in range(samples):
        pixel = uint64(start + sample * stride)
        count += max(planes[0][pixel], planes[1][pixel], planes[2][pixel]) > level
    return count


@kernel
def lit_shares(
    planes: tuple[Bytes, Bytes, Bytes], lines: tuple[int, int, int, int], levels: tuple[int, int], lit: Floats
) -> bool:
    """Whether three quarters of both outermost lines are black. If so, fill in each line's `lit` share.

    `lines` are the first one's offset in the flat planes, the step between lines, that between samples, and
    the number of samples. `levels` are the lightest black, and by how much a lit pixel exceeds the bar.
    """
    start, step, stride, samples = lines
    last, allowed, bar = start + (len(lit) - 1) * step, samples - 1 - samples * 3 // 4, levels[0] + 1
    while (
        bar
        and max(
            _lighter(planes, start, stride, samples, bar - 1),
            _lighter(planes, last, stride, samples, bar - 1),
        )
        <= allowed
    ):
        bar -= 1
    if bar > levels[0]:
        return False
    for line in range(len(lit)):
        lit[line] = _lighter(planes, start + line * step, stride, samples, bar + levels[1]) / samples
    return True
