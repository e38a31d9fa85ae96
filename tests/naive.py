"""Slow and obvious twins of the kernels, and inputs for both."""

from itertools import pairwise

import cv2
import numpy as np
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

seeds, grid_sides = st.integers(0, 10_000), st.sampled_from([8, 16, 24, 40])


def blotchy(seed, height, width):
    """Planes with regions of like colour, so that arms have all lengths."""
    random = np.random.default_rng(seed)
    coarse = random.integers(0, 200, (3, height // 3 + 1, width // 3 + 1)).repeat(3, 1).repeat(3, 2)
    return np.uint8(coarse[:, :height, :width] + random.integers(0, 40, (3, height, width)))


def lab(planes):
    """OpenCV's, with each channel from 0 to 255."""
    values = cv2.cvtColor(np.float32(np.dstack(planes) / 255), cv2.COLOR_BGR2Lab)
    return np.moveaxis(values * (2.55, 1, 1) + (0, 128, 128), 2, 0)


def scaled_rows(plane, count, *, at_once):
    """Halve the rows while there are twice too many, then interpolate. The last one fills any gap."""
    halvings = max(int(np.log2(len(plane) / count)), 0)
    length = len(plane) / 2**halvings
    for block in [2**halvings] if at_once else [2] * halvings:
        plane = np.pad(plane, ((0, -len(plane) % block), (0, 0)), "edge")
        plane = plane.reshape(-1, block, plane.shape[1]).mean(axis=1)
    places = (np.arange(count) + 0.5) * length / count - 0.5
    return np.array([np.interp(places, np.arange(len(plane)), column) for column in plane.T]).T


def stretched(values):
    return (values - values.min()) / np.ptp(values) if np.ptp(values) else values * 0


def cluster_ratings(sums, falloff, border):
    sizes, radii, means = sums[:, 0], sums[:, 1] / sums[:, 0], sums[:, 4:] / sums[:, :1]
    distances, neighbours = cdist(means, means, "sqeuclidean"), max(round(len(sums) / 4), 2)
    rarity = distances @ sizes
    if len(sums) > neighbours:
        near = distances <= np.sort(distances)[:, neighbours - 1, None]
        weights = ((distances * near).sum(axis=1, keepdims=True) - distances + 1e-3) * near
        rarity = weights @ rarity / weights.sum(axis=1)
    rarity *= np.exp(-((falloff * radii) ** 2)) * (stretched(np.exp(-border * sums[:, 2])) if border else 1)
    return np.array([stretched(rarity), radii])


def arms(planes, limit, tolerance):
    height, width = planes.shape[1:]
    result = np.zeros((4, height, width), int)
    for (arm, y, x), _ in np.ndenumerate(result):
        dy, dx = [(0, -1), (0, 1), (-1, 0), (1, 0)][arm]
        for step in range(1, limit + 1):
            far_y, far_x = y + step * dy, x + step * dx
            if not (0 <= far_y < height and 0 <= far_x < width):
                break
            if np.abs(planes[:, far_y, far_x].astype(int) - planes[:, y, x]).max() > tolerance:
                break
            result[arm, y, x] = step
    return result


def region_sums(values, arms):
    left, right, up, down = arms.astype(int)
    result = np.zeros_like(values)
    for y, x in np.ndindex(values.shape[:2]):
        for row in range(y - up[y, x], y + down[y, x] + 1):
            result[y, x] += values[row, x - left[row, x] : x + right[row, x] + 1].sum(axis=0)
    return result


def cross_filter(values, arms):
    ones = np.ones_like(values)
    return region_sums(region_sums(values, arms), arms) / region_sums(region_sums(ones, arms), arms)


def gradients(planes):
    """The strongest channel's dx and dy, without the first and last column."""
    padded = np.pad(planes.astype(float), ((0, 0), (1, 1), (0, 0)), "edge")
    dx, dy = padded[:, 1:-1, 2:] - padded[:, 1:-1, :-2], padded[:, 2:, 1:-1] - padded[:, :-2, 1:-1]
    strongest = (dx**2 + dy**2).argmax(axis=0)[None]
    return np.take_along_axis(dx, strongest, 0)[0], np.take_along_axis(dy, strongest, 0)[0]


def joining_costs(features, seeds):
    differences = features.T[:, None].astype(float) - seeds
    return (differences[..., 3:] ** 2).sum(axis=2) * np.linalg.norm(differences[..., :3], axis=2)


def recursive_smooth(values, links):
    values = values.astype(float)
    for y in range(1, len(values)):
        values[y] = (1 - links[y - 1]) * values[y] + links[y - 1] * values[y - 1]
    for y in reversed(range(len(values) - 1)):
        values[y] = (1 - links[y]) * values[y] + links[y] * values[y + 1]
    return values


def guided_filter(image, values, ridge):
    image, values = np.pad(image.astype(float), ((1, 1), (1, 1), (0, 0)), "edge"), np.pad(values, 1, "edge")
    fits = np.zeros((len(values) - 2, values.shape[1] - 2, 4))
    for y, x in np.ndindex(fits.shape[:2]):
        colours, targets = image[y : y + 3, x : x + 3].reshape(9, 3), values[y : y + 3, x : x + 3].reshape(9)
        centred = colours - colours.mean(axis=0)
        slopes = np.linalg.solve(centred.T @ centred / 9 + ridge * np.eye(3), centred.T @ targets / 9)
        fits[y, x] = *slopes, targets.mean() - slopes @ colours.mean(axis=0)
    return fits


def joining_seeds(samples, draws, count):
    """Greedy k-means++ from the first sample, as indices."""
    costs, chosen = joining_costs(samples, samples.T), [0]
    while len(chosen) < count:
        nearest = costs[:, chosen].min(axis=1)
        candidates = (nearest * draws[len(chosen) - 1]).argmax(axis=1)
        chosen.append(min(candidates, key=lambda one: np.minimum(nearest, costs[:, one]).sum()))
    return chosen


def sums_by_label(values, labels, count):
    return np.array([values[:, labels == label].sum(axis=1) for label in range(count)])


def swept_barriers(values, low, high):
    low, high, rows = low.copy(), high.copy(), len(values)
    for y, before in [
        *((y, y - 1) for y in range(1, rows)),
        *((y, y + 1) for y in reversed(range(rows - 1))),
    ]:
        for x, value in enumerate(values[y]):
            path = min(low[before, x], value), max(high[before, x], value)
            if path[1] - path[0] < high[y, x] - low[y, x]:
                low[y, x], high[y, x] = path
    return low, high


def barrier_distance(values):
    low, high = np.zeros_like(values), np.full_like(values, 255)
    for edge in (np.s_[0], np.s_[:, 0], np.s_[:, -1]):
        low[edge] = high[edge] = values[edge]
    for _ in range(4):
        low, high, values = (one.T for one in (*swept_barriers(values, low, high), values))
    return (high - low).astype(int)


def nearest_centres(features, centres, reach):
    """Each pixel's distance from each centre, which is infinite outside that centre's window."""
    height, width = features.shape[1:]
    distances = np.full((len(centres), height, width), np.inf)
    for offered, centre in zip(distances, centres, strict=True):
        y, left = int(centre[-2] + 0.5), min(max(int(centre[-1]) + 1 - reach, 0), width - 2 * reach)
        covered = np.s_[max(y - reach, 0) : y + reach + 1, left : left + 2 * reach]
        offered[covered] = ((features[:-2] - centre[:-2, None, None]) ** 2).sum(axis=0)[covered]
    return distances


def resampled_rows(plane, edges):
    """Catmull and Rom's cubic, widened where rows are squeezed, with the edge rows repeated."""
    rows, result = np.arange(-40, len(plane) + 40), []
    for start, end in pairwise(edges):
        x = np.abs(rows - (start + end - 1) / 2) / max(end - start, 1)
        weights = np.select(
            [x < 1, x < 2], [1.5 * x**3 - 2.5 * x**2 + 1, -0.5 * x**3 + 2.5 * x**2 - 4 * x + 2]
        )
        result.append(weights @ plane[np.clip(rows, 0, len(plane) - 1)] / weights.sum())
    return np.array(result)


def tone_mapped(colour, tables, knee, system_gamma):
    """One 10-bit YCbCr colour as 8-bit SDR YCbCr."""
    (to_index, gamut, to_planes), lights, _ = tables
    indices = np.clip(to_index @ [*colour, 1], 0, len(lights) - 1).astype(int)
    light = np.maximum(gamut @ [*lights[indices], 1], 0)
    if system_gamma:
        light *= (light @ (0.0722, 0.7152, 0.2126)) ** 0.2
    if (excess := light.max() - knee) > 0:
        light *= (knee + (1 - knee) * excess / (excess + 1 - knee)) / light.max()
    return to_planes @ [*light ** (1 / 2.4), 1]


def activated(values, activation):
    return [values, np.maximum(values, 0), values * np.clip(values / 6 + 0.5, 0, 1)][activation]


def neighbourhoods(features, stride):
    """The 3 × 3 pixels around each, as (H, W, 9, C), with zeros outside."""
    height, width, _ = features.shape
    padded = np.pad(features, [(1, 1), (1, 1), (0, 0)])
    shifted = [padded[y : y + height : stride, x : x + width : stride] for y in range(3) for x in range(3)]
    return np.stack(shifted, axis=2)
