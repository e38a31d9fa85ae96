"""A thing that has not moved keeps the mask with which it was picked out, thin parts included."""

import cv2
import numpy as np

from streamsal.analysis.following.looking import Scene
from streamsal.analysis.following.parts import mean_over
from streamsal.analysis.subject.curves import ramp_of_one
from streamsal.kernels.arrays import Floats

_NOISE = 6
"""The levels by which an unchanged cell may differ."""
_STILL = (0.9, 0.98)
"""The shares of unchanged cells between which the thing comes to count as still."""


class Anchor:
    def __init__(self, scene: Scene, belief: Floats) -> None:
        self._cells, self._belief = scene.image, belief.copy()

    def where(self, scene: Scene) -> Floats:
        """From 0 to 1: the cells of the first mask that still show the thing."""
        change = np.maximum.reduce(cv2.split(cv2.absdiff(scene.image, self._cells)))
        unchanged = (change <= _NOISE).astype(np.float32)
        stillness = ramp_of_one(mean_over(unchanged, self._belief), *_STILL)
        return self._belief * unchanged * np.float32(stillness)
