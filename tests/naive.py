"""Slow and obvious twins of the kernels."""

import numpy as np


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
