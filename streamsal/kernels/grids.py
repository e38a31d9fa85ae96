"""Moving values about on a grid: transposing, pooling and pulling along a flow."""

from numpy import float32, int32

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import gather, load, store
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import LANES, converted, counting, every, shuffler

_low_halves, _high_halves = shuffler([0, 4, 1, 5]), shuffler([2, 6, 3, 7])
_lefts, _rights = shuffler(range(LANES - 1, 2 * LANES - 1)), shuffler(range(1, LANES + 1))
_first_everywhere, _last_everywhere = shuffler([0] * LANES), shuffler([LANES - 1] * LANES)


@kernel
def transpose(values: Floats, out: Floats) -> None:
    """Write `values` (H, W) to `out` as (W, H), whatever shape `out` claims."""
    height, width = values.shape
    for y in range(0, height, 4):
        for x in range(0, width, 4):
            a, b = load(values, (y, x), 4), load(values, (y + 1, x), 4)
            c, d = load(values, (y + 2, x), 4), load(values, (y + 3, x), 4)
            a, b, c, d = _low_halves(a, c), _low_halves(b, d), _high_halves(a, c), _high_halves(b, d)
            corner = x * height + y
            store(out, corner, _low_halves(a, b))
            store(out, corner + height, _high_halves(a, b))
            store(out, corner + 2 * height, _low_halves(c, d))
            store(out, corner + 3 * height, _high_halves(c, d))


@inline
def _column_sums(values: Floats, y: int, x: int) -> Vector:
    above, below = max(y - 1, 0), min(y + 1, len(values) - 1)
    return load(values, (above, x), LANES) + load(values, (y, x), LANES) + load(values, (below, x), LANES)


@kernel
def pool(values: Floats, out: Floats) -> None:
    """The mean of each cell and its eight neighbours, with the edges repeated."""
    height, width = values.shape
    for y in range(height):
        here = _column_sums(values, y, 0)
        before = _first_everywhere(here, here)
        for x in range(0, width, LANES):
            after = _column_sums(values, y, x + LANES) if x + LANES < width else _last_everywhere(here, here)
            store(out, (y, x), (_lefts(before, here) + here + _rights(here, after)) * (1 / 9))
            before, here = here, after


@inline
def _between_columns(values: Floats | Bytes, corners: Vector, share: Vector) -> Vector:
    pairs = converted(gather(values, corners, 2), float32)
    left = every(pairs, 2, 0)
    return left + (every(pairs, 2, 1) - left) * share


@kernel
def pull(values: Floats | Bytes, shifts: Floats, out: Floats) -> None:
    """Give each cell the value that lies `shifts` (2, H, W) across and down from it, or at the edge."""
    height, width = values.shape
    for y in range(height):
        for x in range(0, width, LANES):
            columns = converted(counting(LANES) + x, float32)
            across = min(max(load(shifts, (0, y, x), LANES) + columns, 0), width - 1)
            down = min(max(load(shifts, (1, y, x), LANES) + y, 0), height - 1)
            left, top = min(converted(across, int32), width - 2), min(converted(down, int32), height - 2)
            corners, share = top * width + left, across - converted(left, float32)
            upper = _between_columns(values, corners, share)
            lower = _between_columns(values, corners + width, share)
            store(out, (y, x), upper + (lower - upper) * (down - converted(top, float32)))
