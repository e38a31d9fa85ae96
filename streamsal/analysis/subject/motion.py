"""Motion that is the subject's own: optical flow, less the camera's, where the pixels bear it out."""

from collections import deque
from dataclasses import dataclass

import cv2

from streamsal.analysis.subject.background import BackgroundMotion
from streamsal.analysis.subject.settings import MotionSettings
from streamsal.image.flow import flow_between, pulled, pyramid_of
from streamsal.image.tones import tone_matched
from streamsal.kernels import camera, grids
from streamsal.kernels.arrays import Bytes, Floats, buffer
from streamsal.pipeline.timing import lap

UNIT_SECONDS = 1 / 24
"""Speeds are in cells for each of these."""
_SHORTEST_BASELINE = 1 / 36
"""At high frame rates flow is taken from an older frame, so that slow motion stays above the noise."""
_REPEAT_LEVELS, _LONGEST_REPEAT = 2, 0.1


@dataclass(frozen=True)
class Motion:
    shifts: Floats
    """How far across and down (2, H, W) from each cell it lay in the previous frame."""
    camera_shifts: Floats
    """The same, had only the camera moved."""
    own: Floats
    """Velocity with the camera's taken off, as (2, H, W)."""
    evidence: Floats
    surprise: Floats
    """Grey levels by which even the flow fails to predict each cell."""
    camera_speed: float


def is_repeated(grey: Bytes, last: Bytes, elapsed: float) -> bool:
    """Whether a frame is a mere copy of the last, as a change of frame rate makes them."""
    return elapsed < _LONGEST_REPEAT and cv2.norm(grey, last, cv2.NORM_INF) <= _REPEAT_LEVELS


class MotionMeter:
    def __init__(
        self, settings: MotionSettings, grey: Bytes, time: float, passes: tuple[int, int, int]
    ) -> None:
        self._settings, self._passes = settings, passes
        self._past = deque([(time, grey, pyramid_of(grey))], maxlen=16)
        self._background = BackgroundMotion(*grey.shape)

    def measure(self, grey: Bytes, time: float, subject: Floats, *, relit: bool) -> Motion:
        """Compare with an earlier frame. The camera is judged from outside the last `subject`."""
        elapsed = time - self._past[-1][0]
        while len(self._past) > 1 and time - self._past[1][0] >= _SHORTEST_BASELINE:
            self._past.popleft()
        then, earlier, earlier_pyramid = self._past[0]
        if relit:
            earlier = tone_matched(earlier, grey)
            earlier_pyramid = pyramid_of(earlier)
            self._past.clear()
        self._past.append((time, grey, pyramid := pyramid_of(grey)))
        flow = flow_between(pyramid, earlier_pyramid, self._passes)
        lap("subject/flow")

        field, gain, exposure, speed = self._background.move(flow, grey, earlier, subject)
        error = pulled(earlier, flow)
        camera.compare_guesses(grey, exposure, field, gain, error)
        evidence, own, units = _pooled(gain), buffer(*flow.shape), (time - then) / UNIT_SECONDS
        low, high = self._settings.gain
        camera.own_motion(
            flow, field, units, self._settings.speed_power, (float(low), float(high)), own, evidence
        )
        if elapsed != time - then:
            flow *= elapsed / (time - then)
            field *= elapsed / (time - then)
        lap("subject/camera")
        return Motion(flow, field, own, evidence, _pooled(error), speed / units)


def _pooled(values: Floats) -> Floats:
    pooled = buffer(*values.shape)
    grids.pool(values, pooled)
    return pooled
