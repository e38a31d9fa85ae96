"""Tracked objects at full size, cut from the map where the tracker saw them on its small grid."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from streamsal.image.picture import Box
from streamsal.kernels import masks
from streamsal.kernels.arrays import Bytes, Integers, buffer
from streamsal.tracking.polygons import polygon_of
from streamsal.tracking.rle import run_length_encoding

_REACH = 2
"""Cells by which an object's full-size edge may lie outside its cells."""
_SURROUNDINGS = np.ones((2 * _REACH + 1,) * 2, np.uint8)


@dataclass(frozen=True, eq=False)
class TrackedObject:
    id: int
    """From 1. It stays with the object from frame to frame, and is never used again."""
    box: tuple[int, int, int, int]
    """x, y, width and height, in pixels."""
    score: float
    """From 0 to 1: how likely it is that this is the subject, and all of it."""
    _patch: Bytes = field(repr=False)
    _shape: tuple[int, int] = field(repr=False)

    @property
    def mask(self) -> NDArray[np.bool_]:
        """A new array of the frame's size."""
        x, y, width, height = self.box
        mask = np.zeros(self._shape, bool)
        mask[y : y + height, x : x + width] = self._patch
        return mask

    @property
    def area(self) -> int:
        return cv2.countNonZero(self._patch)

    @property
    def rle(self) -> dict[str, Any]:
        """The mask in COCO's compressed run-length encoding."""
        return run_length_encoding(self._patch, self.box[:2], self._shape)

    @property
    def polygon(self) -> Integers:
        """The outline as (N, 2) of x and y, in one piece and without holes."""
        return polygon_of(self._patch) + np.array(self.box[:2], np.int32)

    def moved(self, box: tuple[int, int, int, int], shape: tuple[int, int]) -> TrackedObject:
        """The object stretched to fill `box`, in a picture of `shape`."""
        patch = cv2.resize(self._patch, box[2:], interpolation=cv2.INTER_NEAREST_EXACT)
        return TrackedObject(self.id, box, self.score, cast(Bytes, patch), shape)


class Sighting(NamedTuple):
    id: int
    label: int
    score: float


@dataclass(frozen=True, eq=False)
class Sightings:
    """One frame's objects on the tracker's grid."""

    labels: Bytes
    found: list[Sighting]
    content: Box
    level: int

    def objects(self, saliency: Bytes) -> list[TrackedObject]:
        territories = cast(Bytes, cv2.dilate(self.labels, _SURROUNDINGS))
        cv2.copyTo(self.labels, self.labels, territories)
        objects = (self._cut(sighting, territories, saliency) for sighting in self.found)
        return sorted((one for one in objects if one), key=lambda one: -one.score)

    def _cut(self, sighting: Sighting, territories: Bytes, saliency: Bytes) -> TrackedObject | None:
        cells = (territories == sighting.label).view(np.uint8)
        column, row, columns, rows = cv2.boundingRect(cells)
        across, down = (_cell_of_each_pixel(self.content[axis + 2], cells.shape[1 - axis]) for axis in (0, 1))
        left, right = across.searchsorted([column, column + columns]).tolist()
        top, bottom = down.searchsorted([row, row + rows]).tolist()
        if left == right or top == bottom:
            return None
        patch, corner = (
            buffer(bottom - top, right - left, dtype=np.uint8),
            (left + self.content.x, top + self.content.y),
        )
        line = np.zeros(2 * (right - left + masks.STRIP), np.uint8)
        left, top, right, bottom = masks.cut(
            saliency, corner, self.level, cells, across[left:right], down[top:bottom], line, patch
        )
        if right <= left:
            return None
        # A copy, so that an object that is kept holds no more memory than its box needs.
        tight = patch[top:bottom, left:right].copy()
        return TrackedObject(
            sighting.id,
            (corner[0] + left, corner[1] + top, right - left, bottom - top),
            sighting.score,
            tight,
            (saliency.shape[0], saliency.shape[1]),
        )


@lru_cache(8)
def _cell_of_each_pixel(pixels: int, cells: int) -> Integers:
    return ((2 * np.arange(pixels) + 1) * cells // (2 * pixels)).astype(np.int32)
