"""Filters whose reach follows the picture: barrier distance and edge-aware smoothing.

Both sweep down and up the columns of a grid, and of its transpose to sweep along the rows.
"""

from numpy import float32, int32, uint8

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.grids import transpose
from streamsal.kernels.loads import load, load_padded, store
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import LANES, RUN, converted, viewed, where

_VALUES, _LOW, _HIGH = range(3)


@inline
def _channels(paths: Floats, part: int, cell: int) -> Vector:
    return viewed(load(paths, (part, 0, cell), LANES), uint8)


@inline
def _sweep_barriers(paths: Floats) -> None:
    """Let each cell take over the path of the one above, then below, where that has the lower barrier."""
    height, width = paths.shape[1:]
    for start, end, step in ((1, height, 1), (height - 2, -1, -1)):
        for y in range(start, end, step):
            for cell in range(y * width, (y + 1) * width, LANES):
                values, neighbour = _channels(paths, _VALUES, cell), cell - step * width
                low, high = _channels(paths, _LOW, cell), _channels(paths, _HIGH, cell)
                new_low = min(_channels(paths, _LOW, neighbour), values)
                new_high = max(_channels(paths, _HIGH, neighbour), values)
                better = new_high - new_low < high - low
                store(paths, (_LOW, 0, cell), viewed(where(better, new_low, low), float32))
                store(paths, (_HIGH, 0, cell), viewed(where(better, new_high, high), float32))


@kernel
def barriers(lab: Bytes, upright: Floats, turned: Floats, out: Floats) -> None:
    """The least range of values on any path from the top, left or right edge, summed over three channels.

    `upright` (3, H, W) and `turned` (3, W, H) hold each cell's channels as the bytes of one word: its own
    values, and the least and the greatest along its best path (Zhang et al., 2015).
    """
    height, width = out.shape
    for cell in range(0, out.size, RUN):
        words = converted(load(lab, cell, RUN), int32)
        for channel in (1, 2):
            words = words << 8 | converted(load(lab, (channel, 0, cell), RUN), int32)
        store(upright, (_VALUES, 0, cell), viewed(words, float32))
        store(upright, (_LOW, 0, cell), viewed(words & 0, float32))
        store(upright, (_HIGH, 0, cell), viewed(words | 0xFFFFFF, float32))
    for part in (_LOW, _HIGH):
        for x in range(width):
            upright[part, 0, x] = upright[_VALUES, 0, x]
        for y in range(height):
            upright[part, y, 0], upright[part, y, -1] = upright[_VALUES, y, 0], upright[_VALUES, y, -1]
    transpose(upright[_VALUES], turned[_VALUES])
    for _ in range(4):
        _sweep_barriers(upright)
        transpose(upright[_LOW], turned[_LOW])
        transpose(upright[_HIGH], turned[_HIGH])
        upright, turned = turned, upright
    for cell in range(0, out.size, LANES):
        words = viewed(_channels(upright, _HIGH, cell) - _channels(upright, _LOW, cell), int32)
        store(out, cell, (words & 255) + (words >> 8 & 255) + (words >> 16))


@inline
def _squared_step(lab: Bytes, channel: int, cell: int, offset: int) -> Vector:
    far = converted(load_padded(lab, (channel, 0, min(cell + offset, lab[0].size - 1)), RUN), float32)
    step = far - converted(load(lab, (channel, 0, cell), RUN), float32)
    return step * step


@kernel
def link(lab: Bytes, scales: tuple[float, float, float], across: Floats, down: Floats) -> None:
    """How firmly each cell is joined to the next: `down` (H, W), and `across` transposed (W, H).

    `scales` are the strength between equal colours, and the differences in lightness and in chroma
    that halve it.
    """
    full, lightness, chroma = scales[0], scales[1] ** -2, scales[2] ** -2
    for offset in (1, lab.shape[2]):
        for cell in range(0, down.size, RUN):
            hue = _squared_step(lab, 1, cell, offset) + _squared_step(lab, 2, cell, offset)
            store(down, cell, full / (1 + _squared_step(lab, 0, cell, offset) * lightness + hue * chroma))
        if offset == 1:
            transpose(down, across)


@inline
def _sweep_smooth(values: Floats, links: Floats) -> None:
    height, width = values.shape
    for start, end, step in ((1, height, 1), (height - 2, -1, -1)):
        for y in range(start, end, step):
            for x in range(0, width, LANES):
                own, strength = load(values, (y, x), LANES), load(links, (min(y, y - step), x), LANES)
                # The small term keeps a fading value from turning into a slow subnormal number.
                store(values, (y, x), own + 1e-20 + (load(values, (y - step, x), LANES) - own) * strength)


@kernel
def smooth(values: Floats, across: Floats, down: Floats, turned: Floats) -> None:
    """Gastal and Oliveira's recursive filter, in place, along the links of `link`. `turned` is (W, H)."""
    transpose(values, turned)
    _sweep_smooth(turned, across)
    transpose(turned, values)
    _sweep_smooth(values, down)
