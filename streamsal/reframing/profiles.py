"""What the planners keep of a video: for each frame, how much subject lies in each strip."""

from array import array
from dataclasses import dataclass, field
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from streamsal.analysis.enlarge import Estimate
from streamsal.image.picture import Box
from streamsal.kernels.arrays import Doubles, Floats
from streamsal.reframing.framing import ACROSS, squeezed_axis
from streamsal.tracking.frame import Frame

STRIPS = 96
LEAST_SUBJECT = 0.002
"""A frame with less of its area marked has no subject."""
_STRAY = 0.01
"""The share of a subject that may lie beyond either end of its extent."""
_LONGEST_INTERVAL = 0.5
_HEAD_ROOM = 0.1
"""The share of a window to leave above a head."""


def profile_of(estimate: Estimate, axis: int) -> Floats:
    """The share of each of `STRIPS` columns, or rows, that is subject."""
    means = estimate.coarse.mean(axis=0 if axis == ACROSS else 1)
    return cast(Floats, cv2.resize(means[None], (STRIPS, 1), interpolation=cv2.INTER_AREA)[0])


def has_subject(profiles: Floats) -> NDArray[np.bool_]:
    return np.asarray(profiles.mean(axis=-1) >= LEAST_SUBJECT)


def extents(profiles: Floats) -> tuple[Doubles, Doubles]:
    """Where the subjects of `profiles` (N, STRIPS) begin and end, from 0 to 1."""
    totals = profiles.cumsum(axis=1)
    whole = totals[:, -1:]
    return (totals < whole * _STRAY).sum(axis=1) / STRIPS, (
        (totals < whole * (1 - _STRAY)).sum(axis=1) + 1
    ) / STRIPS


def heads(profiles: Floats, share: float) -> Floats:
    """Row profiles in which a subject too tall for the window is replaced by its top."""
    top, bottom = (end[:, None] for end in extents(profiles))
    places, room = (np.arange(STRIPS) + 0.5) / STRIPS, share * (1 - 2 * _HEAD_ROOM)
    upper = ((places >= top) & (places <= top + room)) * profiles.max(axis=1, keepdims=True)
    return np.where(bottom - top > room, upper, profiles)


@dataclass
class ShotProfile:
    """The frames of one shot."""

    content: Box
    aspect: float
    _times: array[float] = field(default_factory=lambda: array("d"))
    _paced: array[float] = field(default_factory=lambda: array("d"))
    _levels: bytearray = field(default_factory=bytearray)

    @property
    def axis(self) -> int:
        return squeezed_axis(self.content, self.aspect)[0]

    @property
    def share(self) -> float:
        """How much of the content a window holds along `axis`."""
        return squeezed_axis(self.content, self.aspect)[1]

    @property
    def times(self) -> Doubles:
        return np.array(self._times)

    @property
    def paced_times(self) -> Doubles:
        """The times with long pauses cut short, so that planning costs what the frames do at any rate."""
        return np.array(self._paced)

    @property
    def profiles(self) -> Floats:
        levels = np.frombuffer(self._levels, np.uint8).reshape(-1, STRIPS)
        return np.square(levels * np.float32(1 / 255))

    @property
    def empty(self) -> bool:
        return self._levels.count(0) == len(self._levels)

    def add(self, frame: Frame) -> float:
        """Returns the frame's paced time."""
        # Roots keep a small subject's few levels apart.
        levels = np.rint(255 * np.sqrt(profile_of(frame.estimate, self.axis))).astype(np.uint8)
        return self._add(frame.time, levels.tobytes())

    def _add(self, time: float, levels: bytes) -> float:
        pause = min(time - self._times[-1], _LONGEST_INTERVAL) if self._times else 0
        self._paced.append(sum(self._paced[-1:]) + pause)
        self._times.append(time)
        self._levels += levels
        return self._paced[-1]

    def hand_over(self, first: int, following: ShotProfile) -> None:
        """Give the frames from the `first` on to the next shot."""
        for number, time in enumerate(self._times[first:], first):
            following._add(time, bytes(self._levels[number * STRIPS : (number + 1) * STRIPS]))
        del self._times[first:], self._paced[first:], self._levels[first * STRIPS :]
