"""Resampling at arbitrary positions, for sub-pixel crops and for warps.

A pixel of the result is a weighted sum of its taps: source pixels in a line, from its start on.
"""

from math import ceil

from numpy import float32, int32, uint64

from streamsal.kernels.arrays import Bytes, Doubles, Floats, Integers
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import gather, load, load_padded, store, store_first
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import LANES, converted, every, filled

TAPS = 4
"""Taps come in groups of this many."""
STRIP = LANES * TAPS
_NEGLIGIBLE = 1e-4

type Taps = tuple[Integers, Floats, Integers]


@inline
def _catmull_rom(distance: float) -> float:
    distance = abs(distance)
    if distance < 1:
        return (1.5 * distance - 2.5) * distance**2 + 1
    return ((-0.5 * distance + 2.5) * distance - 4) * distance + 2 if distance < 2 else 0.0


@kernel
def weigh_taps(edges: Doubles, starts: Integers, weights: Floats, groups: Integers) -> None:
    """`starts` (N) and `weights` (groups, N, TAPS) of the pixels between `edges`. Spares repeat the last.

    Where the source is squeezed the filter widens, so nothing aliases. `groups` gets the number that each
    vector of pixels needs.
    """
    groups[:] = 1
    for pixel in range(len(starts)):
        first, second = edges[min(pixel, len(edges) - 2)], edges[min(pixel + 1, len(edges) - 1)]
        centre, spread, total = (first + second - 1) / 2, max(second - first, 1.0), 0.0
        starts[pixel] = ceil(centre - 2 * spread + 1e-6)
        groups[pixel // LANES] = min(max(groups[pixel // LANES], ceil(spread)), len(weights))
        for tap in range(len(weights) * TAPS):
            total += _catmull_rom((starts[pixel] + tap - centre) / spread)
        for tap in range(len(weights) * TAPS):
            weights[tap // TAPS, pixel, tap % TAPS] = (
                _catmull_rom((starts[pixel] + tap - centre) / spread) / total
            )


@inline
def _store_levels(out: Bytes, x: int, sums: Vector) -> None:
    store_first(out, x, min(max(converted(sums + 0.5, int32), 0), 255), len(out) - x)


@inline
def _shift_line(line: Floats, weights: Floats, out: Bytes) -> None:
    for x in range(0, len(out), STRIP):
        sums = filled(float32(0), STRIP)
        for tap in range(TAPS):
            sums += load(line, x + tap, STRIP) * weights[0, 0, tap]
        _store_levels(out, x, sums)


@inline
def _resample_line(
    line: Floats, origin: int, starts: Integers, weights: Floats, groups: Integers, out: Bytes
) -> None:
    for x in range(0, len(out), LANES):
        products, offsets = filled(float32(0), STRIP), load(starts, x, LANES) - origin
        for group in range(groups[x // LANES]):
            products += gather(line[uint64(group * TAPS) :], offsets, TAPS) * load(
                weights, (group, x, 0), STRIP
            )
        pairs = every(products, 2, 0) + every(products, 2, 1)
        _store_levels(out, x, every(pairs, 2, 0) + every(pairs, 2, 1))


@kernel
def resample(
    plane: Bytes,
    width: int,
    span: tuple[int, int],
    across: Taps,
    down: Taps,
    shifted: bool,
    line: Floats,
    out: Bytes,
) -> None:
    """Fill `out` by the taps of `weigh_taps`. Those outside the plane's `width` and height repeat its edge.

    `across` has whole vectors of pixels. `span` holds their first tap and the one after their last.
    `line` has room for those, and a `STRIP` more. If columns are only `shifted`, all have the same weights.
    """
    (starts, weights, groups), (row_starts, row_weights, _) = across, down
    origin, end = span
    left, right = max(origin, 0), min(end, width)
    for y in range(len(out)):
        first, last = 0, len(row_weights) * TAPS - 1
        while abs(row_weights[first >> 2, y, first & 3]) < _NEGLIGIBLE:
            first += 1
        while abs(row_weights[last >> 2, y, last & 3]) < _NEGLIGIBLE:
            last -= 1
        for x in range(left, right, STRIP):
            sums = filled(float32(0), STRIP)
            for tap in range(first, last + 1):
                row = min(max(row_starts[y] + tap, 0), len(plane) - 1)
                sums += (
                    converted(load_padded(plane, (row, x), STRIP), float32)
                    * row_weights[tap >> 2, y, tap & 3]
                )
            store(line, x - origin, sums)
        for x in range(origin, left):
            line[x - origin] = line[left - origin]
        for x in range(right, end):
            line[x - origin] = line[right - 1 - origin]
        if shifted:
            _shift_line(line, weights, out[y])
        else:
            _resample_line(line, origin, starts, weights, groups, out[y])
