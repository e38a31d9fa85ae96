"""What has been seen to move, how certain that is, and how fast the camera and the subject travel."""

from streamsal.analysis.subject.curves import centre_weights, ramp_of_one, uptake
from streamsal.analysis.subject.edges import EdgeFilter
from streamsal.analysis.subject.settings import MotionSettings
from streamsal.analysis.subject.stage import Step
from streamsal.image.flow import pulled
from streamsal.kernels import cues, maths
from streamsal.kernels.arrays import Floats, floats


class MotionMemory:
    """The memory advances only while something moves, so a subject that stops stays remembered."""

    def __init__(self, settings: MotionSettings, height: int, width: int) -> None:
        self._settings = settings
        self.moved = floats(height, width)
        self.conviction = 0.0
        self._centre = centre_weights(height, width, settings.centre_falloff)
        self._age = self._active_age = self._camera_speed = self._travel_speed = 0.0
        self._velocity = 0j
        """Across and down, as one complex number."""

    @property
    def pursuit(self) -> float:
        """Near 0 while the camera and the subject rest, and above 1 when either travels."""
        return (
            self._camera_speed / self._settings.camera_speed
            + self._travel_speed / self._settings.travel_speed
        ) ** 2

    def advance(self, step: Step, edges: EdgeFilter, subject: Floats) -> None:
        """Move the memory along the flow and take in a frame, to which `subject` has been carried."""
        settings, motion, elapsed = self._settings, step.motion, step.elapsed
        self.moved = pulled(self.moved, motion.shifts)
        if step.relit:
            return
        moving = motion.evidence
        edges.smooth(moving)
        moving *= self._centre
        peak = maths.extremes_and_mean(moving)[1]
        activity = ramp_of_one(peak, *settings.activity)
        active, lasting = activity * elapsed, 1 - uptake(elapsed, settings.conviction_seconds)
        self._age += elapsed
        self._active_age += active
        if activity < 1:
            fading = uptake(elapsed - active, settings.fade_seconds)
            cues.forget(self.moved, subject, motion.surprise, fading, 1.0 - activity, settings.gone_surprise)
        if activity:
            rate = uptake(active, settings.memory_seconds, self._active_age)
            velocity = complex(*cues.remember(self.moved, moving, peak, rate, subject, motion.own))
            rate = uptake(active, settings.travel_seconds, self._active_age / settings.travel_start)
            self._velocity += (velocity - self._velocity) * rate
        else:
            self._velocity *= lasting
        rise = uptake(elapsed, settings.conviction_rise_seconds, self._age)
        self.conviction = max(
            self.conviction * lasting, self.conviction + (activity - self.conviction) * rise
        )
        self._travel_speed = max(self._travel_speed * lasting, abs(self._velocity))
        rate = uptake(elapsed, settings.camera_seconds, self._age)
        self._camera_speed += (motion.camera_speed - self._camera_speed) * rate
