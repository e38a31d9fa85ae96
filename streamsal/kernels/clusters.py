"""PISA's clustering. Joining a seed costs squared descriptor distance times colour distance.

A pixel's features are a row of `int16`: blue, green, red and a zero, then its descriptor's bins. They are
passed as `int32`, two to a word. A table holds the features of many as columns, to be compared at once.

Searches for a least or greatest cost use the fact that positive floats order as their bits do: with
an index in the lowest bits, one integer minimum finds both the value and its place.
"""

from numpy import float32, int16, int32, uint64

from streamsal.kernels.arrays import Bytes, Floats, Integers, Shorts
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.crosses import BINS
from streamsal.kernels.loads import load, store
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import (
    converted,
    counting,
    filled,
    greatest,
    least,
    pair_products,
    root,
    total,
    viewed,
)

FIRST_BIN = 4
COLUMNS = 32
"""A table's width is a multiple of this."""
MOST_SAMPLES = 0x1000
_INDEX = MOST_SAMPLES - 1


@inline
def _squared_distances(features: Integers, pixel: int, table: Integers, column: int, words: range) -> Vector:
    sums = filled(int32(0), COLUMNS)
    for word in words:
        own = viewed(filled(features[uint64(pixel), uint64(word)], COLUMNS), int16)
        apart = viewed(load(table, (word, column), COLUMNS), int16) - own
        sums += pair_products(apart, apart)
    return converted(sums, float32)


@inline
def _squared_costs(features: Integers, pixel: int, table: Integers, column: int) -> Vector:
    """Between a pixel and some columns of a table."""
    bins = _squared_distances(features, pixel, table, column, range(FIRST_BIN // 2, len(table)))
    return bins * bins * _squared_distances(features, pixel, table, column, range(FIRST_BIN // 2))


@inline
def _keys(costs: Vector, first: int) -> Vector:
    return viewed(costs, int32) & ~_INDEX | counting(COLUMNS) + first


@inline
def _enter(features: Integers, pixel: int, table: Integers, column: int) -> None:
    for word in range(len(table)):
        table[word, column] = features[pixel, word]


@inline
def _try_seed(features: Integers, pixel: int, table: Integers, nearest: Floats, out: Floats) -> float32:
    """Each sample's least cost if `pixel` were a seed too, and their total."""
    sums = filled(float32(0), COLUMNS)
    for column in range(0, len(out), COLUMNS):
        costs = min(root(_squared_costs(features, pixel, table, column)), load(nearest, column, COLUMNS))
        store(out, column, costs)
        sums += costs
    return total(sums)


@kernel
def choose_seeds(
    features: Integers, samples: Integers, draws: Floats, table: Integers, costs: Floats, seeds: Integers
) -> None:
    """Fill `seeds` from the pixels `samples` by greedy k-means++. Spare columns repeat the first.

    `draws` (seeds − 1, tries, N) are random numbers. A candidate is the sample whose cost times its draw is
    greatest. That picks in proportion to cost, and a small change of the picture seldom changes the pick.
    `table` has N columns, enough for the samples, and `costs` is (3, N).
    """
    for column in range(len(samples)):
        _enter(features, samples[column], table, column)
    for column in range(seeds.shape[1]):
        _enter(features, samples[0], seeds, column)
    nearest, best, trial = costs[0], costs[1], costs[2]
    nearest[: len(samples)], nearest[len(samples) :] = 1e30, 0
    _try_seed(features, samples[0], table, nearest, nearest)
    for seed in range(len(draws)):
        lowest = float32(0)
        for attempt in range(draws.shape[1]):
            keys = filled(int32(0), COLUMNS)
            for column in range(0, len(nearest), COLUMNS):
                odds = load(nearest, column, COLUMNS) * load(draws, (seed, attempt, column), COLUMNS)
                keys = max(keys, _keys(odds, column))
            highest = greatest(keys)
            if highest <= _INDEX:
                return
            candidate = samples[highest & _INDEX]
            cost = _try_seed(features, candidate, table, nearest, trial)
            if attempt == 0 or cost < lowest:
                lowest, best, trial = cost, trial, best
                _enter(features, candidate, seeds, seed + 1)
        nearest, best = best, nearest


@kernel
def assign(features: Integers, seeds: Integers, count: int, labels: Bytes) -> None:
    """Label each pixel with the cheapest of the first `count` seeds."""
    for pixel in range(len(labels)):
        keys = _keys(_squared_costs(features, pixel, seeds, 0), 0)
        for column in range(COLUMNS, count, COLUMNS):
            keys = min(keys, _keys(_squared_costs(features, pixel, seeds, column), column))
        labels[pixel] = least(keys) & _INDEX


@kernel
def sum_members(features: Shorts, places: Floats, labels: Bytes, sums: Floats) -> None:
    """Sum by cluster into rows of `sums`, which hold `places` (N, FIRST_BIN) where features hold colour."""
    sums[:] = 0
    for pixel in range(len(labels)):
        label = labels[pixel]
        store(sums, (label, 0), load(sums, (label, 0), FIRST_BIN) + load(places, (pixel, 0), FIRST_BIN))
        for first in range(FIRST_BIN, features.shape[1], BINS):
            bins = converted(load(features, (pixel, first), BINS), float32)
            store(sums, (label, first), load(sums, (label, first), BINS) + bins)


@kernel
def take_colours(planes: Bytes, features: Shorts) -> None:
    """Give each point of a lattice (h, w, F) its pixel's colour."""
    spacing = planes.shape[1] // len(features)
    for y in range(len(features)):
        for channel in range(3):
            row = planes[channel, y * spacing + spacing // 2, spacing // 2 :]
            for x in range(features.shape[1]):
                features[y, x, channel] = row[uint64(x * spacing)]


@kernel
def count_common(codes: Bytes, spacing: int, bins: Integers, counts: Integers, tally: Integers) -> int:
    """How many of the most frequent combinations cover 95% of a lattice.

    `bins` (C, 256) are added up over `codes` (C, H, W) to index `counts`. `tally` has room for 5% and one.
    """
    counts[:], tally[:] = 0, 0
    for y in range(spacing // 2, codes.shape[1], spacing):
        for x in range(spacing // 2, codes.shape[2], spacing):
            index = 0
            for channel in range(len(codes)):
                index += bins[channel, codes[channel, uint64(y), uint64(x)]]
            counts[uint64(index)] += 1
    common, spare = len(counts), len(tally) - 1
    for count in counts:
        if 0 < count <= spare:
            tally[count] += 1
        common -= count == 0
    for count in range(1, len(tally)):
        rare = min(tally[count], spare // count)
        common, spare = common - rare, spare - rare * count
    return common
