"""Enlarging a map along a picture's edges: He and Sun's fast guided filter, in colour.

Around each cell the map is fitted as a linear function of the three channels. The fits are smooth,
so they can be interpolated and applied to the pixels of a far larger picture.
"""

from math import ceil, floor

from numpy import float32, int32

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.compiling import inline, kernel

MOMENTS = 13
TILE = 384
RUN = 8
PITCH = TILE + 2 * RUN
"""The length of a row of scratch: a tile, and room for a last run."""


@inline
def _product_means(first: Floats, second: Floats, y: int, column_sums: Floats, out: Floats) -> None:
    """One row of the 3 × 3 means of `first * second`, with the edges repeated."""
    height, width = first.shape
    above, below = max(y - 1, 0), min(y + 1, height - 1)
    a0, a1, a2, b0, b1, b2 = first[above], first[y], first[below], second[above], second[y], second[below]
    middle, right = column_sums[1:], column_sums[2:]
    for x in range(width):
        middle[x] = a0[x] * b0[x] + a1[x] * b1[x] + a2[x] * b2[x]
    column_sums[0], middle[width] = middle[0], middle[width - 1]
    for x in range(width):
        out[x] = (column_sums[x] + middle[x] + right[x]) * float32(1 / 9)


@kernel
def local_moments(planes: Floats, scratch: Floats, moments: Floats) -> None:
    """The 3 × 3 means of the products of `planes` (5, H, W): ones, three channels and the map."""
    for y in range(planes.shape[1]):
        index = 0
        for first in range(4):
            for second in range(max(first, 1), 5):
                _product_means(planes[first], planes[second], y, scratch, moments[index, y])
                index += 1


@kernel
def solve_fits(moments: Floats, softness: float, fits: Floats) -> None:
    """Turn `moments` (13, N) into three slopes and an offset (4, N) by ridge regression."""
    ridge = float32(softness)
    for part in range(4):  # One output to a loop keeps the overlap checks few enough to vectorise.
        out = fits[part]
        for cell in range(len(out)):
            b, g, r, m = moments[0, cell], moments[1, cell], moments[2, cell], moments[3, cell]
            bb, bg = moments[4, cell] - b * b + ridge, moments[5, cell] - b * g
            br, bm = moments[6, cell] - b * r, moments[7, cell] - b * m
            gg, gr = moments[8, cell] - g * g + ridge, moments[9, cell] - g * r
            gm, rr = moments[10, cell] - g * m, moments[11, cell] - r * r + ridge
            rm = moments[12, cell] - r * m
            # Gaussian elimination of the symmetric system.
            g_by_b, r_by_b = bg / bb, br / bb
            gg, gr, gm = gg - g_by_b * bg, gr - g_by_b * br, gm - g_by_b * bm
            r_by_g = gr / gg
            red = (rm - r_by_b * bm - r_by_g * gm) / (rr - r_by_b * br - r_by_g * gr)
            green = gm / gg - r_by_g * red
            blue = bm / bb - g_by_b * green - r_by_b * red
            offset = m - blue * b - green * g - red * r
            out[cell] = blue if part == 0 else green if part == 1 else red if part == 2 else offset


@inline
def _is_dark(cells: Floats) -> bool:
    """Whether these fits give less than one level for every possible colour."""
    for cell in range(len(cells)):
        highest = cells[cell, 3]
        for channel in range(3):
            highest += max(cells[cell, channel], float32(0)) * float32(255)
        if highest >= 1:
            return False
    return True


@inline
def _widen(cells: Floats, start: float, step: float, width: int, out: Floats) -> None:
    """Interpolate one row of fits (W, 4) into `out` (4, width), with pixel x at `start + x * step`."""
    x = 0
    while x < width:
        place = start + x * step
        cell = floor(place)
        count = min(max(ceil((cell + 1 - place) / step), 1), width - x)
        left, right = cells[min(max(cell, 0), len(cells) - 1)], cells[min(cell + 1, len(cells) - 1)]
        a, b, c, d = left[0], left[1], left[2], left[3]
        rise_a, rise_b, rise_c, rise_d = right[0] - a, right[1] - b, right[2] - c, right[3] - d
        run, first, stride = out.reshape(out.size)[x:], float32(place - cell), float32(step)
        # Whole vectors are written. The next cell's run overwrites the excess.
        for offset in range((count + RUN - 1) & -RUN):
            share = first + stride * float32(int32(offset))
            run[offset] = a + share * rise_a
            run[offset + PITCH] = b + share * rise_b
            run[offset + 2 * PITCH] = c + share * rise_c
            run[offset + 3 * PITCH] = d + share * rise_d
        x += count


@inline
def _doubled(row: Bytes, out: Bytes) -> None:
    for x in range(len(out) // 2):
        out[2 * x] = row[x]
        out[2 * x + 1] = row[x]


@inline
def _evaluate(
    upper: Floats, lower: Floats, share: float32, pixels: tuple[Bytes, Bytes, Bytes], out: Bytes
) -> None:
    first, second, third = pixels
    for x in range(len(out)):
        a, b, c = float32(first[x]), float32(second[x]), float32(third[x])
        high = upper[0, x] * a + upper[1, x] * b + upper[2, x] * c + upper[3, x]
        low = lower[0, x] * a + lower[1, x] * b + lower[2, x] * c + lower[3, x]
        out[x] = int32(min(max(high + share * (low - high), float32(0)), float32(255)))


@kernel
def apply_fits(
    fits: Floats,
    planes: tuple[Bytes, Bytes, Bytes],
    halved: bool,
    box: tuple[int, int, int, int],
    scratch: tuple[Floats, Bytes],
    out: Bytes,
) -> None:
    """Evaluate `fits` (h, w, 4) on a picture's pixels, over the `box` (x, y, W, H) of a zeroed `out`.

    If `halved`, the last two planes have half the size. `scratch` is (2, 4, PITCH) and (2, TILE).
    The work goes tile by tile, so that it stays in the first-level cache and dark tiles are skipped.
    """
    left, top, width, height = box
    rows, chroma = scratch
    across, down, last = fits.shape[1] / width, len(fits) / height, len(fits) - 1
    for x in range(0, width, TILE):
        count, start = min(TILE, width - x), (x + 0.5) * across - 0.5
        first_cell, end_cell = max(floor(start), 0), floor(start + count * across) + 2
        widened = -2
        for cell_row in range(-1, last + 1):
            first_y = max(ceil((cell_row + 0.5) / down - 0.5), 0)
            end_y = min(ceil((cell_row + 1.5) / down - 0.5), height)
            above, below = fits[max(cell_row, 0)], fits[min(cell_row + 1, last)]
            if _is_dark(above[first_cell:end_cell]) and _is_dark(below[first_cell:end_cell]):
                continue
            upper, lower = rows[cell_row & 1], rows[~cell_row & 1]
            if widened != cell_row:
                _widen(above, start, across, count, upper)
            _widen(below, start, across, count, lower)
            widened = cell_row + 1
            for y in range(first_y, end_y):
                row, column = top + y, left + x
                if halved:
                    second, third = chroma[0, : count + count % 2], chroma[1, : count + count % 2]
                    if y == first_y or y % 2 == 0:
                        _doubled(planes[1][row // 2, column // 2 :], second)
                        _doubled(planes[2][row // 2, column // 2 :], third)
                else:
                    second, third = planes[1][row, column:], planes[2][row, column:]
                share, pixels = (
                    float32((y + 0.5) * down - 0.5 - cell_row),
                    (planes[0][row, column:], second, third),
                )
                _evaluate(upper, lower, share, pixels, out[row, column : column + count])
