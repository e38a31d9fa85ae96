"""Enlarging a map along a picture's edges: He and Sun's fast guided filter, in colour.

Around each cell the map is fitted as a linear function of the three channels. The fits are smooth,
so they can be interpolated and applied to the pixels of a far larger picture.
"""

from numpy import float32, int32, uint32

from streamsal.arrays import Bytes, Floats
from streamsal.kernels import inline, kernel

MOMENTS = 13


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
def _widen(fits: Floats, row: int, width: int, out: Floats) -> None:
    """Interpolate one row of fits (H, W, 4) to `width` pixels, as (4, width)."""
    cells = fits[row]
    step, last = float32(len(cells) / width), float32(len(cells) - 1)
    for x in range(width):
        place = min(max((float32(x) + float32(0.5)) * step - float32(0.5), float32(0)), last)
        left = uint32(int32(place))
        right, share = min(uint32(left + 1), uint32(len(cells) - 1)), place - float32(int32(place))
        for part in range(4):
            out[part, x] = cells[left, part] + share * (cells[right, part] - cells[left, part])


@inline
def _doubled(row: Bytes, out: Bytes) -> None:
    for x in range(len(out) // 2):
        out[2 * x] = row[x]
        out[2 * x + 1] = row[x]


@kernel
def apply_fits(
    fits: Floats,
    planes: tuple[Bytes, Bytes, Bytes],
    halved: bool,
    box: tuple[int, int, int, int],
    scratch: tuple[Floats, Bytes],
    out: Bytes,
) -> None:
    """Evaluate `fits` (h, w, 4) on a picture's pixels, over the `box` (x, y, W, H) of `out`.

    If `halved`, the last two planes have half the size. `scratch` is (2, 4, W) and (2, W + 1).
    """
    left, top, width, height = box
    rows, chroma = scratch
    widened = -1
    for y in range(height):
        place = min(max((y + 0.5) * len(fits) / height - 0.5, 0.0), len(fits) - 1.0)
        above = int(place)
        below = min(above + 1, len(fits) - 1)
        for row in range(max(above, widened + 1), below + 1):
            _widen(fits, row, width, rows[row & 1])
            widened = row
        upper, lower, share = rows[above & 1], rows[below & 1], float32(place - above)
        first = planes[0][top + y, left:]
        if halved:
            second, third = chroma[0, : width + width % 2], chroma[1, : width + width % 2]
            if y % 2 == 0:
                _doubled(planes[1][(top + y) // 2, left // 2 :], second)
                _doubled(planes[2][(top + y) // 2, left // 2 :], third)
        else:
            second, third = planes[1][top + y, left:], planes[2][top + y, left:]
        target = out[top + y, left:]
        for x in range(width):
            a, b, c = float32(first[x]), float32(second[x]), float32(third[x])
            high = upper[0, x] * a + upper[1, x] * b + upper[2, x] * c + upper[3, x]
            low = lower[0, x] * a + lower[1, x] * b + lower[2, x] * c + lower[3, x]
            target[x] = int32(min(max(high + share * (low - high), float32(0)), float32(255)))
