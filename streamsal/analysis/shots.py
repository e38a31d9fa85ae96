"""Telling a shot cut from fast motion, a flash and a change of exposure."""

from enum import Enum, auto

import cv2
import numpy as np

from streamsal.image.picture import resize
from streamsal.image.tones import tone_matched
from streamsal.kernels.arrays import Bytes

_THUMBNAIL = (24, 40, 3)
_LEAST_CUT, _CUT_RISE, _CUT_MARGIN = 0.6, 1.2, 0.3
"""Unrelated pictures mismatch by over 0.7. So may fast action, but that builds up over frames."""
_CHANGED_LEVELS, _CHANGED_SHARE = 8, 0.35
"""A cut changes much of the frame, unlike a subject that appears before a plain wall."""
_EXPOSURE_STEP = 0.12
_LONGEST_BLINDNESS = 0.5
"""Seconds of blank or dazzled frames that a shot survives."""


class Change(Enum):
    NONE = auto()
    CUT = auto()
    RELIT = auto()
    """The same scene, suddenly brighter or darker."""
    BLIND = auto()
    """A flat or washed-out frame, from which nothing should be learnt."""


def _clipped(image: Bytes) -> float:
    return np.count_nonzero(image > 250) / image.size


def _mismatch(first: Bytes, second: Bytes) -> float:
    """What is left after the best shift and tone curve, relative to the picture's own contrast."""
    # A curve can take detail away and cannot bring it back, so it is applied to the richer picture.
    if _clipped(first) > _clipped(second) + 0.05 or (
        _clipped(first) + 0.05 > _clipped(second) and first.std() < second.std()
    ):
        first, second = second, first
    middle = second[3:-3, 4:-4]
    error = float(cv2.matchTemplate(tone_matched(first, second), middle, cv2.TM_SQDIFF).min()) / middle.size
    return float(np.sqrt(max(error, 0) / (np.square(cv2.meanStdDev(middle)[1]).mean() + 100)))


class ShotWatcher:
    def __init__(self) -> None:
        self._previous: Bytes | None = None
        self._before: tuple[Bytes, Bytes] | None = None
        self._time = 0.0

    def change(self, image: Bytes, time: float, *, flat: bool) -> Change:
        """How this BGR frame relates to the last one that could be seen."""
        current = np.empty(_THUMBNAIL, np.uint8)
        resize(image, current)
        previous, recent = self._previous, 0 <= time - self._time <= _LONGEST_BLINDNESS
        if flat or (previous is not None and recent and _clipped(current) > _clipped(previous) + 0.6):
            self._previous = previous if recent else None
            return Change.BLIND
        before, self._before = self._before, None if previous is None else (previous, current)
        self._previous, self._time = current, time
        if previous is None:
            return Change.CUT
        if np.count_nonzero(cv2.absdiff(previous, current) > _CHANGED_LEVELS) < _CHANGED_SHARE * current.size:
            return Change.NONE
        mismatch = _mismatch(previous, current)
        if (
            mismatch > _LEAST_CUT
            and mismatch > _CUT_RISE * (_mismatch(*before) if before else 0.3) + _CUT_MARGIN
        ):
            self._before = None
            return Change.CUT
        return (
            Change.RELIT
            if abs(np.log((current.mean() + 8) / (previous.mean() + 8))) > _EXPOSURE_STEP
            else Change.NONE
        )
