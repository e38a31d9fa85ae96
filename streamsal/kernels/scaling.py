"""Scaling planes of bytes: to any size, and to the means of 3 × 3 blocks."""

from numpy import float32, int32, uint8, uint16

from streamsal.kernels.arrays import Bytes, Halves, Integers
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import load, load_padded, store, store_first
from streamsal.kernels.vectors import (
    LANES,
    RUN,
    THREE_VECTORS,
    converted,
    every,
    filled,
    picked,
    shuffler,
    viewed,
)

STRIP = 64
"""Pixels of a row that are read at once."""
WINDOW = 16
"""Once a row is less than twice too long, eight results come from this many of its pixels."""
MOST_HALVINGS = 6

_joined = shuffler(range(2 * WINDOW))


@inline
def _mix_rows(
    plane: Bytes, box: tuple[int, int, int, int], place: float, halvings: int, sums: Halves, line: Bytes
) -> None:
    """Interpolate a `line` at that `place` among the box's rows, as if they had been halved so often."""
    left, top, width, height = box
    place, block = max(place / (1 << halvings) - 0.5, 0), 1 << halvings
    first, whole = int(place) * block, 256 >> halvings
    lower = int(place % 1 * whole + 0.5)
    # Rows are taken two at a time, one from each block, and the last two go straight into the line.
    for row in range(block):
        above = (top + min(first + row, height - 1)) * plane.shape[1] + left
        below = (top + min(first + block + row, height - 1)) * plane.shape[1] + left
        for x in range(0, width, STRIP):
            mixed = load(sums, x, STRIP) if row else filled(uint16(128), STRIP)
            mixed += converted(load_padded(plane, above + x, STRIP), uint16) * (whole - lower)
            mixed += converted(load_padded(plane, below + x, STRIP), uint16) * lower
            if row < block - 1:
                store(sums, x, mixed)
            else:
                store(line, x, mixed >> 8)


@kernel
def scale(
    plane: Bytes,
    box: tuple[int, int, int, int],
    halvings: tuple[int, int],
    starts: Integers,
    picks: Bytes,
    shares: Halves,
    sums: Halves,
    line: Bytes,
    out: Bytes,
) -> None:
    """Scale a `box` (x, y, W, H) of a plane: halve it so often across and down, then interpolate.

    Each eight results read a window of the halved row from one of `starts`. There `picks` are each one's
    two neighbours, and `shares` the second's weight in 256ths. `sums` and `line` hold W + `STRIP` pixels.
    """
    height, width = out.shape
    for y in range(height):
        _mix_rows(plane, box, (y + 0.5) * box[3] / height, halvings[1], sums, line)
        count = box[2]
        for _ in range(halvings[0]):
            line[count], count = line[count - 1], (count + 1) // 2
            for x in range(0, count, STRIP // 2):
                pairs = viewed(load(line, 2 * x, STRIP), uint16)
                store(line, x, (pairs & 255) + (pairs >> 8) + 1 >> 1)
        for x in range(0, width, RUN):
            first = picked(load(line, starts[x // LANES], WINDOW), load(picks, 2 * x, WINDOW))
            second = picked(load(line, starts[x // LANES + 1], WINDOW), load(picks, 2 * x + WINDOW, WINDOW))
            pairs = viewed(_joined(first, second), uint16)
            mixed = (pairs << 8) + ((pairs >> 8) - (pairs & 255)) * load(shares, x, RUN) + 128 >> 8
            # The next row overwrites any excess.
            store_first(out, (y, x), converted(mixed, uint8), (height - y) * width - x)


@kernel
def block_means(planes: Bytes, cells: Bytes) -> None:
    """Fill grids (C, H, W) from planes three times as wide and as high."""
    for channel in range(len(cells)):
        for y in range(cells.shape[1]):
            for x in range(0, cells.shape[2], LANES):
                columns = filled(uint16(0), THREE_VECTORS)
                for row in range(3):
                    columns += converted(load(planes, (channel, 3 * y + row, 3 * x), THREE_VECTORS), uint16)
                sums = every(columns, 3, 0) + every(columns, 3, 1) + every(columns, 3, 2)
                store(cells, (channel, y, x), converted(converted(sums, float32) * (1 / 9) + 0.5, int32))
