"""PISA's clustering. Joining a seed costs squared descriptor distance times colour distance.

A feature is a column: blue, green and red, then the descriptor's bins, a multiple of `TERMS`.
Searches for a least or greatest cost use the fact that positive floats order as their bits do: with
an index in the lowest bits, one vectorised integer minimum finds both the value and its place.
"""

import numpy as np
from numpy import float32, int32, uint64

from streamsal.kernels.arrays import Bytes, Floats, Integers
from streamsal.kernels.blocks import product_adder
from streamsal.kernels.compiling import inline, kernel

COLOURS = 3
TERMS = 16
"""Bins multiplied in one pass."""
BLOCK = 256
"""Pixels assigned at once: their features then stay in the first-level cache."""
_INDEX_MASK = 0xFFF


@inline
def _key(cost: float32, index: int) -> int32:
    return int32(float32(cost).view(int32) & ~_INDEX_MASK | index)


@inline
def _costs(samples: Floats, seed: int, costs: Floats) -> None:
    """The cost for every sample of joining the sample `seed`."""
    costs[:] = 0
    for index in range(COLOURS, len(samples)):
        row, centre = samples[index], samples[index, seed]
        for sample in range(len(costs)):
            costs[sample] += (row[sample] - centre) ** 2
    blue, green, red = samples[0], samples[1], samples[2]
    b, g, r = blue[seed], green[seed], red[seed]
    for sample in range(len(costs)):
        costs[sample] *= np.sqrt((blue[sample] - b) ** 2 + (green[sample] - g) ** 2 + (red[sample] - r) ** 2)


@kernel
def choose_seeds(samples: Floats, draws: Floats, scratch: Floats, seeds: Floats) -> int:
    """Pick seeds (K, F) among `samples` (F, N) by greedy k-means++, and return how many differ.

    A candidate is the sample whose cost times its random number in `draws` (K, tries, N) is greatest.
    That picks samples in proportion to cost, and a small change of the picture seldom changes the pick.
    """
    nearest, costs, count = scratch[0], scratch[1], samples.shape[1]
    nearest[:] = 1e30
    chosen = 0
    for index in range(len(seeds)):
        for feature in range(len(samples)):
            seeds[index, feature] = samples[feature, chosen]
        _costs(samples, chosen, costs)
        for sample in range(count):
            nearest[sample] = min(nearest[sample], costs[sample])
        lowest = float32(np.inf)
        for attempt in range(draws.shape[1]):
            odds, highest = draws[index, attempt], int32(0)
            for sample in range(count):
                highest = max(highest, _key(nearest[sample] * odds[sample], sample))
            if highest <= _INDEX_MASK:
                return index + 1
            candidate = int(highest & _INDEX_MASK)
            _costs(samples, candidate, costs)
            total = float32(0)
            for sample in range(count):
                total += min(nearest[sample], costs[sample])
            if attempt == 0 or total < lowest:
                chosen, lowest = candidate, total
    return len(seeds)


_add_products = product_adder(TERMS, BLOCK)


@inline
def _keep_cheaper(block: Floats, seed: Floats, sums: Floats, label: int, best: Integers) -> None:
    """Finish one seed's costs from `sums`, the pixels' squared lengths and then their products."""
    own_length = float32(0)
    for index in range(COLOURS, len(seed)):
        own_length += seed[index] ** 2
    b, g, r = seed[0], seed[1], seed[2]
    for x in range(BLOCK):
        apart = (block[x] - b) ** 2 + (block[BLOCK + x] - g) ** 2 + (block[2 * BLOCK + x] - r) ** 2
        distance = sums[x] + own_length - float32(2) * sums[BLOCK + x]
        sums[BLOCK + x] = 0
        # The cost squared, which orders the seeds alike and needs no root.
        best[x] = min(best[x], _key(distance * distance * apart, label))


@kernel
def assign(features: Bytes, seeds: Floats, scratch: Floats, best: Integers, labels: Bytes) -> None:
    """Label each pixel of `features` (F, N) with its cheapest seed.

    `scratch` holds F + 2 blocks and `best` one.
    """
    sums, block = scratch[: 2 * BLOCK], scratch[2 * BLOCK :]
    for start in range(0, len(labels), BLOCK):
        out = labels[start : start + BLOCK]
        sums[:] = 0
        for feature in range(len(features)):
            source, target = features[feature, start:], block[feature * BLOCK :]
            counted = float32(feature >= COLOURS)
            for x in range(len(out)):
                target[x] = source[x]
                sums[x] += counted * float32(source[x]) ** 2
        best[:] = 0x7FFFFFFF
        for label in range(len(seeds)):
            for first in range(COLOURS, len(features), TERMS):
                _add_products(block[first * BLOCK :], seeds[label, first:], sums[BLOCK:])
            _keep_cheaper(block, seeds[label], sums, label, best)
        for x in range(len(out)):
            out[x] = best[x] & _INDEX_MASK


@kernel
def sum_members(features: Bytes, places: Floats, labels: Bytes, step: int, sums: Floats) -> None:
    """Sum every `step`th pixel by cluster, into `sums` (K, F): a count, two `places`, the bins."""
    sums[:] = 0
    for pixel in range(0, len(labels), step):
        row = sums[labels[pixel]]
        row[0] += float32(1)
        row[1] += places[0, pixel]
        row[2] += places[1, pixel]
        for index in range(COLOURS, len(features)):
            row[uint64(index)] += float32(features[uint64(index), uint64(pixel)])
