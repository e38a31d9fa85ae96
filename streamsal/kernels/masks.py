"""Objects' masks: cutting them from a map, and finding their runs."""

from numpy import uint8, uint64

from streamsal.kernels.arrays import Bytes, Integers
from streamsal.kernels.compiling import kernel
from streamsal.kernels.maths import distance
from streamsal.kernels.vectors import (
    filled,
    lanes_where,
    load,
    load_padded,
    lowest_bit,
    store,
    store_first,
    where,
)

STRIP = 32


@kernel
def cut(
    saliency: Bytes,
    corner: tuple[int, int],
    level: int,
    cells: Bytes,
    columns: Integers,
    rows: Integers,
    line: Bytes,
    out: Bytes,
) -> tuple[int, int, int, int]:
    """Set `out` to 1 where the map from a `corner` (x, y) on reaches the `level` and `cells` are 1.

    `columns` and `rows` name each pixel's cell. `line` is twice a row and a `STRIP`, of zeros. Returns the
    first column and row that hold a 1, and those after the last.
    """
    height, width = out.shape
    top, bottom, seen = height, 0, line[width + STRIP :]
    for y in range(height):
        if y == 0 or rows[y] != rows[y - 1]:
            source = cells[rows[y]]
            for x in range(width):
                line[x] = source[uint64(columns[x])]
        found = filled(uint8(0), STRIP)
        for x in range(0, width, STRIP):
            bright = load_padded(saliency, (corner[1] + y, corner[0] + x), STRIP) >= level
            pixels = where(bright, load(line, x, STRIP), 0)
            store_first(out, (y, x), pixels, (height - y) * width - x)
            store(seen, x, load(seen, x, STRIP) | pixels)
            found = found | pixels
        if lanes_where(found > 0):
            top, bottom = min(top, y), y + 1
    left, right = width, 0
    for x in range(width):
        if seen[x]:
            left, right = min(left, x), x + 1
    return left, top, right, bottom


@kernel
def list_changes(mask: Bytes, pitch: int, places: Integers) -> int:
    """List where a pixel differs from the one above, with zeros above and below the mask.

    A place is x × `pitch` + y. Returns their number, even if `places` has no room for all.
    """
    height, width = mask.shape
    count, blank = 0, filled(uint8(0), STRIP)
    for y in range(height + 1):
        for x in range(0, width, STRIP):
            above = load_padded(mask, (y - 1, x), STRIP) if y else blank
            here = load_padded(mask, (y, x), STRIP) if y < height else blank
            changed = lanes_where(distance(above, here) > 0)
            while changed:
                column = x + lowest_bit(changed)
                changed &= changed - 1
                if column < width:
                    places[min(count, len(places) - 1)] = column * pitch + y
                    count += 1
    return count
