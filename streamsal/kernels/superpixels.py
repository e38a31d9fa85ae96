"""Weighted k-means for Linear Spectral Clustering, and paths between the superpixels."""

import numpy as np
from numpy import float32, int32, uint64

from streamsal.kernels.arrays import Bytes, Floats, Integers
from streamsal.kernels.compiling import kernel
from streamsal.kernels.loads import gather, load, store
from streamsal.kernels.maths import LOG2_E, distance, extremes_and_mean, fitted_quartic, quartic, two_to_the
from streamsal.kernels.vectors import RUN, converted, filled, greatest, total, viewed

DIMENSIONS = 10
"""Two for each Lab channel, then two for each coordinate."""
SPACING = RUN // 2
"""Cells between seeds. A centre searches this far to every side."""
LABEL_MASK = 0xFFF
_COSINE = fitted_quartic(lambda level: np.cos(level / 255 * np.pi / 2), 0, 255)


@kernel
def embed(lab: Bytes, places: Floats, features: Floats, weights: Floats) -> None:
    """Put cells of `lab` (3, N) and `places` (4, N) where weighted k-means minimises the normalised cut."""
    for cell in range(0, len(weights), RUN):
        for channel in range(3):
            levels, scale = converted(load(lab, (channel, cell), RUN), float32), 2.55 if channel else 1.0
            store(features, (2 * channel, cell), quartic(levels, _COSINE) * scale)
            store(features, (2 * channel + 1, cell), quartic(255 - levels, _COSINE) * scale)
        for index in range(4):
            store(features, (6 + index, cell), load(places, (index, cell), RUN))
    weights[:] = 0
    for index in range(DIMENSIONS):
        mean = extremes_and_mean(features[index])[2]
        for cell in range(0, len(weights), RUN):
            store(weights, cell, load(weights, cell, RUN) + load(features, (index, cell), RUN) * mean)
    for cell in range(0, len(weights), RUN):
        scale = 1 / load(weights, cell, RUN)
        for index in range(DIMENSIONS):
            store(features, (index, cell), load(features, (index, cell), RUN) * scale)


@kernel
def means_by_label(values: Floats, weights: Floats, labels: Integers, step: int, means: Floats) -> None:
    """The weighted `means` (F + 1, K) of every `step`th of `values` (F, N), with the summed weights last."""
    means[:] = 0
    totals = means[len(values)]
    for cell in range(0, len(labels), step):
        label, weight = uint64(labels[cell]), weights[cell]
        for index in range(len(values)):
            means[index, label] += weight * values[index, uint64(cell)]
        totals[label] += weight
    for index in range(len(values)):
        for centre in range(len(totals)):
            means[index, centre] /= totals[centre] + float32(1e-9)


@kernel
def claim_nearest(features: Floats, centres: Floats, labels: Integers) -> None:
    """Give each cell to the nearest centre whose window covers it.

    `features` (F, N) and `centres` (F + 1, K) have y and x after their `DIMENSIONS`. Positive floats order
    as their bits do, so `labels` (H, W) holds distance above label until the end.
    """
    height, width = labels.shape
    for cell in range(0, labels.size, RUN):
        store(labels, cell, load(labels, cell, RUN) | 0x7F000000)
    for label in range(centres.shape[1]):
        middle = int(centres[DIMENSIONS, label] + 0.5)
        left = min(max(int(centres[DIMENSIONS + 1, label]) + 1 - SPACING, 0), width - RUN)
        for y in range(
            max(middle - SPACING, 0), min(middle + SPACING + 1, height) if centres[-1, label] else 0
        ):
            cell, squares = y * width + left, filled(float32(0), RUN)
            for index in range(DIMENSIONS):
                apart = load(features, (index, cell), RUN) - centres[index, label]
                squares += apart * apart
            store(labels, cell, min(load(labels, cell, RUN), viewed(squares, int32) & ~LABEL_MASK | label))
    for cell in range(0, labels.size, RUN):
        store(labels, cell, load(labels, cell, RUN) & LABEL_MASK)


@kernel
def link_neighbours(
    labels: Integers, colours: Floats, touching: Floats, links: Integers, lengths: Floats
) -> int:
    """List the superpixels that touch in `links` (L, 2), with the distances of their `colours` (3, K).

    Returns their number. `touching` (K, K) is scratch, and L is twice the number of cells.
    """
    touching[:], count = 0, 0
    for y in range(labels.shape[0] - 1):
        for x in range(labels.shape[1] - 1):
            here = uint64(labels[y, x])
            for there in (uint64(labels[y, x + 1]), uint64(labels[y + 1, x])):
                if (here != there) & (touching[here, there] == 0):
                    touching[here, there] = touching[there, here] = 1
                    squared = float32(0)
                    for channel in range(3):
                        squared += (colours[channel, here] - colours[channel, there]) ** 2
                    links[count, 0], links[count, 1], lengths[count] = here, there, np.sqrt(squared)
                    count += 1
    return count


@kernel
def shortest_paths(links: Integers, lengths: Floats, longest: float, paths: Floats) -> None:
    """Fill `paths` (K, K), up to the `longest` that matters, by Bellman and Ford. K is whole runs."""
    paths[:] = longest
    for node in range(len(paths)):
        paths[node, node] = 0
    first, end, step = 0, len(lengths), 1
    while True:
        gains = filled(float32(0), RUN)
        for link in range(first, end, step):
            one, other, length = links[link, 0], links[link, 1], lengths[link]
            for node in range(0, len(paths) if length < longest else 0, RUN):
                near, far = load(paths, (one, node), RUN), load(paths, (other, node), RUN)
                gains = max(gains, distance(near, far) - length)
                store(paths, (one, node), min(near, far + length))
                store(paths, (other, node), min(far, near + length))
        if greatest(gains) < longest / 1000:
            return
        first, end, step = end - step, first - step, -step


@kernel
def share_along_paths(paths: Floats, spread: float, values: Floats, members: Floats, out: Floats) -> None:
    """Average the `values` of superpixels that have `members`, by a Gaussian of the `paths` between them."""
    count = len(paths)
    for start in range(count):
        sums = weights = filled(float32(0), RUN)
        for end in range(0, count, RUN):
            spreads = load(paths, (start, end), RUN) * (1 / spread)
            weight = two_to_the(spreads * spreads * (-LOG2_E / 2)) * min(load(members, end, RUN), 1)
            sums, weights = sums + weight * load(values, end, RUN), weights + weight
        out[start] = total(sums) / total(weights)


@kernel
def look_up(values: Floats, labels: Integers, out: Floats) -> None:
    for cell in range(0, out.size, RUN):
        store(out, cell, gather(values, load(labels, cell, RUN), 1))
