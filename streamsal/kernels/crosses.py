"""Cross regions: shape-adaptive neighbourhoods, and sums over them in constant time.

A pixel's region is the union of the horizontal arms of all pixels on its vertical arms. Sums run
on 64-bit words that hold several counters side by side. Carries between counters cancel when two
prefix sums are subtracted, so only the final totals have to fit their fields.
"""

from numpy import float32, int32, uint8, uint64

from streamsal.kernels.arrays import Bytes, Floats, Words
from streamsal.kernels.compiling import inline, kernel

LEFT, RIGHT, UP, DOWN = range(4)
BINS_PER_WORD = 4
FULL_VOTE = 32
"""One pixel's vote. A 16-bit counter then holds a region with arms of up to `LONGEST_VOTING_ARM`."""
LONGEST_VOTING_ARM = 22
LONGEST_SMOOTHING_ARM = 31
"""Two sums of a byte over regions with such arms just fit 32 bits."""


@inline
def _difference(first: uint8, second: uint8) -> uint8:
    return uint8(max(first, second) - min(first, second))


@inline
def _lengthen(arms: Bytes, alike: Bytes, length: uint8) -> None:
    for pixel in range(len(alike)):
        arms[pixel] = uint8(arms[pixel] + (alike[pixel] & uint8(arms[pixel] == length)))


@kernel
def grow_arms(planes: Bytes, limit: int, tolerance: int, scratch: Bytes, arms: Bytes) -> None:
    """Grow four arms (4, H, W) from each pixel while every channel stays near that pixel's.

    `planes` is (3, H × W). Rows are taken as one long line, and the arms then cut at the sides.
    """
    height, width = arms.shape[1:]
    count, most = height * width, uint8(tolerance)
    lines = arms.reshape(4, count)
    lines[:] = 0
    for backward, step, room in ((LEFT, 1, width), (UP, width, height)):
        for length in range(min(limit, room - 1)):
            offset = (length + 1) * step
            blue, green, red = planes[0], planes[1], planes[2]
            far_blue, far_green, far_red = blue[offset:], green[offset:], red[offset:]
            alike = scratch[: count - offset]
            for pixel in range(len(alike)):
                largest = max(
                    _difference(blue[pixel], far_blue[pixel]),
                    _difference(green[pixel], far_green[pixel]),
                    _difference(red[pixel], far_red[pixel]),
                )
                alike[pixel] = largest <= most
            _lengthen(lines[backward, offset:], alike, uint8(length))
            _lengthen(lines[backward + 1], alike, uint8(length))
    for y in range(height):
        for x in range(min(limit, width)):
            arms[LEFT, y, x] = min(arms[LEFT, y, x], x)
            arms[RIGHT, y, width - 1 - x] = min(arms[RIGHT, y, width - 1 - x], x)


@kernel
def sum_regions(words: Words, arms: Bytes, scratch: Words) -> None:
    """Replace each word (H, W) by the sum over its region. `scratch` is (H + 2, W + 1) of zeros."""
    height, width = words.shape
    along, one = scratch[height + 1], uint64(1)
    for y in range(height):
        row, ends = words[y], along[1:]
        total = uint64(0)
        for x in range(width):
            total += row[x]
            ends[x] = total
        left, right, above, here = arms[LEFT, y], arms[RIGHT, y], scratch[y], scratch[y + 1]
        for x in range(width):
            here[x] = above[x] + along[uint64(x) + right[x] + one] - along[uint64(x) - left[x]]
    for y in range(height):
        row, up, down = words[y], arms[UP, y], arms[DOWN, y]
        for x in range(width):
            row[x] = scratch[uint64(y + 1) + down[x], x] - scratch[uint64(y) - up[x], x]


@kernel
def cast_votes(codes: Bytes, ballots: Words, words: Words) -> None:
    """Look up each pixel's votes for four bins. All arrays are flat."""
    for pixel in range(len(codes)):
        words[pixel] = ballots[codes[pixel]]


@kernel
def unpack_shares(words: Words, areas: Words, shares: Bytes) -> None:
    """Turn summed votes (N) into each of four bins' share (4, N) of the region, as 0…255."""
    first, second, third, fourth = shares[0], shares[1], shares[2], shares[3]
    for pixel in range(len(words)):
        scale = float32(255.5 / FULL_VOTE) / float32(int32(areas[pixel]))
        low, high = int32(words[pixel]), int32(words[pixel] >> uint64(32))
        first[pixel] = int32(float32(int32(low & 0xFFFF)) * scale)
        second[pixel] = int32(float32(int32(low >> 16 & 0xFFFF)) * scale)
        third[pixel] = int32(float32(int32(high & 0xFFFF)) * scale)
        fourth[pixel] = int32(float32(int32(high >> 16 & 0xFFFF)) * scale)


@kernel
def pack_pairs(first: Bytes, second: Bytes, table: Floats, words: Words) -> None:
    """Pack `table[first, second]` (0…1) with a count of one, ready to be averaged."""
    for pixel in range(len(words)):
        level = int32(table[first[pixel], second[pixel]] * float32(255) + float32(0.5))
        words[pixel] = uint64(level) << uint64(32) | uint64(1)


@kernel
def unpack_means(words: Words, means: Floats) -> None:
    """Divide the summed values of `pack_pairs` by their summed counts."""
    for pixel in range(len(words)):
        total, count = int32(words[pixel] >> uint64(33)), int32(words[pixel])
        means[pixel] = float32(total) * float32(2 / 255) / float32(count)
