"""PISA's saliency of clusters, each of which is one lane of a vector."""

from numpy import float32

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.clusters import FIRST_BIN
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import load, store
from streamsal.kernels.maths import HUGE, LOG2_E, ranked, stretching, two_to_the
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import filled, greatest, least, total, where

MOST_CLUSTERS = 64
SIZE, RADIUS, BORDER = range(3)
"""What is summed for a cluster besides its bins."""


@inline
def _stretched(values: Vector, used: Vector) -> Vector:
    low, high = least(where(used, values, HUGE)), greatest(where(used, values, 0))
    return where(used, (values - low) * stretching(low, high), 0)


@inline
def _rarity(sums: Floats, means: Floats, distances: Floats, out: Floats) -> Vector:
    """Each cluster's distance from all the others, smoothed over the quarter most like it."""
    sizes, count = load(means, (SIZE, 0), MOST_CLUSTERS), 0
    rarity = sizes * 0
    for cluster in range(MOST_CLUSTERS):
        if sums[cluster, SIZE]:
            squares, count = sizes * 0, count + 1
            for row in range(FIRST_BIN, len(means)):
                apart = load(means, (row, 0), MOST_CLUSTERS) - means[row, cluster]
                squares += apart * apart
            rarity += squares * sums[cluster, SIZE]
            store(distances, (cluster, 0), where(sizes > 0, squares, HUGE))
    neighbours = max(round(count / 4), 2)
    store(out, 0, rarity)
    for cluster in range(MOST_CLUSTERS if count > neighbours else 0):
        if sums[cluster, SIZE]:
            squares = load(distances, (cluster, 0), MOST_CLUSTERS)
            near = squares <= ranked(distances[cluster], neighbours - 1)
            weights = where(near, total(where(near, squares, 0)) - squares + 1e-3, 0)
            out[cluster] = total(weights * rarity) / total(weights)
    return load(out, 0, MOST_CLUSTERS)


@kernel
def rate(
    sums: Floats, priors: tuple[float, float], means: Floats, distances: Floats, ratings: Floats
) -> None:
    """Turn `sums` (K, F) into `ratings` (2, K): each cluster's saliency and mean distance from the centre.

    `priors` are the centre's fall-off and the border's strength. `means` is (F, K) and `distances` (K, K).
    """
    for cluster in range(MOST_CLUSTERS):
        scale = 1 / max(sums[cluster, SIZE], float32(1))
        for row in range(len(means)):
            means[row, cluster] = sums[cluster, row] * (1 if row in (SIZE, BORDER) else scale)
    used, radii = load(means, (SIZE, 0), MOST_CLUSTERS) > 0, load(means, (RADIUS, 0), MOST_CLUSTERS)
    saliency = _rarity(sums, means, distances, ratings[0]) * two_to_the(
        radii * radii * (-LOG2_E * priors[0] ** 2)
    )
    if priors[1]:
        saliency *= _stretched(
            two_to_the(load(means, (BORDER, 0), MOST_CLUSTERS) * (-LOG2_E * priors[1])), used
        )
    store(ratings, (0, 0), _stretched(saliency, used))
    store(ratings, (1, 0), where(used, radii, HUGE))


@kernel
def fuse(colour: Floats, structure: Floats, rank: int, table: Bytes) -> None:
    """From two `ratings`, the level of each pair of clusters. Structure is cut where both rank far out."""
    colour_cut, structure_cut = ranked(colour[1], rank), ranked(structure[1], rank)
    saliency, radii = load(structure, (0, 0), MOST_CLUSTERS), load(structure, (1, 0), MOST_CLUSTERS)
    for cluster in range(MOST_CLUSTERS):
        own, radius = filled(colour[0, cluster], MOST_CLUSTERS), colour[1, cluster]
        fused = (own + saliency) * 0.5
        if radius > colour_cut:
            fused = where(radii <= structure_cut, fused, where(radii > radius, own, 0))
        store(table, (cluster, 0), fused * 255 + 0.5)


@kernel
def look_up_pairs(first: Bytes, second: Bytes, table: Bytes, levels: Bytes) -> None:
    for pixel in range(len(levels)):
        levels[pixel] = table[first[pixel], second[pixel]]
