"""The layers of the network. Features are (H, W, C), with whole vectors of channels.

A layer that mixes channels has its weights as (tiles, 1 + inputs, `TILE`): for each tile of outputs, the
biases and then a row for each input. One that filters each channel alone has (1 + 9, C), biases first.
"""

from numpy import float32, uint64

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import load, store
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import LANES, filled

LINEAR, RELU, HARD_SWISH = range(3)
"""The activations."""
TILE = 2 * LANES
PIXELS = 6
"""The sums of a tile for so many pixels take 12 of the 16 registers that AVX2 has."""
_BATCH = 5 * PIXELS
"""So many pixels stay in the nearest cache while all of the weights pass by."""

type _Sums = tuple[Vector, ...]
type _Column = tuple[Vector, Vector, Vector]


@inline
def _hard_sigmoid(x: Vector) -> Vector:
    return min(max(x * (1 / 6) + 0.5, 0), 1)


@inline
def _activated(x: Vector, activation: int) -> Vector:
    if activation == RELU:
        return max(x, 0)
    return x * _hard_sigmoid(x) if activation == HARD_SWISH else x


@inline
def _biases(weights: Floats, tile: int, lanes: int) -> _Sums:
    biases = load(weights, (tile, 0, 0), lanes)
    return biases, biases, biases, biases, biases, biases


@inline
def _weighed(
    sums: _Sums, source: Floats, place: int, step: int, weights: Floats, tile: int, rows: range, lanes: int
) -> _Sums:
    """Add these `rows` of a tile, times a run of values for each pixel. The runs begin `step` apart."""
    a, b, c, d, e, f = sums
    for row in rows:
        tiled = load(weights, (tile, row, 0), lanes)
        a += tiled * source.flat[uint64(place)]
        b += tiled * source.flat[uint64(place + step)]
        c += tiled * source.flat[uint64(place + 2 * step)]
        d += tiled * source.flat[uint64(place + 3 * step)]
        e += tiled * source.flat[uint64(place + 4 * step)]
        f += tiled * source.flat[uint64(place + 5 * step)]
        place += 1
    return a, b, c, d, e, f


@inline
def _store_sums(sums: _Sums, activation: int, out: Floats, place: int) -> None:
    a, b, c, d, e, f = sums
    step = out.shape[2]
    store(out, place, _activated(a, activation))
    store(out, place + step, _activated(b, activation))
    store(out, place + 2 * step, _activated(c, activation))
    store(out, place + 3 * step, _activated(d, activation))
    store(out, place + 4 * step, _activated(e, activation))
    store(out, place + 5 * step, _activated(f, activation))


@kernel
def stem(planes: Bytes, weights: Floats, padded: Floats, out: Floats) -> None:
    """One tile of 3 × 3 filters at every second pixel. `padded` (1 + H, 1 + W, 3) is scratch."""
    _, height, width = planes.shape
    padded[0] = 0
    for y in range(height):
        padded[y + 1, 0] = 0
        blue, green, red, row = planes[0, y], planes[1, y], planes[2, y], padded[y + 1, 1:].flat
        for x in range(width):
            row[3 * x], row[3 * x + 1], row[3 * x + 2] = blue[x], green[x], red[x]
    for y in range(height // 2):
        for start in range(0, width // 2, PIXELS):
            x, sums = min(start, width // 2 - PIXELS), _biases(weights, 0, TILE)
            for down in range(3):
                place, rows = ((2 * y + down) * (width + 1) + 2 * x) * 3, range(1 + 9 * down, 10 + 9 * down)
                sums = _weighed(sums, padded, place, 6, weights, 0, rows, TILE)
            _store_sums(sums, HARD_SWISH, out, (y * (width // 2) + x) * TILE)


@inline
def _mix_tile(
    source: Floats, pixel: int, weights: Floats, tile: int, lanes: int, activation: int, out: Floats
) -> None:
    inputs, sums = source.shape[2], _biases(weights, tile, lanes)
    sums = _weighed(sums, source, pixel * inputs, inputs, weights, tile, range(1, 1 + inputs), lanes)
    _store_sums(sums, activation, out, pixel * out.shape[2] + tile * TILE)


@kernel
def mix(source: Floats, weights: Floats, activation: int, out: Floats) -> None:
    """A 1 × 1 convolution, of at least `PIXELS`."""
    pixels, whole_tiles = len(out) * out.shape[1], out.shape[2] // TILE
    for batch in range(0, pixels, _BATCH):
        for tile in range(len(weights)):
            for start in range(batch, min(batch + _BATCH, pixels), PIXELS):
                pixel = min(start, pixels - PIXELS)
                if tile < whole_tiles:
                    _mix_tile(source, pixel, weights, tile, TILE, activation, out)
                else:
                    _mix_tile(source, pixel, weights, tile, LANES, activation, out)


@inline
def _column_of(weights: Floats, across: int, channel: int, ends: tuple[float32, float32]) -> _Column:
    return (
        load(weights, (1 + across, channel), LANES) * ends[0],
        load(weights, (4 + across, channel), LANES),
        load(weights, (7 + across, channel), LANES) * ends[1],
    )


@inline
def _with_column(sums: Vector, source: Floats, rows: tuple[int, ...], place: int, column: _Column) -> Vector:
    sums += load(source, rows[0] + place, LANES) * column[0]
    sums += load(source, rows[1] + place, LANES) * column[1]
    return sums + load(source, rows[2] + place, LANES) * column[2]


@kernel
def spread(source: Floats, weights: Floats, activation: int, out: Floats) -> None:
    """A 3 × 3 filter on each channel alone, with zeros around the source. `out` may have half the size."""
    height, width, channels = source.shape
    stride, line = height // len(out), width * channels
    for y in range(len(out)):
        middle = y * stride
        rows = max(middle - 1, 0) * line, middle * line, min(middle + 1, height - 1) * line
        ends = float32(middle > 0), float32(middle + 1 < height)
        for channel in range(0, channels, LANES):
            left, centre = _column_of(weights, 0, channel, ends), _column_of(weights, 1, channel, ends)
            right, biases = _column_of(weights, 2, channel, ends), load(weights, channel, LANES)
            for x in range(out.shape[1]):
                place = x * stride * channels + channel
                sums = _with_column(biases, source, rows, place, centre)
                if x > 0:
                    sums = _with_column(sums, source, rows, place - channels, left)
                if x * stride + 1 < width:
                    sums = _with_column(sums, source, rows, place + channels, right)
                store(out, (y, x, channel), _activated(sums, activation))


@inline
def _mix_one(values: Floats, weights: Floats, tile: int) -> Vector:
    """A tile of a single pixel. Four sums in turn keep the processor from waiting for each."""
    a = load(weights, (tile, 0, 0), TILE)
    b = c = d = filled(float32(0), TILE)
    for row in range(1, weights.shape[1], 4):
        a += load(weights, (tile, row, 0), TILE) * values[row - 1]
        b += load(weights, (tile, row + 1, 0), TILE) * values[row]
        c += load(weights, (tile, row + 2, 0), TILE) * values[row + 1]
        d += load(weights, (tile, row + 3, 0), TILE) * values[row + 2]
    return a + b + (c + d)


@kernel
def gate(features: Floats, squeeze: Floats, widen: Floats, scratch: Floats) -> None:
    """Weigh each channel by two layers on the means of all. `scratch` is flat."""
    channels, wide, narrow = features.shape[2], scratch, scratch[len(widen) * TILE :]
    for channel in range(0, channels, LANES):
        sums = filled(float32(0), LANES)
        for place in range(channel, features.size, channels):
            sums += load(features, place, LANES)
        store(wide, channel, sums * (channels / features.size))
    for tile in range(len(squeeze)):
        store(narrow, tile * TILE, max(_mix_one(wide, squeeze, tile), 0))
    for tile in range(len(widen)):
        store(wide, tile * TILE, _hard_sigmoid(_mix_one(narrow, widen, tile)))
    for pixel in range(0, features.size, channels):
        for channel in range(0, channels, LANES):
            weighed = load(features, pixel + channel, LANES) * load(wide, channel, LANES)
            store(features, pixel + channel, weighed)


@inline
def add(change: Floats, features: Floats) -> None:
    for place in range(0, features.size, LANES):
        store(features, place, load(features, place, LANES) + load(change, place, LANES))


@kernel
def add_doubled(coarse: Floats, features: Floats) -> None:
    """Add features of half the size, enlarged linearly, and keep what is positive."""
    height, width, channels = features.shape
    for y in range(height):
        near_y, far_y = y // 2, min(max(y - 1 + y % 2 * 2, 0), height - 1) // 2
        for x in range(width):
            near_x, far_x = x // 2, min(max(x - 1 + x % 2 * 2, 0), width - 1) // 2
            for channel in range(0, channels, LANES):
                sums = load(features, (y, x, channel), LANES)
                sums += load(coarse, (near_y, near_x, channel), LANES) * (9 / 16)
                sums += load(coarse, (near_y, far_x, channel), LANES) * (3 / 16)
                sums += load(coarse, (far_y, near_x, channel), LANES) * (3 / 16)
                sums += load(coarse, (far_y, far_x, channel), LANES) * (1 / 16)
                store(features, (y, x, channel), max(sums, 0))
