"""What has been seen to move, how certain that is, and how fast the camera and the subject travel."""

from math import hypot

import cv2
import numpy as np

from streamsal.analysis.subject.curves import off_centre, ramp, ramp_of_one, uptake
from streamsal.analysis.subject.edges import EdgeFilter
from streamsal.analysis.subject.motion import pulled
from streamsal.analysis.subject.settings import MotionSettings
from streamsal.analysis.subject.stage import Step
from streamsal.kernels.arrays import Floats, floats


class MotionMemory:
    """The memory advances only while something moves, so a subject that stops stays remembered."""

    def __init__(self, settings: MotionSettings, height: int, width: int) -> None:
        self._settings = settings
        self.moved = floats(height, width)
        self.conviction = 0.0
        self._centre = np.exp(-settings.centre_falloff * off_centre(height, width))
        self._age = self._active_age = self._camera_speed = self._travel_speed = 0.0
        self._velocity = np.zeros(2)

    @property
    def pursuit(self) -> float:
        """Near 0 while the camera and the subject rest, and above 1 when either travels."""
        return (
            self._camera_speed / self._settings.camera_speed
            + self._travel_speed / self._settings.travel_speed
        ) ** 2

    def advance(self, step: Step, smooth: EdgeFilter, subject: Floats) -> None:
        """Move the memory along the flow and take in a frame, to which `subject` has been carried."""
        settings, motion, elapsed = self._settings, step.motion, step.elapsed
        self.moved = pulled(self.moved, motion.origins)
        if step.relit:
            return
        moving = smooth(motion.evidence) * self._centre
        peak = float(moving.max())
        activity = ramp_of_one(peak, *settings.activity)
        active, lasting = activity * elapsed, 1 - uptake(elapsed, settings.conviction_seconds)
        self._age += elapsed
        self._active_age += active
        if activity < 1:
            kept = 1 - uptake(elapsed - active, settings.fade_seconds) * (1 - subject)
            kept *= 1 - (1 - activity) * ramp(
                motion.surprise, settings.gone_surprise / 4, settings.gone_surprise
            )
            self.moved *= kept
        if activity:
            moving *= 1 / peak
            cv2.accumulateWeighted(
                moving, self.moved, uptake(active, settings.memory_seconds, self._active_age)
            )
            weights = subject + self.moved**3
            velocity = np.array([(weights * part).sum() for part in cv2.split(motion.own)]) / weights.sum()
            rate = uptake(active, settings.travel_seconds, self._active_age / settings.travel_start)
            self._velocity += (velocity - self._velocity) * rate
        else:
            self._velocity *= lasting
        rise = uptake(elapsed, settings.conviction_rise_seconds, self._age)
        self.conviction = max(
            self.conviction * lasting, self.conviction + (activity - self.conviction) * rise
        )
        self._travel_speed = max(self._travel_speed * lasting, hypot(*self._velocity))
        rate = uptake(elapsed, settings.camera_seconds, self._age)
        self._camera_speed += (motion.camera_speed - self._camera_speed) * rate
