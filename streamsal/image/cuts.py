"""Telling a cut from fast motion, a flash and a change of exposure.

A frame begins a shot if the last one cannot be turned into it by a tone curve and optical flow, and
that worked much better for the frames before. Fast action fails too, but builds up over several frames.
"""

from collections import deque
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from math import log
from typing import cast

import cv2
import numpy as np

from streamsal.image.flow import flow_between, pulled, pyramid_of
from streamsal.image.picture import Picture
from streamsal.image.planes import grey_of, packed, planar
from streamsal.image.tones import tone_matched
from streamsal.kernels.arrays import Bytes

_WIDTH, _HEIGHT = 64, 36
_FLAT_SPREAD, _REPEAT_LEVELS = 0.7, 0.25
_CUT, _JUMP_CUT = (0.35, 1.0), (0.06, 3.0)
"""The mismatch that a cut exceeds: a floor, and a multiple of the recent frames' worst."""
_RECENT_FRAMES = 3
_SETTLING = 0.3
"""Seconds of repeated frames after which a shot is known to be still."""
_LEAST_RISE = 1.25
"""Unless the plain difference between frames grows by this factor, no flow needs to be found."""
_EXPOSURE_STEP = 0.12
_LONGEST_BLINDNESS = 0.5
"""Seconds of blank frames that a shot survives."""
_WHOLE_SCENE = 0.35
"""The share of the frame that changes when more than a thing in it does."""
_ONE_SIDED = 0.25


class Change(Enum):
    NONE = auto()
    CUT = auto()
    RELIT = auto()
    """The same scene, suddenly brighter or darker."""
    BLIND = auto()
    """A flat or washed-out frame, from which nothing should be learnt."""


class _Thumbnail:
    def __init__(self, picture: Picture, time: float) -> None:
        sampled = packed(picture.bgr((_WIDTH, _HEIGHT), rough=True))
        self.image, self.time = cast(Bytes, cv2.GaussianBlur(sampled, (3, 3), 0, sampled)), time
        means, spreads = cv2.meanStdDev(self.image)
        self.brightness, self.flat = float(means.mean()), bool(spreads.max() < _FLAT_SPREAD)
        self.clipped = np.count_nonzero(self.image > 250) / self.image.size

    @cached_property
    def relief(self) -> Bytes:
        """The distance from the median colour. On a plain ground, only the subject has any."""
        return cast(Bytes, cv2.absdiff(self.image, np.r_[np.median(self.image[::3, ::4], axis=(0, 1)), 0]))

    @property
    def contrast(self) -> float:
        return sum(cv2.mean(self.relief)) / 3


@dataclass
class _Pair:
    """Two frames in a row."""

    before: _Thumbnail
    after: _Thumbnail

    @cached_property
    def difference(self) -> float:
        return cv2.norm(self.before.image, self.after.image, cv2.NORM_L1) / self.after.image.size

    @property
    def changed_share(self) -> float:
        return np.count_nonzero(cv2.absdiff(self.before.image, self.after.image) > 8) / self.after.image.size

    @property
    def relit(self) -> bool:
        return abs(log((self.after.brightness + 8) / (self.before.brightness + 8))) > _EXPOSURE_STEP

    @property
    def is_a_caption(self) -> bool:
        """Nearly all that changed is in the lowest third."""
        upper = [one.image[: _HEIGHT * 2 // 3] for one in (self.before, self.after)]
        return cv2.norm(upper[0], upper[1], cv2.NORM_L1) / upper[0].size < self.difference / 2

    @property
    def is_one_sided(self) -> bool:
        """Something came or went, but not both."""
        reliefs = self.before.relief, self.after.relief
        less, more = sorted(cv2.norm(cv2.subtract(*pair), cv2.NORM_L1) for pair in (reliefs, reliefs[::-1]))
        return less < _ONE_SIDED * more

    @property
    def seconds(self) -> float:
        return self.after.time - self.before.time

    @cached_property
    def mismatch(self) -> float:
        """What cannot be explained, relative to the contrast."""
        # A tone curve can take detail away and cannot bring it back, so it is applied to the richer frame.
        poorer, richer = sorted((self.before, self.after), key=lambda one: one.contrast)
        if abs(poorer.clipped - richer.clipped) > 0.05:
            poorer, richer = sorted((poorer, richer), key=lambda one: -one.clipped)
        return _unexplained(richer.image, poorer.image) / (poorer.contrast + 1)


def _unexplained(source: Bytes, target: Bytes) -> float:
    """The mean levels by which `source` still differs from `target`, after a tone curve and the flow."""
    source, target = planar(tone_matched(source, target)), planar(target)
    shifts = flow_between(pyramid_of(grey_of(target)), pyramid_of(grey_of(source)), (2, 2, 2))
    pairs = zip(source, target, strict=True)
    moved = sum(
        cv2.norm(pulled(plane, shifts), goal.astype(np.float32), cv2.NORM_L1) for plane, goal in pairs
    )
    return min(moved, cv2.norm(source.reshape(3, -1), target.reshape(3, -1), cv2.NORM_L1)) / target.size


class CutWatcher:
    def __init__(self) -> None:
        self._last: _Thumbnail | None = None
        self._recent: deque[_Pair] = deque(maxlen=_RECENT_FRAMES)
        self._began = 0.0

    def change(self, picture: Picture, time: float) -> Change:
        """How this frame relates to the last one that was not blank."""
        last, current = self._last, _Thumbnail(picture, time)
        if current.flat:
            self._last = last if last and 0 <= time - last.time <= _LONGEST_BLINDNESS else None
            return Change.BLIND
        self._last = current
        if last is None:
            self._recent.clear()
            self._began = time
            return Change.CUT
        pair = _Pair(last, current)
        if pair.difference < _REPEAT_LEVELS:  # A repeated frame says nothing of how fast things move.
            if self._recent and time - self._recent[-1].after.time > _SETTLING:
                self._recent.clear()
            return Change.NONE
        if self._is_cut(pair):
            self._recent.clear()
            self._began = time
            return Change.CUT
        self._recent.append(pair)
        if current.clipped > last.clipped + 0.6:
            return Change.BLIND
        return Change.RELIT if pair.relit else Change.NONE

    def _is_cut(self, pair: _Pair) -> bool:
        recent = self._recent
        if pair.difference < max(_LEAST_RISE * min((one.difference for one in recent), default=0), 1):
            return False
        # Before a scene that stays, a caption or a thing may come or go, and in a time-lapse it may jump.
        if pair.changed_share < _WHOLE_SCENE and (
            pair.seconds > _LONGEST_BLINDNESS or pair.is_a_caption or pair.is_one_sided
        ):
            return False
        if pair.difference < _JUMP_CUT[0] * pair.after.contrast or pair.mismatch < _JUMP_CUT[0]:
            return False
        worst = max(
            (one.mismatch for one in recent),
            default=0 if pair.after.time - self._began > _SETTLING else _CUT[0],
        )
        # A small jump counts only between frames that are evenly spaced, close together and lit alike.
        even = bool(recent) and pair.seconds < min(1.5 * recent[-1].seconds, _LONGEST_BLINDNESS)
        kinds = [_CUT, _JUMP_CUT] if even and not pair.relit else [_CUT]
        return any(pair.mismatch > floor + rise * worst for floor, rise in kinds)
