"""Motion that is the subject's own: optical flow, less the camera's, where the pixels bear it out."""

from collections import deque
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from streamsal.analysis.subject.background import SAMPLED, BackgroundMotion, median
from streamsal.analysis.subject.curves import ramp
from streamsal.analysis.subject.settings import MotionSettings
from streamsal.image.tones import tone_matched
from streamsal.kernels.arrays import Bytes, Floats, floats
from streamsal.pipeline.timing import lap

UNIT_SECONDS = 1 / 24
"""Speeds are in cells for each of these."""
_SHORTEST_BASELINE = 1 / 36
"""At high frame rates flow is taken from an older frame, so that slow motion stays above the noise."""
_REPEAT_LEVELS, _LONGEST_REPEAT = 2, 0.1
_BLACK_OFFSET = 8
"""Added to grey levels, so that ratios of dark ones are steady."""


@dataclass(frozen=True)
class Motion:
    origins: Floats
    """Where each cell was in the previous frame, as (H, W, 2) of x and y."""
    camera_origins: Floats
    """The same, had only the camera moved."""
    own: Floats
    """Velocity with the camera's taken off, as (H, W, 2)."""
    evidence: Floats
    surprise: Floats
    """Grey levels by which even the flow fails to predict each cell."""
    camera_speed: float


def is_repeated(grey: Bytes, last: Bytes, elapsed: float) -> bool:
    """Whether a frame is a mere copy of the last, as a change of frame rate makes them."""
    return elapsed < _LONGEST_REPEAT and cv2.norm(grey, last, cv2.NORM_INF) <= _REPEAT_LEVELS


def pulled(values: Floats, origins: Floats) -> Floats:
    return cast(Floats, cv2.remap(values, origins, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


class MotionMeter:
    def __init__(self, settings: MotionSettings, grey: Bytes, time: float, flow_level: int = 0) -> None:
        self._settings = settings
        height, width = grey.shape
        self._past = deque([(time, grey)], maxlen=16)
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(flow_level)
        self._flow.setGradientDescentIterations(6)
        self._places = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
        # OpenCV rounds a magnitude by where in memory it lies, so these always start on a cache line.
        self._parts, self._speed = [floats(height, width), floats(height, width)], floats(height, width)
        self._background = BackgroundMotion(height, width)

    def measure(self, grey: Bytes, time: float, subject: Floats, *, relit: bool) -> Motion:
        """Compare with an earlier frame. The camera is judged from outside the last `subject`."""
        elapsed = time - self._past[-1][0]
        while len(self._past) > 1 and time - self._past[1][0] >= _SHORTEST_BASELINE:
            self._past.popleft()
        then, earlier = self._past[0]
        if relit:
            earlier = tone_matched(earlier, grey)
            self._past.clear()
        self._past.append((time, grey))
        # Dense inverse search (Kroeger et al., 2016), from each cell back to where it was.
        flow: Floats = self._flow.calc(grey, earlier, None)  # type: ignore[call-overload]
        lap("subject/flow")

        camera = self._background.fit(flow, grey, subject)
        rest_error, camera_error, flow_error = self._errors(grey, earlier, camera, flow)
        if self._background.is_at_rest(rest_error, camera_error):
            camera[:], gain = 0, rest_error - flow_error
        else:
            gain = (camera_error - flow_error) * self._was_in_view(camera)
        units = (time - then) / UNIT_SECONDS
        own = (flow - camera) * (1 / units)
        across, down = cv2.split(own, self._parts)
        speed = cv2.magnitude(across, down, self._speed) + 1e-6
        evidence = np.power(speed, self._settings.speed_power, dtype=np.float32) * ramp(
            _pooled(gain), *self._settings.gain
        )
        origins, camera_origins = (self._places + one * (elapsed / (time - then)) for one in (flow, camera))
        lap("subject/camera")
        return Motion(
            origins,
            camera_origins,
            own,
            evidence,
            _pooled(flow_error),
            self._background.speed(camera) / units,
        )

    def _errors(self, grey: Bytes, earlier: Bytes, camera: Floats, flow: Floats) -> list[Floats]:
        """How badly rest, the camera's field and the flow predict each cell, exposure aside."""
        now, before = (frame.astype(np.float32) + _BLACK_OFFSET for frame in (grey, earlier))
        guesses = before, pulled(before, self._places + camera), pulled(before, self._places + flow)
        exposure = median(now[SAMPLED] / guesses[1][SAMPLED])
        return [cast(Floats, cv2.absdiff(guess * exposure, now)) for guess in guesses]

    def _was_in_view(self, camera: Floats) -> NDArray[np.bool_]:
        """What has just come into view cannot be predicted by the camera, and is not motion."""
        height, width = camera.shape[:2]
        return cv2.inRange(self._places + camera, (-0.5, -0.5), (width - 0.5, height - 0.5)) > 0


def _pooled(values: Floats) -> Floats:
    return cast(Floats, cv2.blur(values, (3, 3)))
