"""Converting HDR to SDR."""

import numpy as np
from numpy import float32, int32, uint32

from streamsal.kernels.arrays import Bytes, Floats, Halves
from streamsal.kernels.compiling import inline, kernel


@inline
def _byte(value: float32) -> int32:
    return int32(min(max(value + float32(0.5), float32(0)), float32(255)))


@inline
def _mix_rows(rows: Floats, matrix: Floats, highest: float32, out: Floats) -> None:
    """Apply an affine `matrix` to three rows, and clip the result."""
    for channel in range(3):
        target, first, second, third = out[channel], rows[0], rows[1], rows[2]
        m0, m1, m2, m3 = matrix[channel, 0], matrix[channel, 1], matrix[channel, 2], matrix[channel, 3]
        for x in range(len(target)):
            target[x] = min(max(m0 * first[x] + m1 * second[x] + m2 * third[x] + m3, float32(0)), highest)


@inline
def _look_up(row: Floats, table: Floats) -> None:
    for x in range(len(row)):
        row[x] = table[uint32(int32(row[x]))]


@inline
def _compress(light: Floats, knee: float32, system_gamma: bool, out: Floats) -> None:
    """Roll highlights off above the `knee` without changing their hue, and encode with gamma 2.4."""
    blue, green, red, gains, room = light[0], light[1], light[2], out[3], float32(1) - knee
    for x in range(len(gains)):
        luminance = float32(0.0722) * blue[x] + float32(0.7152) * green[x] + float32(0.2126) * red[x]
        eighth = np.sqrt(np.sqrt(np.sqrt(luminance)))
        gain = eighth * np.sqrt(eighth) if system_gamma else float32(1)
        brightest = max(blue[x], green[x], red[x]) * gain
        excess = max(brightest - knee, float32(0))
        gains[x] = gain * (knee + room * excess / (excess + room)) / (knee + excess)
    for channel in range(3):
        source, target = light[channel], out[channel]
        for x in range(len(gains)):
            root = np.sqrt(np.sqrt(source[x] * gains[x]))
            # Within one level in 255 of the power 1/2.4, and unlike a power it vectorises.
            target[x] = root * (float32(0.1472) + root * (float32(1.0706) - root * float32(0.2198)))


@kernel
def tone_map(
    hdr: tuple[Halves, Halves, Halves],
    tables: tuple[Floats, Floats, Floats],
    curve: tuple[float, bool],
    scratch: tuple[Floats, Floats],
    sdr: tuple[Bytes, Bytes, Bytes],
) -> None:
    """Convert 10-bit 4:2:0 HDR to 8-bit SDR.

    Colour is converted once for each 2 × 2 block, and a pixel's difference from its block is scaled
    by the slope of the curve for greys. `tables` are three matrices (signal to index, gamut, and BGR
    to YCbCr), the light for each index, and that slope. `scratch` is two of (4, W / 2).
    """
    matrices, lights, slopes = tables
    here, there = scratch
    count = sdr[1].shape[1]
    for y in range(len(sdr[1])):
        lower = min(2 * y + 1, len(sdr[0]) - 1)
        top, bottom, blue, red, means = hdr[0][2 * y], hdr[0][lower], hdr[1][y], hdr[2][y], here[0]
        for x in range(count):
            means[x] = float32(
                int32(top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1])
            ) * float32(0.25)
        for source, target in ((blue, here[1]), (red, here[2])):
            for x in range(count):
                target[x] = source[x]
        _mix_rows(here, matrices[0], float32(len(lights) - 1), there)
        steepness = here[3]
        for x in range(count):
            steepness[x] = min(means[x], float32(len(slopes) - 1))
        _look_up(steepness, slopes)
        for channel in range(3):
            _look_up(there[channel], lights)
        _mix_rows(there, matrices[1], float32(1e6), here)
        _compress(here, float32(curve[0]), curve[1], there)
        _mix_rows(there, matrices[2], float32(255), here)
        for channel in (1, 2):
            values, out = here[channel], sdr[channel][y]
            for x in range(count):
                out[x] = _byte(values[x])
        bases = here[0]
        for x in range(count):
            total = float32(int32(top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1]))
            bases[x] -= steepness[x] * total * float32(0.25)
        for source, out in ((top, sdr[0][2 * y]), (bottom, sdr[0][lower])):
            for x in range(count):
                left, right = float32(source[2 * x]), float32(source[2 * x + 1])
                out[2 * x], out[2 * x + 1] = (
                    _byte(bases[x] + steepness[x] * left),
                    _byte(bases[x] + steepness[x] * right),
                )
