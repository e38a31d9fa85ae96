"""Enlarging a map along a picture's edges: He and Sun's fast guided filter, in colour.

Around each cell the map is fitted as a linear function of the three channels. The fits are smooth,
so they can be interpolated and applied to the pixels of a far larger picture.
"""

from math import ceil

from numpy import float32, int32, uint8, uint64

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.grids import pool
from streamsal.kernels.loads import load, load_checking, store, store_first
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import LANES, converted, counting, filled, picked, shuffler, where

MOMENTS = 13
DARK, BRIGHT = 1, 2
"""Flags for a fit that gives 0, or 255, for every colour."""
_STRIP, _HALF = 4 * LANES, LANES // 2
_doubled = shuffler(lane // 2 for lane in range(LANES))

Four = tuple[Vector, Vector, Vector, Vector]


@inline
def _colour(guide: Bytes, channel: int, y: int, x: int) -> Vector:
    return converted(load(guide, (channel, y, x), LANES), float32)


@inline
def _sum_columns(guide: Bytes, saliency: Floats, ceiling: float, y: int, sums: Floats) -> None:
    """Three rows' sums of the channels, the map and their products. Column x goes to `sums[:, x + 1]`."""
    height, width = saliency.shape
    for x in range(0, width, LANES):
        b = g = r = m = bb = bg = br = bm = gg = gr = gm = rr = rm = filled(float32(0), LANES)
        for row in (max(y - 1, 0), y, min(y + 1, height - 1)):
            blue, green, red = _colour(guide, 0, row, x), _colour(guide, 1, row, x), _colour(guide, 2, row, x)
            level = min(load(saliency, (row, x), LANES), ceiling)
            b, g, r, m = b + blue, g + green, r + red, m + level
            bb, bg, br, bm = bb + blue * blue, bg + blue * green, br + blue * red, bm + blue * level
            gg, gr, gm = gg + green * green, gr + green * red, gm + green * level
            rr, rm = rr + red * red, rm + red * level
        moments = b, g, r, m, bb, bg, br, bm, gg, gr, gm, rr, rm
        for index in range(MOMENTS):
            store(sums, (index, x + 1), moments[index])
    for index in range(MOMENTS):
        sums[index, 0], sums[index, width + 1] = sums[index, 1], sums[index, width]


@inline
def _mean(sums: Floats, index: int, x: int) -> Vector:
    left, right = load(sums, (index, x), LANES), load(sums, (index, x + 2), LANES)
    return (left + load(sums, (index, x + 1), LANES) + right) * (1 / 9)


@inline
def _solved(sums: Floats, x: int, ridge: float) -> Four:
    """Three slopes and an offset, by Gaussian elimination of the covariances."""
    b, g, r, m = _mean(sums, 0, x), _mean(sums, 1, x), _mean(sums, 2, x), _mean(sums, 3, x)
    bb, bg = _mean(sums, 4, x) - b * b + ridge, _mean(sums, 5, x) - b * g
    br, bm = _mean(sums, 6, x) - b * r, _mean(sums, 7, x) - b * m
    gg, gr = _mean(sums, 8, x) - g * g + ridge, _mean(sums, 9, x) - g * r
    gm, rr = _mean(sums, 10, x) - g * m, _mean(sums, 11, x) - r * r + ridge
    rm = _mean(sums, 12, x) - r * m
    g_by_b, r_by_b = bg / bb, br / bb
    gg, gr, gm = gg - g_by_b * bg, gr - g_by_b * br, gm - g_by_b * bm
    r_by_g = gr / gg
    red = (rm - r_by_b * bm - r_by_g * gm) / (rr - r_by_b * br - r_by_g * gr)
    green = gm / gg - r_by_g * red
    blue = bm / bb - g_by_b * green - r_by_b * red
    return blue, green, red, m - blue * b - green * g - red * r


@kernel
def fit(
    guide: Bytes,
    saliency: Floats,
    ramp: tuple[float, float, float],
    softness: float,
    sums: Floats,
    rough: Floats,
    fits: Floats,
) -> None:
    """Fit a grid's `saliency` to its BGR `guide`, as `fits` (4, H, W) that give levels from 0 to 255.

    `ramp` holds the values that become 0 and 255, and the one at which the map is cut off before that.
    `sums` is (MOMENTS, W + 2), and `rough` is like `fits`.
    """
    low, high, ceiling = ramp
    scale = 255 / (high - low)
    for y in range(len(saliency)):
        _sum_columns(guide, saliency, ceiling, y, sums)
        for x in range(0, saliency.shape[1], LANES):
            blue, green, red, offset = _solved(sums, x, softness)
            store(rough, (0, y, x), blue * scale)
            store(rough, (1, y, x), green * scale)
            store(rough, (2, y, x), red * scale)
            store(rough, (3, y, x), (offset - low) * scale + 0.5)
    for part in range(4):
        pool(rough[part], fits[part])


@inline
def _convert_row(fits: Floats, y: int, matrix: Floats, row: Floats, flags: Bytes) -> None:
    """Flag a row of fits, and restate it for planes that `matrix` takes to BGR."""
    for x in range(0, fits.shape[2], LANES):
        blue, green = load(fits, (0, y, x), LANES), load(fits, (1, y, x), LANES)
        red, offset = load(fits, (2, y, x), LANES), load(fits, (3, y, x), LANES)
        highest = offset + (max(blue, 0) + max(green, 0) + max(red, 0)) * 255
        lowest = offset + (min(blue, 0) + min(green, 0) + min(red, 0)) * 255
        store(flags, x, where(highest < 1, DARK, where(lowest >= 255, BRIGHT, counting(LANES) * 0)))
        for part in range(4):
            slopes = blue * matrix[0, part] + green * matrix[1, part] + red * matrix[2, part]
            store(row, (part, x), slopes + offset * matrix[3, part])


@inline
def _widen(row: Floats, first: int, end: int, step: float, last: int, out: Floats) -> None:
    """Interpolate a `row` of fits under the pixels from `first` to `end`, which lie `step` cells apart."""
    for x in range(first, end, LANES):
        place = (x + 0.5) * step - 0.5
        cell = int(place)
        places = min(max(converted(counting(LANES), float32) * step + place, 0), last) - cell
        lefts = min(converted(places, int32), LANES - 1)
        shares = places - converted(lefts, float32)
        for part in range(4):
            left, right = (
                picked(load(row, (part, cell), LANES), lefts),
                picked(load(row, (part, cell + 1), LANES), lefts),
            )
            store(out, (x // LANES, part, 0), left + (right - left) * shares)


@inline
def _four(widened: Floats, x: int) -> Four:
    at = x * 4
    return (
        load(widened, at, LANES),
        load(widened, at + LANES, LANES),
        load(widened, at + 2 * LANES, LANES),
        load(widened, at + 3 * LANES, LANES),
    )


@inline
def _pixels(plane: Bytes, halved: bool, y: int, x: int, short: bool) -> Vector:
    if halved:
        halves = load_checking(plane, (y >> 1, x >> 1), _HALF, short)
        return converted(_doubled(halves, halves), float32)
    return converted(load_checking(plane, (y, x), LANES, short), float32)


@inline
def _apply_to_column(
    upper: Four,
    lower: Four,
    shares: tuple[float, float],
    planes: tuple[Bytes, Bytes, Bytes],
    halved: bool,
    band: range,
    x: int,
    count: int,
    out: Bytes,
) -> None:
    """Fill `count` columns from `x`. `shares` are the `lower` fit's in the first row, and its step."""
    (a, b, c, d), (e, f, g, h) = upper, lower
    e, f, g, h = e - a, f - b, g - c, h - d
    share, short = float32(shares[0]), count < LANES
    for y in band:
        one = _pixels(planes[0], False, y, x, short)
        two, three = _pixels(planes[1], halved, y, x, short), _pixels(planes[2], halved, y, x, short)
        level = (a * one + d + b * two + c * three) + (e * one + h + f * two + g * three) * share
        store_first(out, (y, x), min(max(converted(level, int32), 0), 255), count)
        share += float32(shares[1])


@kernel
def apply_fits(
    fits: Floats,
    matrix: Floats,
    planes: tuple[Bytes, Bytes, Bytes],
    halved: bool,
    box: tuple[int, int, int, int],
    rows: Floats,
    widened: Floats,
    flags: Bytes,
    out: Bytes,
) -> None:
    """Evaluate `fits` (4, h, w) on a picture's pixels, over the `box` (x, y, W, H) of a zeroed `out`.

    Of a row's cells, no more than W are used. If `halved`, the last two planes have half the size. Scratch
    for two rows of cells is `rows` (2, 4, w + LANES) of zeros, and `widened` (2, W / LANES, 4, LANES).
    `flags` (3, W + LANES) holds theirs, and whether each strip of the upper one is widened already.
    """
    left, top, width, height = box
    last_row, last = fits.shape[1] - 1, min(fits.shape[2], width) - 1
    across, down = (last + 1) / width, (last_row + 1) / height
    _convert_row(fits, 0, matrix, rows[1], flags[1])
    for cell_row in range(-1, last_row + 1):
        upper, lower = cell_row & 1, ~cell_row & 1
        _convert_row(fits, min(cell_row + 1, last_row), matrix, rows[lower], flags[lower])
        first_y = max(ceil((cell_row + 0.5) / down - 0.5), 0)
        band = range(top + first_y, top + min(ceil((cell_row + 1.5) / down - 0.5), height))
        for strip in range(0, width, _STRIP):
            start, end, kind = (strip + 0.5) * across - 0.5, min(strip + _STRIP, width), DARK | BRIGHT
            for cell in range(max(int(start), 0), min(int(start + _STRIP * across) + 1, last) + 1):
                kind &= flags[0, uint64(cell)] & flags[1, uint64(cell)]
            ready, flags[2, strip] = cell_row >= 0 and flags[2, strip] == 1, kind == 0
            if kind == BRIGHT:
                for y in band:
                    store_first(out, (y, left + strip), filled(uint8(255), _STRIP), width - strip)
            if kind:
                continue
            if not ready:
                _widen(rows[upper], strip, end, across, last, widened[upper])
            _widen(rows[lower], strip, end, across, last, widened[lower])
            shares = (first_y + 0.5) * down - 0.5 - cell_row, down
            for x in range(strip, end, LANES):
                above, below = _four(widened[upper], x), _four(widened[lower], x)
                # With a constant count, the inner loop needs no checks.
                if x + LANES <= width:
                    _apply_to_column(above, below, shares, planes, halved, band, left + x, LANES, out)
                else:
                    _apply_to_column(above, below, shares, planes, halved, band, left + x, width - x, out)
