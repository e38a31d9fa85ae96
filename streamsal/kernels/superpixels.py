"""Weighted k-means for Linear Spectral Clustering, and paths between the superpixels."""

import numpy as np
from numpy import float32, int32, uint64

from streamsal.kernels.arrays import Floats, Integers
from streamsal.kernels.compiling import kernel

DIMENSIONS = 10
WINDOW = 32
"""The width that a centre searches: a constant, so that a row is a few whole vectors."""
UNREACHED = 1e9
_LABEL_MASK = 0x3FF


@kernel
def sum_by_label(values: Floats, weights: Floats, labels: Integers, sums: Floats) -> None:
    """Sum weighted `values` (F, N) by label into `sums` (K, F + 1), with the weights last."""
    sums[:] = 0
    for pixel in range(len(labels)):
        row, weight = sums[uint64(labels[pixel])], weights[pixel]
        for index in range(len(values)):
            row[index] += weight * values[index, pixel]
        row[len(values)] += weight


@kernel
def claim_nearest(features: Floats, centres: Floats, reach: int, labels: Integers) -> None:
    """Give each pixel to the nearest centre whose window covers it.

    `features` is (10 + 2, H, W) and `centres` (K, 10 + 2), both ending in y and x. Positive floats
    order as their bits do, so `labels` holds distance above label until the end.
    """
    height, width = labels.shape
    flat = labels.reshape(labels.size)
    for pixel in range(len(flat)):
        flat[pixel] |= 0x7F000000
    for label in range(len(centres)):
        centre = centres[label]
        middle = int(centre[DIMENSIONS])
        left = min(max(int(centre[DIMENSIONS + 1]) - WINDOW // 2, 0), width - WINDOW)
        for y in range(max(middle - reach, 0), min(middle + reach + 1, height)):
            best = labels[y, left:]
            for x in range(WINDOW):
                distance = float32(0)
                for index in range(DIMENSIONS):
                    distance += (features[index, y, uint64(left + x)] - centre[index]) ** 2
                best[x] = min(best[x], int32(float32(distance).view(int32) & ~_LABEL_MASK | label))
    for pixel in range(len(flat)):
        flat[pixel] &= _LABEL_MASK


@kernel
def link_neighbours(labels: Integers, colours: Floats, lengths: Floats) -> None:
    """Fill `lengths` (K, K) with the distance of `colours` (K, 3) where two superpixels touch."""
    lengths[:] = UNREACHED
    for y in range(labels.shape[0] - 1):
        for x in range(labels.shape[1] - 1):
            here = labels[y, x]
            for there in (labels[y, x + 1], labels[y + 1, x]):
                if here != there and lengths[here, there] == UNREACHED:
                    squared = float32(0)
                    for channel in range(3):
                        squared += (colours[here, channel] - colours[there, channel]) ** 2
                    lengths[here, there] = lengths[there, here] = np.sqrt(squared)


@kernel
def shortest_paths(lengths: Floats, scratch: Floats) -> None:
    """Turn edge lengths (K, K) into path lengths, by Floyd and Warshall's algorithm."""
    count = len(lengths)
    for node in range(count):
        lengths[node, node] = 0
    for via in range(count):
        for end in range(count):
            scratch[end] = lengths[via, end]
        for start in range(count):
            row, first_leg = lengths[start], scratch[start]
            if first_leg < UNREACHED:
                for end in range(count):
                    row[end] = min(row[end], first_leg + scratch[end])
