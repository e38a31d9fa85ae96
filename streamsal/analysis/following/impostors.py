"""What a thing that is hidden must not be taken for: all that was seen at the same time as it."""

from collections import deque
from collections.abc import Iterator
from typing import cast

import cv2
import numpy as np

from streamsal.analysis.following.looking import Scene
from streamsal.analysis.following.parts import Mask, Parts, grown
from streamsal.analysis.subject.curves import ramp
from streamsal.image.flow import pulled
from streamsal.kernels.arrays import Bytes, Floats

_CHANGE = 3, 10
"""Levels by which a cell may differ and be the same, and from which it is something else."""
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_INTERVAL, _PALETTES = 0.3, 24
"""The seconds between looks for bystanders, and how many sightings are remembered."""
_TWIN = 0.8
"""Colours that are this alike do not tell a bystander from the thing."""
_HABIT = 0.2
"""By how much likeness may change before what was a bystander in the last frame is no longer one."""
_LEAST_CELLS = 20


class Scenery:
    """The frame in which the thing was last seen whole, carried along with the camera."""

    def __init__(self, cells: Bytes, thing: Floats) -> None:
        self._cells, self._thing = cells, thing
        self._shifts: Floats | None = None

    def advance(self, camera_shifts: Floats) -> None:
        earlier = (
            0 if self._shifts is None else np.array([pulled(axis, camera_shifts) for axis in self._shifts])
        )
        self._shifts = camera_shifts + earlier

    def where(self, scene: Scene) -> Floats:
        """From 0 to 1: how far each cell still shows what stood around the thing."""
        assert self._shifts is not None
        across, down = self._shifts + np.indices(scene.shape, np.float32)[::-1]
        around = 1 - cv2.dilate(self._thing, _NEIGHBOURS)
        then, around = (cv2.remap(one, across, down, cv2.INTER_LINEAR) for one in (self._cells, around))
        # A cell may have any value that its neighbours had, since the camera's movement is not exact.
        above = cv2.subtract(scene.image, cv2.dilate(then, _NEIGHBOURS))
        below = cv2.subtract(cv2.erode(then, _NEIGHBOURS), scene.image)
        change = np.maximum.reduce(cv2.split(cv2.max(above, below))).astype(np.float32)
        return (1 - ramp(cast(Floats, cv2.blur(change, (3, 3))), *_CHANGE)) * around


class Twins:
    """Patches of the thing's own colours, which only their history tells from it."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.where: Floats = np.zeros(shape, np.float32)

    def note(self, coloured: Mask, thing: Floats) -> None:
        self.where = (coloured & (Parts(coloured).shares(thing) < 0.1)).astype(np.float32)

    def advance(self, coloured: Mask, shifts: Floats) -> None:
        """For a frame in which too little of the thing shows to tell which patch it is."""
        self.where = (Parts(coloured).shares(pulled(self.where, shifts)) > 0.5).astype(np.float32)


class Bystanders:
    """Other subjects, known by their mix of colours wherever they go."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._time, self._found = -np.inf, np.zeros(shape, bool)
        self._theirs: deque[Floats] = deque(maxlen=_PALETTES)
        self._its: deque[Floats] = deque(maxlen=_PALETTES)

    def note(self, scene: Scene, thing: Floats) -> None:
        if scene.time - self._time >= _INTERVAL:
            self._time, own = scene.time, thing > 0.5
            self._found[:] = False
            self._its.append(_palette(scene, own))
            palettes = (_palette(scene, one & ~own) for one in _subjects(scene) if own[one].mean() < 0.3)
            self._theirs += (palette for palette in palettes if palette @ self._its[-1] < _TWIN)

    def where(self, scene: Scene) -> Mask:
        """The subjects that look more like a bystander than like the thing."""
        found = np.zeros(scene.shape, bool)
        for subject in _subjects(scene) if self._theirs else ():
            palette = _palette(scene, subject)
            theirs, its = (max(one @ palette for one in known) for known in (self._theirs, self._its))
            if theirs + _HABIT * self._found[subject].mean() > its:
                found |= subject
        self._found = found
        return grown(found, 2)


def _subjects(scene: Scene) -> Iterator[Mask]:
    parts = Parts(scene.salient)
    return (parts.labels == label for label in np.flatnonzero(parts.sizes >= _LEAST_CELLS))


def _palette(scene: Scene, mask: Mask) -> Floats:
    """The root of each colour's share, so that the product of two is their Bhattacharyya coefficient."""
    counts = cv2.calcHist([scene.image], [0, 1, 2], mask.view(np.uint8), [12] * 3, [0, 256] * 3)
    return np.sqrt(counts.reshape(-1) / max(counts.sum(), 1), dtype=np.float32)
