"""Statistics of image patches, for SBD.

A patch is named by the flat index of its first value in the padded planes, and `offsets` lead from
there to all of its values.
"""

import numpy as np
from numpy import float32, uint64

from streamsal.kernels.arrays import Doubles, Floats, Integers
from streamsal.kernels.blocks import product_adder
from streamsal.kernels.compiling import kernel

TERMS = 8
"""Values multiplied in one pass."""
BLOCK = 128


@kernel
def sum_products(
    values: Floats, offsets: Integers, patches: Integers, scratch: Floats, sums: Doubles
) -> None:
    """Sum the outer product of (patch, 1) with itself over `patches`. `scratch` is (F + 1, N)."""
    size, count = len(offsets), len(patches)
    for index in range(size):
        row, source = scratch[index], values[offsets[index] :]
        for patch in range(count):
            row[patch] = source[uint64(patches[patch])]
    scratch[size] = 1
    for first in range(size + 1):
        for second in range(first + 1):
            # Doubles, since the covariance's small eigenvalues would drown in single rounding.
            one, other, total = scratch[first], scratch[second], 0.0
            for patch in range(count):
                total += np.float64(one[patch]) * np.float64(other[patch])
            sums[first, second] = sums[second, first] = total


_add_products = product_adder(TERMS, BLOCK)


@kernel
def mahalanobis(values: Floats, offsets: Integers, whitening: Floats, scratch: Floats, out: Floats) -> None:
    """Every patch's distance (groups, N) from each group.

    `whitening` is (groups, F, P + 1): a lower triangle padded to P columns, a multiple of `TERMS`,
    and then a constant. `scratch` holds P + 2 blocks.
    """
    products, squares, block = scratch[:BLOCK], scratch[BLOCK : 2 * BLOCK], scratch[2 * BLOCK :]
    for start in range(0, out.shape[1], BLOCK):
        count = min(BLOCK, out.shape[1] - start)
        for index in range(len(offsets)):
            source, target = values[offsets[index] + start :], block[index * BLOCK :]
            for x in range(count):
                target[x] = source[x]
        for group in range(len(whitening)):
            for x in range(BLOCK):
                squares[x] = 0
            for index in range(len(offsets)):
                weights = whitening[group, index]
                for first in range(0, index + 1, TERMS):
                    _add_products(block[first * BLOCK :], weights[first:], products)
                constant = weights[-1]
                for x in range(BLOCK):
                    squares[x] += (products[x] + constant) ** 2
                    products[x] = float32(0)
            target = out[group, start:]
            for x in range(count):
                target[x] = np.sqrt(squares[x])
