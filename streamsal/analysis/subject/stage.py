"""The part of the subject stage that runs in order: it carries a belief from frame to frame."""

from math import log
from typing import cast

import cv2
import numpy as np

from streamsal.analysis.subject import cues
from streamsal.analysis.subject.appearance import Appearance
from streamsal.analysis.subject.colours import ColourModel
from streamsal.analysis.subject.curves import logistic, ramp, uptake
from streamsal.analysis.subject.memory import MotionMemory
from streamsal.analysis.subject.motion import MotionMeter, pulled
from streamsal.analysis.subject.settings import SubjectSettings
from streamsal.kernels.arrays import Bytes, Floats
from streamsal.pipeline.timing import lap

_REPEAT_LEVELS, _LONGEST_REPEAT = 2, 0.1
"""A frame this close to the last, in grey levels and in seconds, is a copy of it."""


class SubjectStage:
    """The subject of one shot. `belief` is its graded map, from 0 to 1."""

    def __init__(self, settings: SubjectSettings, image: Bytes, appearance: Appearance, time: float) -> None:
        self._settings = settings
        self._grey = cast(Bytes, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
        self._began = self._time = time
        self._meter: MotionMeter | None = None
        self._memory = MotionMemory(settings.motion, *self._grey.shape)
        self._colours = ColourModel(settings.colour)
        self.belief = self._segmented(appearance, appearance.evidence, None, 1.0)

    def advance(self, image: Bytes, appearance: Appearance, time: float, *, relit: bool) -> None:
        settings, memory = self._settings, self._memory
        grey, elapsed = cast(Bytes, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)), time - self._time
        if elapsed < _LONGEST_REPEAT and cv2.norm(grey, self._grey, cv2.NORM_INF) <= _REPEAT_LEVELS:
            return
        self._meter = self._meter or MotionMeter(settings.motion, self._grey, self._time)
        self._grey, self._time = grey, time
        motion = self._meter.measure(grey, time, ramp(self.belief, *settings.edge), relit=relit)
        belief = pulled(self.belief, motion.origins)
        memory.carry(motion)
        if not relit:
            memory.update(motion, appearance.broad, ramp(belief, *settings.edge), elapsed)
        evidence = cues.evidence(
            settings, appearance.evidence, memory.moved, memory.conviction, memory.pursuit
        )
        lap("subject/memory")

        age = time - self._began + elapsed
        colour_uptake = max(uptake(elapsed, settings.colour.seconds, age), 0.5 if relit else 0)
        fresh = self._segmented(appearance, evidence, belief, colour_uptake)
        rate = uptake(elapsed, settings.belief_seconds, age)
        self.belief = cues.next_belief(settings, belief, fresh, rate, motion.surprise)

    def _segmented(
        self, appearance: Appearance, evidence: Floats, belief: Floats | None, colour_uptake: float
    ) -> Floats:
        """Fill the subject out by its colours, and smooth along the picture's edges."""
        settings = self._settings
        rough = ramp(evidence, *settings.colour.votes)
        nearness = _nearness(rough, settings.nearness_cells)
        colour = self._colours.log_odds(appearance.codes, rough, nearness, colour_uptake)
        segmented = appearance.fine(logistic(cues.log_odds(settings, evidence, colour, nearness, belief)))
        lap("subject/colours")
        return segmented


def finished(settings: SubjectSettings, belief: Floats, *, soft: bool) -> tuple[Floats, tuple[float, float]]:
    """The map to enlarge, with its outline at one half, and the values that become black and white."""
    outline = sum(settings.edge) / 2
    if soft:
        return np.power(np.maximum(belief, 0), log(0.5) / log(outline), dtype=np.float32), (0, 1)
    # Left at its full height, the inside would push the enlarged outline outward.
    return np.minimum(belief, 1.5 * outline), settings.edge


def _nearness(subject: Floats, cells: float) -> Floats:
    """A wide blur with its peak at 1, made at an eighth of the size."""
    height, width = subject.shape
    small = cv2.resize(cv2.blur(subject, (8, 8)), (width // 8, height // 8))
    small = cv2.GaussianBlur(small, (0, 0), cells / 8)
    return cast(Floats, cv2.resize(small * (1 / (float(small.max()) + 0.003)), (width, height)))
