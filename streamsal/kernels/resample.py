"""Resampling at arbitrary positions, for sub-pixel crops and for warps."""

from math import ceil, floor

from numpy import float32, int32

from streamsal.kernels.arrays import Bytes, Doubles, Floats
from streamsal.kernels.compiling import inline, kernel


@inline
def _catmull_rom(distance: float) -> float:
    distance = abs(distance)
    if distance < 1:
        return (1.5 * distance - 2.5) * distance**2 + 1
    return ((-0.5 * distance + 2.5) * distance - 4) * distance + 2 if distance < 2 else 0.0


@kernel
def resample_rows(plane: Bytes, left: int, edges: Doubles, scratch: Floats, out: Bytes) -> None:
    """Fill row y of `out` from the rows of `plane` between `edges[y]` and `edges[y + 1]`.

    Columns are taken from `left` on. Where rows are squeezed the filter widens, so nothing aliases.
    """
    width = out.shape[1]
    for y in range(len(out)):
        centre, spread = (edges[y] + edges[y + 1] - 1) / 2, max(edges[y + 1] - edges[y], 1.0)
        scratch[:] = 0
        total = 0.0
        for row in range(ceil(centre - 2 * spread), floor(centre + 2 * spread) + 1):
            weight = float32(_catmull_rom((row - centre) / spread))
            if weight != 0:
                total += float(weight)
                source = plane[min(max(row, 0), len(plane) - 1), left:]
                for x in range(width):
                    scratch[x] += weight * float32(source[x])
        target, scale = out[y], float32(1 / total)
        for x in range(width):
            target[x] = int32(min(max(scratch[x] * scale + float32(0.5), float32(0)), float32(255)))
