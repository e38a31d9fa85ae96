"""Covariances and ridge regression. At these sizes BLAS would start threads, and lose time by it."""

import numpy as np
from numpy import float32

from streamsal.kernels.arrays import Floats
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import load, load_padded
from streamsal.kernels.vectors import RUN, counting, filled, total, where


@inline
def _dot(rows: Floats, first: int, second: int, count: int) -> float32:
    """Of the first `count` values of two rows."""
    sums = filled(float32(0), RUN)
    for index in range(0, count, RUN):
        products = load_padded(rows, (first, index), RUN) * load_padded(rows, (second, index), RUN)
        sums += where(counting(RUN) < count - index, products, 0)
    return total(sums)


@kernel
def mix_products(rows: Floats, weight: float, products: Floats) -> None:
    """Mix the products of all pairs of `rows` into the lower triangle, with that `weight` against the old.

    Rows are whole runs.
    """
    last = len(rows) - 1
    for row in range(0, len(rows), 2):
        for column in range(0, row + 1, 2):
            next_row, next_column = min(row + 1, last), min(column + 1, last)
            a = b = c = d = filled(float32(0), RUN)
            for index in range(0, rows.shape[1], RUN):
                upper, lower = load(rows, (row, index), RUN), load(rows, (next_row, index), RUN)
                left, right = load(rows, (column, index), RUN), load(rows, (next_column, index), RUN)
                a, b, c, d = a + upper * left, b + upper * right, c + lower * left, d + lower * right
            for index, product in enumerate((total(a), total(b), total(c), total(d))):
                y, x = row + index // 2, column + index % 2
                if x <= y <= last:
                    products[y, x] = products[y, x] * (1 - weight) + product * weight


@kernel
def factorise(products: Floats, ridge: float, count: int) -> None:
    """Turn `count` columns of a lower triangle, with `ridge` on its diagonal, into Cholesky's factor."""
    for column in range(count):
        square = products[column, column] + float32(ridge) - _dot(products, column, column, column)
        pivot = products[column, column] = np.sqrt(max(square, float32(ridge)))
        for row in range(column + 1, len(products)):
            products[row, column] = (products[row, column] - _dot(products, row, column, column)) / pivot


@kernel
def solve(products: Floats, ridge: float, weights: Floats) -> None:
    """The `weights` (T, F) that predict each of the last T rows from the first F. `products` is used up."""
    count = weights.shape[1]
    factorise(products, ridge, count)
    for target in range(len(weights)):
        rest = products[count + target]
        for row in range(count - 1, -1, -1):
            factors = products[row]
            weight = weights[target, row] = rest[row] / factors[row]
            for column in range(row):
                rest[column] -= weight * factors[column]
