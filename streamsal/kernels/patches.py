"""SBD's statistics of image patches, and of the colours that they mark.

A patch is named by the flat index of its first value in the padded planes, and `offsets` lead from
there to all of its values. A constant 1 stands before them. In the Cholesky factor of their mean
products, it takes the mean off, and leaves the factor of the covariance.
"""

import numpy as np
from numpy import float32, uint64

from streamsal.kernels.arrays import Bytes, Floats, Integers
from streamsal.kernels.colour import lab_at
from streamsal.kernels.compiling import kernel
from streamsal.kernels.loads import load, load_padded, store, store_first
from streamsal.kernels.maths import extremes_and_mean, logarithm
from streamsal.kernels.ridge import factorise, mix_products
from streamsal.kernels.vectors import LANES, RUN, converted, every, filled, root, total

CHANNELS = 6
BLOCK = 64
"""Patches that are measured at once."""
LEVELS = 256


@kernel
def halve(planes: Floats, out: Floats) -> None:
    """Fill planes (C, H, W) with the means of 2 × 2 pixels."""
    rows, width = out.shape[0] * out.shape[1], out.shape[2]
    for y in range(rows):
        for x in range(0, width, LANES):
            corner = 4 * y * width + 2 * x
            sums = load_padded(planes, corner, RUN) + load_padded(planes, corner + 2 * width, RUN)
            # The next row overwrites any excess.
            store_first(
                out, y * width + x, (every(sums, 2, 0) + every(sums, 2, 1)) * 0.25, (rows - y) * width - x
            )


@kernel
def pad(planes: Floats, rows: Integers, out: Floats) -> None:
    """Fill `out` (C, R, W + more) from these `rows` of the planes, with their ends repeated."""
    width, more = planes.shape[2], out.shape[2] - planes.shape[2]
    for channel in range(len(planes)):
        for index in range(len(rows)):
            source, target = planes[channel, rows[index]], out[channel, index]
            for x in range(more + 1):
                target[x], target[width - 1 + x] = source[0], source[-1]
            middle = target[more // 2 :]
            for x in range(width):
                middle[x] = source[x]


@kernel
def describe(planes: Bytes, out: Floats) -> None:
    """Lab, intensity, red against green, and blue against yellow, as (CHANNELS, N), from BGR (3, N).

    Each has its mean taken off, or a covariance's small eigenvalues would drown in rounding.
    """
    for pixel in range(0, out.shape[1], RUN):
        lightness, a, b = lab_at(planes, pixel)
        blue = converted(load(planes, (0, pixel), RUN), float32)
        green = converted(load(planes, (1, pixel), RUN), float32)
        red = converted(load(planes, (2, pixel), RUN), float32)
        channels = lightness, a, b, (blue + green + red) * (1 / 3), red - green, blue - (green + red) * 0.5
        for channel in range(CHANNELS):
            store(out, (channel, pixel), channels[channel])
    for channel in range(CHANNELS):
        mean = extremes_and_mean(out[channel])[2]
        for pixel in range(0, out.shape[1], RUN):
            store(out, (channel, pixel), (load(out, (channel, pixel), RUN) - mean) * (1 / 255))


@kernel
def sum_products(values: Floats, offsets: Integers, patches: Integers, rows: Floats, sums: Floats) -> None:
    """Sum the outer product of (1, patch) with itself over `patches`. `rows` (F + 1, N) starts as zeros."""
    rows[0, : len(patches)] = 1
    for index in range(len(offsets)):
        row, source = rows[index + 1], values[offsets[index] :]
        for patch in range(len(patches)):
            row[patch] = source[uint64(patches[patch])]
    mix_products(rows, 1.0, sums)


@kernel
def mahalanobis(
    values: Floats, offsets: Integers, products: Floats, ridge: float, block: Floats, out: Floats
) -> None:
    """Each patch's distance from a group, whose mean `products` are used up. `block` is (F + 1, BLOCK)."""
    products[0, 0], block[0] = 1 - ridge, 1  # The constant gets no ridge.
    factorise(products, ridge, len(products))
    for start in range(0, out.size, BLOCK):
        squares = filled(float32(0), BLOCK)
        for row in range(1, len(products)):
            rest = load_padded(values, start + offsets[row - 1], BLOCK)
            for column in range(row):
                rest -= load(block, (column, 0), BLOCK) * products[row, column]
            rest *= float32(1) / products[row, row]
            store(block, (row, 0), rest)
            squares += rest * rest
        store_first(out, start, root(squares), out.size - start)


@kernel
def suppress(distances: Floats, counts: Floats) -> float:
    """Zero what lies below the mean, and scale the rest to 0…1. Returns the entropy of its `LEVELS`."""
    highest, mean = float32(0), float32(0)
    for value in distances:
        highest, mean = max(highest, value), mean + value / float32(len(distances))
    scale = float32(1 / highest if highest >= 1 else 0)  # or it is within the ridge of the border everywhere
    counts[:] = 1e-9
    for cell in range(len(distances)):
        distances[cell] *= scale * (distances[cell] > mean)
        counts[uint64(distances[cell] * float32(LEVELS / 1.001))] += float32(1 / len(distances))
    entropy = filled(float32(0), RUN)
    for level in range(0, LEVELS, RUN):
        entropy -= load(counts, level, RUN) * logarithm(load(counts, level, RUN))
    return total(entropy)


@kernel
def posterior(lab: Bytes, prior: Floats, bin_of: Bytes, counts: Floats, out: Floats) -> None:
    """Bayes's rule, with each channel's histogram outside and inside the prior's bright part.

    `lab` is (3, N), `bin_of` (LEVELS) and `counts` (3, 2, LEVELS).
    """
    bright, inside = 2 * extremes_and_mean(prior)[2], 0
    counts[:] = 0.05
    for cell in range(len(prior)):
        side = uint64(prior[cell] > bright)
        inside += int(prior[cell] > bright)
        for channel in range(3):
            counts[channel, side, bin_of[lab[channel, cell]]] += float32(1)
    balance = (len(prior) - inside + 0.05 * LEVELS) / (inside + 0.05 * LEVELS)
    for channel in range(3):
        for level in range(LEVELS):
            # The channels are far from independent, so their product would count evidence about twice.
            counts[channel, 0, level] = np.sqrt(
                balance * counts[channel, 1, level] / counts[channel, 0, level]
            )
    for cell in range(len(prior)):
        odds = prior[cell]
        for channel in range(3):
            odds *= counts[channel, 0, bin_of[lab[channel, cell]]]
        out[cell] = odds / (odds + max(float32(1) - prior[cell], float32(1e-9)))
