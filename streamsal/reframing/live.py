"""Framing that cannot look ahead, for sources that can be read only once."""

from math import exp

import numpy as np
from scipy.ndimage import maximum_filter1d

from streamsal.reframing.crop import POSITIONS, corridor, framing_scores, loyalty
from streamsal.reframing.framing import Framing, squeezed_axis
from streamsal.reframing.pad import MARGIN
from streamsal.reframing.profiles import STRIPS, extents, has_subject, profile_of
from streamsal.reframing.warp import importance_of, largest_scale, warped_framing
from streamsal.settings import ModeName
from streamsal.tracking.frame import Frame

_PROFILE_SECONDS = 0.15
_EASE_SECONDS = 0.15
_RELEASE_SECONDS = 1.0
"""How long room that a subject needed is kept for it."""
_WARP_MARGIN = STRIPS // 6
_DEAD_ZONE = 0.06
"""How far the window may be from a good framing before it moves, as a share of its length."""


class _Eased:
    """Follows a target through three lags in a row, so that it starts and stops without a jolt."""

    def __init__(self, value: float) -> None:
        self._stages = [value] * 3

    def toward(self, target: float, elapsed: float) -> float:
        for index, value in enumerate(self._stages):
            target = self._stages[index] = target + (value - target) * exp(-elapsed / _EASE_SECONDS)
        return target


class LiveFramer:
    def __init__(self, mode: ModeName, aspect: float) -> None:
        self._mode, self._aspect = mode, aspect
        self._shot: _ShotFramer | None = None

    def framing(self, frame: Frame) -> Framing:
        if self._shot is None or frame.estimate.cut:
            self._shot = _ShotFramer(frame, self._aspect)
        self._shot.see(frame)
        return {"crop": self._shot.crop, "pad": self._shot.pad, "warp": self._shot.warp}[self._mode]()


class _ShotFramer:
    def __init__(self, frame: Frame, aspect: float) -> None:
        self.content, self._aspect = frame.estimate.content, aspect
        self._axis, self._share = squeezed_axis(self.content, aspect)
        self._time, self._elapsed = -np.inf, np.inf
        self._profile, self._held, self._importance = np.zeros((3, 1, STRIPS), np.float32)
        self._position = POSITIONS // 2
        self._start, self._end = _Eased(0), _Eased(1)

    def see(self, frame: Frame) -> None:
        self._time, self._elapsed = frame.time, frame.time - self._time
        self._profile += (profile_of(frame.estimate, self._axis) - self._profile) * self._rate(
            _PROFILE_SECONDS
        )

    def _rate(self, seconds: float) -> float:
        return 1 - exp(-self._elapsed / seconds)

    def crop(self) -> Framing:
        travel = 1 - self._share
        [scores] = framing_scores(self._profile, self._axis, self._share)
        low, high = corridor(scores, self._position)
        if loyalty(scores[low : high + 1]).max() < 1 or self._elapsed == np.inf:
            low, high = corridor(scores, int(scores.argmax()))
        outside = max(low - self._position, self._position - high) * travel / (POSITIONS - 1)
        if outside > _DEAD_ZONE * self._share or self._elapsed == np.inf:
            self._position = (low + high) // 2
        start = self._start.toward(self._position * travel / (POSITIONS - 1), self._elapsed)
        return Framing.along(self.content, self._axis, start, self._share)

    def pad(self) -> Framing:
        if has_subject(self._profile)[0]:
            self._held = np.maximum(self._held * (1 - self._rate(_RELEASE_SECONDS / 2)), self._profile)
        [begin], [end] = extents(self._held) if self._held.any() else ([0.5], [0.5])
        begin, end = (
            self._start.toward(begin - 2 * MARGIN, self._elapsed),
            self._end.toward(end + 2 * MARGIN, self._elapsed),
        )
        length = min(max(end - begin, self._share), 1)
        return Framing.along(
            self.content, self._axis, min(max((begin + end - length) / 2, 0), 1 - length), length
        )

    def warp(self) -> Framing:
        # With no look-ahead, a wide margin has to be in place before the subject moves into it.
        wanted = importance_of(maximum_filter1d(self._profile, _WARP_MARGIN))
        self._held = np.maximum(self._held * (1 - self._rate(_RELEASE_SECONDS)), wanted)
        self._importance += (self._held - self._importance) * self._rate(_EASE_SECONDS / 2)
        return warped_framing(
            self.content, self._aspect, self._importance[0], largest_scale(self._importance, self._share)
        )
