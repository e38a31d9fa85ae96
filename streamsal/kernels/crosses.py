"""Cross regions: shape-adaptive neighbourhoods, and sums over them in constant time.

A pixel's region is the union of the horizontal arms of all pixels on its vertical arms. Its sum is a
difference of running sums, along the rows and then down the columns. Running sums may wrap around:
only a region's own total has to fit its type.
"""

from numpy import float32, int32, uint8, uint16, uint32, uint64

from streamsal.kernels.arrays import Bytes, Floats, Halves, Shorts, Words
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import load, store
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import LANES, converted, counting, every, filled, lanes_where, viewed, where

LEFT, RIGHT, UP, DOWN = range(4)
BINS = 16
"""Bins of a histogram that are summed at once."""
FULL_VOTE = 32
"""One pixel's vote. A 16-bit counter then holds a region with arms of up to `LONGEST_VOTING_ARM`."""
LONGEST_VOTING_ARM = 22
LONGEST_SMOOTHING_ARM = 31
"""Two sums of a byte over regions with such arms just fit 32 bits."""
_STRIP, _BINS = 32, uint64(BINS)


@inline
def _tolerated(line: Bytes, pixel: int, tolerance: int) -> tuple[Vector, Vector]:
    """The lowest value that is near some pixels', and how far above it such values reach."""
    own = load(line, pixel, _STRIP)
    lowest = max(own, tolerance) - tolerance
    return lowest, min(own, 255 - tolerance) + tolerance - lowest


@inline
def _excess(line: Bytes, pixel: int, tolerated: tuple[Vector, Vector]) -> Vector:
    lowest, span = tolerated
    return max(load(line, pixel, _STRIP) - lowest, span) - span


@kernel
def grow_arms(planes: Bytes, limit: int, tolerance: int, line: Bytes, arms: Bytes) -> None:
    """Grow four arms (4, H, W) from each pixel of three grids, while every channel stays near that pixel's.

    The grids are copied into one `line`, which has room for `limit` rows more at each end. Arms grow
    along that, and are then cut at the edges.
    """
    height, width = arms.shape[1:]
    count, margin = height * width, limit * width
    for pixel in range(0, planes.size, _STRIP):
        store(line, margin + pixel, load(planes, pixel, _STRIP))
    for pixel in range(margin, margin + count, _STRIP):
        blue, green = _tolerated(line, pixel, tolerance), _tolerated(line, count + pixel, tolerance)
        red = _tolerated(line, 2 * count + pixel, tolerance)
        for arm, step in enumerate((-1, 1, -width, width)):
            lengths, growing, far = filled(uint8(0), _STRIP), filled(uint8(1), _STRIP), pixel
            for _ in range(limit):
                far += step
                excess = _excess(line, far, blue) | _excess(line, count + far, green)
                growing = where(excess | _excess(line, 2 * count + far, red) > 0, 0, growing)
                lengths += growing
            store(arms, arm * count + pixel - margin, lengths)
    for y in range(height):
        for x in range(0, width, LANES):
            columns = counting(LANES) + x
            rooms = columns, width - 1 - columns, columns * 0 + y, columns * 0 + (height - 1 - y)
            for arm in range(4):
                store(arms, (arm, y, x), min(converted(load(arms, (arm, y, x), LANES), int32), rooms[arm]))


@kernel
def histograms(
    codes: Bytes,
    ballots: Halves,
    arms: Bytes,
    limit: int,
    along: Halves,
    down: Halves,
    areas: Words,
    out: Shorts,
    first: int,
) -> None:
    """Write the shares (0…255) of `BINS` bins in the regions of a lattice, from `out[..., first]` on.

    A pixel votes with its `codes` (2, H, W) in `ballots` (2, 256, BINS). Arms are cut to `limit`.
    `along` is (W + 1, BINS) and starts with zeros. `down` (R, w, BINS) and `areas` (R × w) hold the last R
    rows of running sums, where R is a power of two above 2 × `limit` + 1.
    """
    height, width = arms.shape[1:]
    columns = out.shape[1]
    spacing, ring = width // columns, len(down) - 1
    longest, middle = uint8(limit), spacing // 2
    for y in range(height):
        votes, one, other = filled(uint16(0), BINS), codes[0, y], codes[1, y]
        for pixel in range(width):
            votes += load(ballots, one[pixel] * BINS, BINS) + load(ballots, (other[pixel] + 256) * BINS, BINS)
            store(along, (pixel + 1) * BINS, votes)
        lefts, rights = arms[LEFT, y], arms[RIGHT, y]
        above, here = uint64((y & ring) * columns), uint64((y + 1 & ring) * columns)
        for column in range(uint64(columns)):
            x = column * uint64(spacing) + uint64(spacing // 2)
            start, end = x - min(lefts[x], longest), x + min(rights[x], longest) + uint64(1)
            votes = load(along, end * _BINS, BINS) - load(along, start * _BINS, BINS)
            store(down, (here + column) * _BINS, load(down, (above + column) * _BINS, BINS) + votes)
            areas[here + column] = areas[above + column] + end - start
        while middle < height and min(middle + limit, height - 1) <= y:
            ups, downs, target = arms[UP, middle], arms[DOWN, middle], out[middle // spacing]
            for column in range(columns):
                x = uint64(column * spacing + spacing // 2)
                start = uint64((middle - min(ups[x], longest) & ring) * columns + column)
                end = uint64((middle + min(downs[x], longest) + 1 & ring) * columns + column)
                votes = load(down, end * _BINS, BINS) - load(down, start * _BINS, BINS)
                scale = float32(255.5 / FULL_VOTE) / float32(int32(areas[end] - areas[start]))
                store(target, (column, first), converted(votes, float32) * scale)
            middle += spacing


@kernel
def sum_regions(words: Words, arms: Bytes, limit: int, along: Words, down: Words) -> None:
    """Replace each word (H, W) by the sum over its region. The rest is as for `histograms`, with no bins."""
    height, width = words.shape
    ring, longest, one = uint64(len(down) - 1), uint8(limit), uint64(1)
    for y in range(height + limit):
        if y < height:
            row, ends, running = words[y], along[1:], uint64(0)
            for x in range(width):
                running += row[x]
                ends[x] = running
            lefts, rights, above, here = arms[LEFT, y], arms[RIGHT, y], down[y & ring], down[y + 1 & ring]
            if running:
                for x in range(width):
                    start, end = uint64(x) - min(lefts[x], longest), uint64(x) + min(rights[x], longest) + one
                    here[x] = above[x] + along[end] - along[start]
            else:
                for x in range(width):
                    here[x] = above[x]
        middle = y - limit
        if middle >= 0:
            row, ups, downs = words[middle], arms[UP, middle], arms[DOWN, middle]
            for x in range(width):
                start, end = (
                    uint64(middle) - min(ups[x], longest),
                    uint64(middle + 1) + min(downs[x], longest),
                )
                row[x] = down[end & ring, x] - down[start & ring, x]


@kernel
def sow(levels: Bytes, words: Words) -> None:
    """Put a lattice's `levels` on the grid, each above a count of one, ready to be summed."""
    spacing = len(words) // len(levels)
    words[:] = 0
    for y in range(len(levels)):
        source, row = levels[y], words[y * spacing + spacing // 2, spacing // 2 :]
        for x in range(len(source)):
            row[uint64(x * spacing)] = uint64(source[x]) << uint64(32) | uint64(1)


@kernel
def reap(words: Words, levels: Bytes, steps: int, means: Floats) -> None:
    """Divide the sums of `sow` by their counts, to the nearest of so many `steps`. Ties go down.

    A pixel whose region reached no point of the lattice takes the level of its block.
    """
    height, width = words.shape
    spacing = height // len(levels)
    for y in range(height):
        for x in range(0, width, LANES):
            halves = viewed(load(words, (y, x), LANES), uint32)
            sums, counts = (
                converted(every(halves, 2, 1) >> 1, float32) * 2,
                converted(every(halves, 2, 0), float32),
            )
            if lanes_where(counts < 1):
                for lane in range(x, x + LANES):
                    means[y, lane] = levels[y // spacing, lane // spacing]
                sums = where(counts > 0, sums, load(means, (y, x), LANES))
            store(means, (y, x), converted(sums / max(counts, 1) * (steps / 255) + 0.499, int32))
