"""What has been seen to move, and how far that should outweigh appearance."""

from math import hypot

import cv2
import numpy as np

from streamsal.arrays import Floats, floats
from streamsal.subject.appearance import Appearance, off_centre, rescaled
from streamsal.subject.curves import level, ramp, uptake
from streamsal.subject.motion import Motion

CENTRE_FALLOFF = 0.49
FAINT_MOTION, CLEAR_MOTION = 0.18, 0.34
MOTION_SECONDS = 0.055
FADE_SECONDS = 0.1
"""While nothing moves, memory lasts where the subject is and fades this fast elsewhere."""
GONE_SURPRISE = 30.0
"""Grey levels of unexplained change after which a resting subject is no longer there."""
CONVICTION_RISE_SECONDS, CONVICTION_SECONDS = 0.1, 7.0
CAMERA_SECONDS, TRAVEL_SECONDS = 0.5, 0.69
TRAVEL_START = 0.22
"""The first frames of movement may be a gesture, so they count for only this much as travel."""
CAMERA_SPEED, TRAVEL_SPEED = 0.16, 0.72
"""Speeds of the camera and of the whole subject at which motion and appearance weigh about the same."""
RESTING_DOMINANCE, RESTING_WEIGHT = 0.13, 0.4
APPEARANCE_BONUS = 0.47
TYPICAL_MEAN, MEAN_POWER, LEAST_PEAK = 0.098, 0.45, 0.25


class MotionMemory:
    """The memory advances only while something moves, so a subject that stops stays remembered."""

    def __init__(self, height: int, width: int) -> None:
        self.moved = floats(height, width)
        self._centre = np.exp(-CENTRE_FALLOFF * off_centre(height, width))
        self._age = self._active_age = 0.0
        self._conviction = self._camera_speed = self._travel_speed = 0.0
        self._velocity = np.zeros(2)

    def update(self, motion: Motion, appearance: Appearance, subject: Floats, elapsed: float) -> None:
        """Take in a frame, once `moved` and `subject` have been carried to it."""
        cue = appearance.broad(motion.evidence) * self._centre
        peak = float(cue.max())
        activity = level(peak, FAINT_MOTION, CLEAR_MOTION)
        active = activity * elapsed
        self._age += elapsed
        self._active_age += active
        if activity < 1:
            kept = 1 - uptake(elapsed - active, FADE_SECONDS) * (1 - subject)
            kept *= 1 - (1 - activity) * ramp(motion.surprise, GONE_SURPRISE / 4, GONE_SURPRISE)
            self.moved *= kept
        if activity:
            cue *= 1 / peak
            cv2.accumulateWeighted(cue, self.moved, uptake(active, MOTION_SECONDS, self._active_age))
            weights = subject + self.moved**3
            velocity = np.array([(weights * part).sum() for part in cv2.split(motion.own)]) / weights.sum()
            self._velocity += (velocity - self._velocity) * uptake(
                active, TRAVEL_SECONDS, self._active_age / TRAVEL_START
            )
        else:
            self._velocity *= 1 - uptake(elapsed, CONVICTION_SECONDS)
        lasting = 1 - uptake(elapsed, CONVICTION_SECONDS)
        rising = self._conviction + (activity - self._conviction) * uptake(
            elapsed, CONVICTION_RISE_SECONDS, self._age
        )
        self._conviction = max(self._conviction * lasting, rising)
        self._travel_speed = max(self._travel_speed * lasting, hypot(*self._velocity))
        self._camera_speed += (motion.camera_speed - self._camera_speed) * uptake(
            elapsed, CAMERA_SECONDS, self._age
        )

    @property
    def _dominance(self) -> float:
        """How far motion outweighs appearance, from 0 to 1.

        A camera that follows something, or a thing that travels, makes motion the whole story. Before
        a resting camera a person moves only in parts, so there motion just adds to appearance.
        """
        pursuit = (self._camera_speed / CAMERA_SPEED + self._travel_speed / TRAVEL_SPEED) ** 2
        return self._conviction * (RESTING_DOMINANCE + pursuit) / (1 + pursuit)

    def mixed_with(self, appearance: Floats) -> Floats:
        """The evidence for each cell, from motion and appearance together."""
        moved = self.moved * (1 + APPEARANCE_BONUS * appearance)
        moved = rescaled(moved, TYPICAL_MEAN, MEAN_POWER, LEAST_PEAK)
        return (1 - self._dominance) * appearance + max(
            self._dominance, self._conviction * RESTING_WEIGHT
        ) * moved
