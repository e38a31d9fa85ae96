"""Finding a dissolve: a frame that is a mix of an earlier and a later one, which have little in common."""

from collections import deque
from math import inf

import numpy as np

from streamsal.image.picture import Picture
from streamsal.image.planes import resized
from streamsal.kernels.arrays import Floats

_INTERVAL, _STEPS = 0.12, (1, 2, 3, 4, 6, 8)
"""The seconds between looks, and how many looks half of a dissolve may take."""
_SAMPLED, _SHAPE = (128, 72), (18, 32)
_LEAST_CONTRAST, _MOST_ALIKE = 8, 0.8
"""Of the two ends: in levels, and as a correlation. That leaves out fades and changes of light."""
_GROWTH = 1.02
"""A dissolve is under way while each look adds this much to the difference between its ends."""
_MOST_ERROR = 0.2
"""Of the difference between the ends. Movement leaves 0.26 or more unexplained."""


class DissolveWatcher:
    def __init__(self) -> None:
        self._looks: deque[tuple[float, Floats]] = deque(maxlen=2 * _STEPS[-1] + 1)
        self._due = -inf
        self._widest = 0.0, 0.0
        """Of the mixes so far, the greatest difference between the ends, and the time of that mix."""

    def middle_before(self, picture: Picture, time: float) -> float | None:
        """Take a shot's next frame. Returns the time of the middle of a dissolve that it completes."""
        if time < self._due:
            return None
        look = resized(picture.brightness(_SAMPLED, rough=True).astype(np.float32), _SHAPE).ravel()
        looks, self._due = self._looks, time + _INTERVAL - 1e-3
        looks.append((time, look - look.mean()))
        before = self._widest[0]
        for step in (step for step in _STEPS if 2 * step < len(looks)):
            (_, first), (middle, mixed), (_, last) = (looks[-1 - back * step] for back in (2, 1, 0))
            if _is_a_mix(first, mixed, last):
                self._widest = max(self._widest, (float(np.linalg.norm(last - first)), middle))
        difference, middle = self._widest
        if not difference or difference > _GROWTH * before:
            return None
        looks.clear()
        self._due, self._widest = 2 * time - middle, (0.0, 0.0)  # Any rest of it is no second one.
        return middle


def _is_a_mix(first: Floats, mixed: Floats, last: Floats) -> bool:
    lengths = np.sqrt([first @ first, last @ last])
    if lengths.min() < _LEAST_CONTRAST * np.sqrt(first.size) or first @ last > _MOST_ALIKE * lengths.prod():
        return False
    change, so_far = last - first, mixed - first
    share = so_far @ change / (change @ change)
    return bool(
        0.3 < share < 0.7 and np.linalg.norm(so_far - share * change) < _MOST_ERROR * np.linalg.norm(change)
    )
