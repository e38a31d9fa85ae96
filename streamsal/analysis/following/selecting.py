"""From a point or a box to the mask of the thing that is meant."""

from collections.abc import Iterator, Sequence
from math import sqrt
from typing import NamedTuple, cast

import cv2
import numpy as np

from streamsal.analysis.following.looking import Scene
from streamsal.analysis.following.parts import Mask, grown
from streamsal.analysis.following.settings import FollowSettings
from streamsal.analysis.following.thing import LEAST_PART, Thing
from streamsal.analysis.shrinking import bounds
from streamsal.analysis.subject.curves import logistic
from streamsal.image.picture import Box
from streamsal.kernels.arrays import Floats

_BOX_MARGINS = (0.0, 0.08, 0.2)
_USUAL_FILL = 0.2
"""If the network marks less of a box, it does not know the thing, and the box's middle stands in."""
_BOX_NETWORK_WEIGHT = 0.7
_POINT_CROPS = (0.15, 0.25, 0.4, 0.6, 0.9, 1.4)
"""The sides of the first crops around a point, as shares of the frame's."""
_LOOKS_AT_EACH = 2
_SURE = 2
"""Log odds. A crisp mask has few cells between this and its negative."""
_LEAST_QUALITY = 0.3
_NECK, _BODY = 0.4, 0.75
"""Thicknesses, as shares of the thing's at the point."""
_TOLERANCES, _LEAST_PATCH = (12, 24), 9
"""In levels, and in cells."""
_FILL = 4 | cv2.FLOODFILL_FIXED_RANGE | cv2.FLOODFILL_MASK_ONLY


def thing_in_box(settings: FollowSettings, scene: Scene, box: Box) -> Floats:
    """The network's opinions from three crops, and then what looks like that."""
    extent = np.array(box[2:], float)
    middle, inside = box[:2] + extent / 2, np.zeros(scene.shape, np.float32)
    inside[box.slices] = 1
    looks = [scene.look_at(middle, extent, margin) for margin in _BOX_MARGINS]
    opinions = [scene.filled_out(look.crop, look.log_odds) for look in looks]
    weights = [(_fit(opinion > 0, box) + 0.01) ** 3 for opinion in opinions]
    odds: Floats = np.average(np.maximum(opinions, -20), 0, weights).astype(np.float32)
    marked = logistic(odds)
    known = min(float(marked[box.slices].mean()) / _USUAL_FILL, 1)

    y, x = np.ogrid[: scene.shape[0], : scene.shape[1]]
    off_middle = ((x + 0.5 - middle[0]) / extent[0]) ** 2 + ((y + 0.5 - middle[1]) / extent[1]) ** 2
    ellipse = np.clip(2 - 8 * off_middle, 0, 1).astype(np.float32)
    rough = np.maximum(marked, (1 - known) * ellipse) * inside
    look = scene.look_at(middle, extent, settings.margin)
    alike = scene.filled_out(look.crop, Thing(settings, scene, rough).by_its_looks(scene, look))
    alike += _BOX_NETWORK_WEIGHT * known * odds.clip(-6)
    return logistic(alike) * inside


def _fit(mask: Mask, box: Box) -> float:
    """1 for a mask that reaches all sides of the box, and no further."""
    within = mask[box.slices].astype(np.uint8)
    _, _, width, height = cv2.boundingRect(within)
    return float(width * height / within.size * within.sum() / (mask.sum() + 1))


class _Candidate(NamedTuple):
    mask: Mask
    belief: Floats
    quality: float
    """From 0 to 1: how crisp the mask is, and how little the crop has cut it off."""
    centrality: float
    """From 0 to 1. People point at a thing's body, not at its edge or a limb."""


def thing_at_point(
    settings: FollowSettings, scene: Scene, point: tuple[int, int], elsewhere: Sequence[tuple[int, int]]
) -> Floats | None:
    """The mask on which looks at many scales agree. It leaves out the other things' points, `elsewhere`."""
    candidates = [one for share in _POINT_CROPS for one in _candidates(settings, scene, point, share)]
    good = [one for one in candidates if one.quality >= _LEAST_QUALITY]
    alone = [one for one in good if not any(one.mask[y, x] for x, y in elsewhere)]
    if not good:
        return _patch_of_one_colour(scene, point)

    def merit(one: _Candidate) -> float:
        votes = sum((one.mask & other.mask).sum() / (one.mask | other.mask).sum() for other in candidates)
        return float(one.quality * one.centrality**0.7 * votes)

    best = max(alone or good, key=merit)
    if alone:
        return best.belief
    y, x = np.ogrid[: scene.shape[0], : scene.shape[1]]
    distances = [np.hypot(x - across, y - down) for across, down in (point, *elsewhere)]
    return best.belief * (np.argmin(distances, axis=0) == 0)


def _patch_of_one_colour(scene: Scene, point: tuple[int, int]) -> Floats | None:
    """For a thing that the network does not know. It needs a clear edge, at which both tolerances stop."""
    narrow, wide = (
        cv2.floodFill(scene.image.copy(), None, point, 0, [levels] * 3, [levels] * 3, _FILL)[2][1:-1, 1:-1]
        for levels in _TOLERANCES
    )
    bounded = _LEAST_PATCH <= wide.sum() < min(1.5 * narrow.sum(), wide.size / 4)
    return wide.astype(np.float32) if bounded else None


def _candidates(
    settings: FollowSettings, scene: Scene, point: tuple[int, int], share: float
) -> Iterator[_Candidate]:
    """What lies under the point in a crop of that size, and then in a crop around that."""
    (x, y), side = point, share * sqrt(scene.shape[0] * scene.shape[1])
    look = scene.look_at(np.array(point, float), np.array([side, side]), 0)
    for _ in range(_LOOKS_AT_EACH):
        odds = scene.filled_out(look.crop, look.log_odds)
        parts = cv2.connectedComponents((odds > 0).view(np.uint8))[1]
        if not parts[y, x]:
            return
        whole = parts == parts[y, x]
        mask = _without_neighbours(whole, _depths(whole & (odds > _SURE)), point)
        near = grown(mask, 2) & (mask | ~whole)
        crispness = (mask & (odds > _SURE)).sum() / (near & (odds > -_SURE)).sum()
        cut_off = (mask & grown(np.isinf(odds), 1)).sum() / sqrt(mask.sum())
        depths = _depths(mask)
        centrality = (_depth_near(point, depths) + 1) / (float(depths.max()) + 1)
        yield _Candidate(mask, logistic(odds) * near, crispness / (1 + 4 * cut_off), centrality)
        look = scene.look_at(*bounds(mask, LEAST_PART), settings.margin)


def _without_neighbours(mask: Mask, depths: Floats, point: tuple[int, int]) -> Mask:
    """Cut off any other body that hangs on by a neck. Limbs have no body of their own, and stay."""
    depth = _depth_near(point, depths)
    cores = cv2.connectedComponents((depths > _NECK * depth).view(np.uint8))[1]
    bodies = np.isin(cores, cores[depths >= _BODY * depth]) & (cores > 0)
    if not bodies.any():
        return mask
    nearest = cv2.distanceTransformWithLabels((~bodies).view(np.uint8), cv2.DIST_L2, 3)[1]
    return mask & (nearest == nearest[point[::-1]])


def _depths(mask: Mask) -> Floats:
    """Each cell's distance from the outside."""
    return cast(Floats, cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1])


def _depth_near(point: tuple[int, int], depths: Floats) -> float:
    x, y = point
    return float(depths[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3].max())
