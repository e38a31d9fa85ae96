"""Objects' masks: measuring their parts, cutting them from a map, and encoding their runs."""

from numpy import uint8, uint64

from streamsal.kernels.arrays import Bytes, Doubles, Floats, Integers
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import load, load_padded, store, store_first
from streamsal.kernels.maths import distance
from streamsal.kernels.vectors import filled, lanes_where, lowest_bit, where

STRIP = 32
MOST_DIGITS = 7
"""Of an encoded run."""


@kernel
def measure_parts(labels: Integers, weights: Floats, parts: Doubles) -> None:
    """Fill a row of `parts` for each label from 1: left, top, right, bottom, area and total weight."""
    height, width = labels.shape
    parts[:, :2], parts[:, 2:] = height + width, 0
    for y in range(height):
        x = 0
        while x < width:
            label, first, weight = labels[y, x], x, 0.0
            while x < width and labels[y, uint64(x)] == label:
                weight, x = weight + weights[y, uint64(x)], x + 1
            if label:
                part = parts[label - 1]
                part[0], part[1], part[2], part[3] = (
                    min(part[0], first),
                    min(part[1], y),
                    max(part[2], x),
                    y + 1,
                )
                part[4], part[5] = part[4] + x - first, part[5] + weight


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


@inline
def _write_signed(number: int, text: Bytes, length: int) -> int:
    """In digits of five bits, lowest first. A sixth bit says that another follows. Returns the new length."""
    while not -16 <= number <= 15:
        text[length], length, number = 48 + (number & 31 | 32), length + 1, number >> 5
    text[length] = 48 + (number & 31)
    return length + 1


@kernel
def encode_runs(changes: Integers, offset: int, pixels: int, text: Bytes) -> int:
    """Write COCO's `text` for a mask with these sorted `changes`, plus `offset`. Returns its length."""
    length = count = start = last = before_last = index = 0
    while start < pixels:
        end = changes[index] + offset if index < len(changes) else pixels
        # A run that leaves one column at the bottom and enters the next at the top is one run.
        if index + 1 < len(changes) and changes[index + 1] == changes[index]:
            index += 2
            continue
        length = _write_signed(end - start - (before_last if count > 2 else 0), text, length)
        before_last, last, start, count, index = last, end - start, end, count + 1, index + 1
    return length
