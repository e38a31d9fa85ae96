"""Ridge regression. At these sizes BLAS would start threads, which cost far more than they save."""

import numpy as np
from numpy import float32

from streamsal.kernels.arrays import Floats
from streamsal.kernels.compiling import inline, kernel


@inline
def _dot(first: Floats, second: Floats, count: int) -> float32:
    total = float32(0)
    for index in range(count):
        total += first[index] * second[index]
    return total


@kernel
def mix_products(rows: Floats, weight: float, products: Floats) -> None:
    """Mix the products of all pairs of `rows` into the lower triangle, with that `weight` against the old."""
    for row in range(len(rows)):
        for column in range(row + 1):
            product = _dot(rows[row], rows[column], rows.shape[1])
            products[row, column] += float32(weight) * (product - products[row, column])


@kernel
def solve(products: Floats, ridge: float, weights: Floats) -> None:
    """The `weights` that predict the last row from the others. `products` becomes its Cholesky factor."""
    last = len(weights)
    for column in range(last):
        pivot = products[column]
        square = pivot[column] + float32(ridge) - _dot(pivot, pivot, column)
        pivot[column] = np.sqrt(max(square, float32(ridge)))
        for row in range(column + 1, last + 1):
            products[row, column] -= _dot(products[row], pivot, column)
            products[row, column] /= pivot[column]
    rest = products[last]
    for row in range(last - 1, -1, -1):
        factors = products[row]
        weight = weights[row] = rest[row] / factors[row]
        for column in range(row):
            rest[column] -= weight * factors[column]
