"""Filters whose reach follows the picture: barrier distance and edge-aware smoothing.

Both sweep down and up the columns, which vectorises. Callers transpose to sweep along the rows.
"""

from numpy import float32, uint8

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.compiling import inline, kernel


@inline
def _relax(values: Bytes, source_low: Bytes, source_high: Bytes, low: Bytes, high: Bytes) -> None:
    """Let each cell take over its neighbour's path if that has the lower barrier."""
    for x in range(len(values)):
        new_low, new_high = min(source_low[x], values[x]), max(source_high[x], values[x])
        better = uint8(0xFF * (uint8(new_high - new_low) < uint8(high[x] - low[x])))
        low[x] = uint8(low[x] ^ (low[x] ^ new_low) & better)
        high[x] = uint8(high[x] ^ (high[x] ^ new_high) & better)


@kernel
def sweep_barriers(values: Bytes, low: Bytes, high: Bytes) -> None:
    """Improve each cell's path to a seed, known by the least and greatest of `values` along it."""
    for y in range(1, len(values)):
        _relax(values[y], low[y - 1], high[y - 1], low[y], high[y])
    for y in range(len(values) - 2, -1, -1):
        _relax(values[y], low[y + 1], high[y + 1], low[y], high[y])


@inline
def _pull(row: Floats, neighbour: Floats, links: Floats) -> None:
    for x in range(len(row)):
        row[x] += links[x] * (neighbour[x] - row[x])


@kernel
def sweep_smooth(values: Floats, links: Floats) -> None:
    """Gastal and Oliveira's recursive filter. `links[y]`, from 0 to 1, joins rows y and y + 1."""
    for y in range(1, len(values)):
        _pull(values[y], values[y - 1], links[y - 1])
    for y in range(len(values) - 2, -1, -1):
        _pull(values[y], values[y + 1], links[y])


@kernel
def link_strengths(lab: Bytes, offset: int, scales: tuple[float, float, float], links: Floats) -> None:
    """How firmly each cell of `lab` (3, N) is joined to the one `offset` further on.

    `scales` are the strength between equal colours, and the differences in lightness and in chroma
    that halve it.
    """
    full, lightness, chroma = float32(scales[0]), float32(scales[1] ** -2), float32(scales[2] ** -2)
    far_l, far_a, far_b = lab[0, offset:], lab[1, offset:], lab[2, offset:]
    for cell in range(len(far_l)):
        dl = float32(lab[0, cell]) - float32(far_l[cell])
        da, db = float32(lab[1, cell]) - float32(far_a[cell]), float32(lab[2, cell]) - float32(far_b[cell])
        links[cell] = full / (float32(1) + lightness * dl * dl + chroma * (da * da + db * db))
