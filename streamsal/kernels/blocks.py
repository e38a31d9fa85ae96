"""Weighted sums of rows, on a block of pixels that fits the first-level cache."""

from collections.abc import Callable

from streamsal.kernels.arrays import Floats
from streamsal.kernels.compiling import inline


def product_adder(terms: int, pixels: int) -> Callable[[Floats, Floats, Floats], None]:
    """A kernel part that adds `weights @ block` to `products`, for a flat block of `terms` × `pixels`.

    With both counts constant, the compiler unrolls the terms and vectorises over the pixels.
    """

    @inline
    def add_products(block: Floats, weights: Floats, products: Floats) -> None:
        for x in range(pixels):
            total = products[x]
            for term in range(terms):
                total += block[term * pixels + x] * weights[term]
            products[x] = total

    return add_products
