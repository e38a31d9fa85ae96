"""Optical flow by dense inverse search: Kroeger, Timofte, Dai and Van Gool, ECCV 2016.

Overlapping patches are matched from the coarsest level of a pyramid to the finest. A patch starts from
the best of its neighbours' shifts, and is refined by Gauss-Newton steps. Pixels then average their patches.
"""

from numpy import float32

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import load, store
from streamsal.kernels.maths import distance
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import LANES, RUN, every, filled, total

LEVELS = 3
PATCH, STRIDE = LANES, 4
MARGIN = 8
"""Around each level of a pyramid, where its edge is repeated."""
_DAMPING = 250.0
"""A patch whose squared gradients sum to this takes half steps, so that noise hardly moves a blank one."""
_STEPS = 2
_SAME, _SETTLED = 0.2, 0.03
"""In pixels: a neighbour's shift that is not worth trying, and a step that is the last."""


@kernel
def build_pyramid(grey: Bytes, pyramid: Floats) -> None:
    """Fill `pyramid` (LEVELS, H + 2 × MARGIN, W + 2 × MARGIN). W is a multiple of `LANES`."""
    for level in range(LEVELS):
        image, height, width = pyramid[level], grey.shape[0] >> level, grey.shape[1] >> level
        for y in range(MARGIN, MARGIN + height):
            for x in range(0, width, LANES):
                if level:
                    corner = 2 * y - MARGIN, 2 * x + MARGIN
                    sums = load(pyramid[level - 1], corner, RUN) + load(pyramid[level - 1, 1:], corner, RUN)
                    store(image, (y, MARGIN + x), (every(sums, 2, 0) + every(sums, 2, 1)) * 0.25)
                else:
                    store(image, (y, MARGIN + x), load(grey, (y - MARGIN, x), LANES))
            store(image, (y, 0), filled(image[y, MARGIN], MARGIN))
            store(image, (y, MARGIN + width), filled(image[y, MARGIN + width - 1], MARGIN))
        for y in range(MARGIN):
            for x in range(0, width + 2 * MARGIN, LANES):
                store(image, (y, x), load(image, (MARGIN, x), LANES))
                store(image, (MARGIN + height + y, x), load(image, (MARGIN + height - 1, x), LANES))


@inline
def _corner(index: int, side: int) -> int:
    """Of a patch, along one axis of a level with its margin."""
    return MARGIN + min(index * STRIDE, side - PATCH)


@inline
def _patches_along(side: int) -> int:
    return (side - PATCH + STRIDE - 1) // STRIDE + 1


@inline
def _window(image: Floats, size: tuple[int, int], x: float32, y: float32) -> tuple[int, float32, float32]:
    """The flat offset of a patch at any place, and how far across and down from there it lies."""
    x = min(max(x, float32(0)), float32(size[1] + 2 * MARGIN - PATCH - 2))
    y = min(max(y, float32(0)), float32(size[0] + 2 * MARGIN - PATCH - 2))
    return int(y) * image.shape[1] + int(x), x - float32(int(x)), y - float32(int(y))


@inline
def _row_between(image: Floats, offset: int, share: float32) -> Vector:
    left = load(image, offset, PATCH)
    return left + (load(image, offset + 1, PATCH) - left) * share


@inline
def _take_patch(image: Floats, x: int, y: int, patch: Floats) -> tuple[float32, float32, float32]:
    """Fill `patch` with its values and its gradients less their means. Returns the inverse of its Hessian."""
    sum_x = sum_y = xx = xy = yy = filled(float32(0), PATCH)
    for row in range(PATCH):
        dx = (load(image, (y + row, x + 1), PATCH) - load(image, (y + row, x - 1), PATCH)) * 0.5
        dy = (load(image, (y + row + 1, x), PATCH) - load(image, (y + row - 1, x), PATCH)) * 0.5
        store(patch, (0, row, 0), load(image, (y + row, x), PATCH))
        store(patch, (1, row, 0), dx)
        store(patch, (2, row, 0), dy)
        sum_x, sum_y, xx, xy, yy = sum_x + dx, sum_y + dy, xx + dx * dx, xy + dx * dy, yy + dy * dy
    area, damping = float32(PATCH * PATCH), float32(_DAMPING)
    mean_x, mean_y = total(sum_x) / area, total(sum_y) / area
    for row in range(PATCH):
        store(patch, (1, row, 0), load(patch, (1, row, 0), PATCH) - mean_x)
        store(patch, (2, row, 0), load(patch, (2, row, 0), PATCH) - mean_y)
    a, b = total(xx) - area * mean_x * mean_x + damping, total(xy) - area * mean_x * mean_y
    c = total(yy) - area * mean_y * mean_y + damping
    scale = float32(1) / (a * c - b * b)
    return c * scale, -b * scale, a * scale


@inline
def _misfit(
    earlier: Floats, size: tuple[int, int], x: float32, y: float32, patch: Floats
) -> tuple[float32, float32, float32]:
    """The squared difference from a patch at that place, brightness aside, and its slopes across and down."""
    offset, across, down = _window(earlier, size, x, y)
    sums = squares = slope_x = slope_y = filled(float32(0), PATCH)
    upper = _row_between(earlier, offset, across)
    for row in range(PATCH):
        lower = _row_between(earlier, offset + (row + 1) * earlier.shape[1], across)
        miss = upper + (lower - upper) * down - load(patch, (0, row, 0), PATCH)
        sums, squares, upper = sums + miss, squares + miss * miss, lower
        slope_x += miss * load(patch, (1, row, 0), PATCH)
        slope_y += miss * load(patch, (2, row, 0), PATCH)
    return total(squares) - total(sums) ** 2 / float32(PATCH * PATCH), total(slope_x), total(slope_y)


@inline
def _match(
    now: Floats, earlier: Floats, size: tuple[int, int], way: int, shifts: Floats, patch: Floats
) -> None:
    """Improve the `shifts` (rows, columns, 2) of one level's patches, going forward (1) or backward (−1)."""
    rows, columns = _patches_along(size[0]), _patches_along(size[1])
    for row in range(rows) if way > 0 else range(rows - 1, -1, -1):
        for column in range(columns) if way > 0 else range(columns - 1, -1, -1):
            left, top = _corner(column, size[1]), _corner(row, size[0])
            xx, xy, yy = _take_patch(now, left, top, patch)
            u, v = shifts[row, column, 0], shifts[row, column, 1]
            lowest = slope_x = slope_y = float32(1e30)
            # The patch's own shift is tried, then two neighbours', then steps from the best.
            for attempt in range(3 + _STEPS):
                if attempt < 3:
                    other_row = min(max(row - way * (attempt == 1), 0), rows - 1)
                    other_column = min(max(column - way * (attempt == 2), 0), columns - 1)
                    new_u, new_v = shifts[other_row, other_column, 0], shifts[other_row, other_column, 1]
                    if attempt and abs(new_u - u) + abs(new_v - v) < _SAME:
                        continue
                else:
                    new_u, new_v = u - xx * slope_x - xy * slope_y, v - xy * slope_x - yy * slope_y
                    if abs(new_u - u) + abs(new_v - v) < _SETTLED:
                        u, v = new_u, new_v
                        break
                misfit, new_x, new_y = _misfit(
                    earlier, size, float32(left) + new_u, float32(top) + new_v, patch
                )
                if misfit < lowest:
                    lowest, slope_x, slope_y, u, v = misfit, new_x, new_y, new_u, new_v
                elif attempt >= 3:
                    break
            shifts[row, column, 0], shifts[row, column, 1] = u, v


@inline
def _hand_down(coarse: Floats, size: tuple[int, int], fine: Floats) -> None:
    """Start the patches of a level of that size from those of the level above."""
    last_row, last_column = _patches_along(size[0] // 2) - 1, _patches_along(size[1] // 2) - 1
    for row in range(_patches_along(size[0])):
        above, below = min(max(row - 1, 0) // 2, last_row), min(row // 2, last_row)
        for column in range(_patches_along(size[1])):
            left, right = min(max(column - 1, 0) // 2, last_column), min(column // 2, last_column)
            upper = load(coarse, (above, left, 0), 2) + load(coarse, (above, right, 0), 2)
            lower = load(coarse, (below, left, 0), 2) + load(coarse, (below, right, 0), 2)
            store(fine, (row, column, 0), (upper + lower) * 0.5)


@kernel
def search(now: Floats, earlier: Floats, passes: tuple[int, int, int], shifts: Floats, patch: Floats) -> None:
    """Find where each patch of the pyramid `now` was, with so many `passes` over each level, finest first.

    `shifts` is (LEVELS, H / STRIDE, W / STRIDE, 2), and `patch` (3, PATCH, PATCH).
    """
    shifts[LEVELS - 1] = 0
    for level in range(LEVELS - 1, -1, -1):
        size = now.shape[1] - 2 * MARGIN >> level, now.shape[2] - 2 * MARGIN >> level
        if level < LEVELS - 1:
            _hand_down(shifts[level + 1], size, shifts[level])
        for index in range(passes[level]):
            _match(now[level], earlier[level], size, -1 if index % 2 else 1, shifts[level], patch)


@kernel
def densify(now: Floats, earlier: Floats, shifts: Floats, weights: Floats, flow: Floats) -> None:
    """Fill `flow` (2, H, W) from the finest level. A patch counts for less at a pixel that it fits badly."""
    size = height, width = weights.shape
    flow[:], weights[:] = 0, 0
    for row in range(_patches_along(height)):
        # Alternate patches do not overlap, so no sum waits for the one before.
        for parity in range(2):
            for column in range(parity, _patches_along(width), 2):
                left, top = _corner(column, width), _corner(row, height)
                u, v = shifts[row, column, 0], shifts[row, column, 1]
                offset, across, down = _window(earlier, size, float32(left) + u, float32(top) + v)
                upper = _row_between(earlier, offset, across)
                for y in range(PATCH):
                    lower = _row_between(earlier, offset + (y + 1) * earlier.shape[1], across)
                    miss = distance(upper + (lower - upper) * down, load(now, (top + y, left), PATCH))
                    weight, cell = 1 / max(miss, 1), (top + y - MARGIN) * width + left - MARGIN
                    store(weights, cell, load(weights, cell, PATCH) + weight)
                    store(flow, (0, 0, cell), load(flow, (0, 0, cell), PATCH) + weight * u)
                    store(flow, (1, 0, cell), load(flow, (1, 0, cell), PATCH) + weight * v)
                    upper = lower
    for cell in range(0, weights.size, RUN):
        for axis in range(2):
            store(flow, (axis, 0, cell), load(flow, (axis, 0, cell), RUN) / load(weights, cell, RUN))
