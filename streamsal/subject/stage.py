"""The part of the subject stage that runs in order: it carries a belief from frame to frame."""

from math import log
from typing import cast

import cv2
import numpy as np

from streamsal.arrays import Bytes, Floats
from streamsal.subject.appearance import Appearance
from streamsal.subject.colours import ColourModel
from streamsal.subject.curves import logistic, ramp, uptake
from streamsal.subject.memory import MotionMemory
from streamsal.subject.motion import MotionMeter, pulled
from streamsal.timing import lap

EDGE_LOW, EDGE_HIGH = 0.24, 0.42
"""The beliefs that the final sharpening turns into 0 and 1."""
ROUGH_LOW, ROUGH_HIGH = 0.19, 0.57
"""The evidence over which a cell's vote in the colour model passes from background to subject."""
NEARNESS_CELLS = 37.0
COLOUR_WEIGHT, EVIDENCE_WEIGHT, NEARNESS_WEIGHT, BELIEF_WEIGHT = 3.0, 7.9, 1.7, 2.3
BIAS = 2.3
"""The log odds against a cell for which nothing speaks."""
COLOUR_SECONDS, BELIEF_SECONDS = 0.63, 0.081
STALE_SURPRISE = 14.0
"""Grey levels of unexplained change at which the carried belief counts for nothing."""
_REPEAT_LEVELS, _LONGEST_REPEAT = 2, 0.1
"""A frame this close to the last, in grey levels and in seconds, is a copy of it."""


class Shot:
    """The subject of one shot. `belief` is its graded map, from 0 to 1."""

    def __init__(self, image: Bytes, appearance: Appearance, time: float) -> None:
        self._grey = cast(Bytes, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
        self._began = self._time = time
        self._meter: MotionMeter | None = None
        self._memory = MotionMemory(*self._grey.shape)
        self._colours = ColourModel()
        self.belief = self._segmented(appearance, appearance.evidence, None, 1.0)

    def advance(self, image: Bytes, appearance: Appearance, time: float, *, relit: bool) -> None:
        grey, elapsed = cast(Bytes, cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)), time - self._time
        if elapsed < _LONGEST_REPEAT and cv2.norm(grey, self._grey, cv2.NORM_INF) <= _REPEAT_LEVELS:
            return
        self._meter = self._meter or MotionMeter(self._grey, self._time)
        self._grey, self._time, memory = grey, time, self._memory
        motion = self._meter.measure(grey, time, ramp(self.belief, EDGE_LOW, EDGE_HIGH), relit=relit)
        belief, memory.moved = pulled(self.belief, motion.origins), pulled(memory.moved, motion.origins)
        if not relit:
            memory.update(motion, appearance, ramp(belief, EDGE_LOW, EDGE_HIGH), elapsed)
        evidence = memory.mixed_with(appearance.evidence)
        lap("subject/memory")

        age = time - self._began + elapsed
        colour_uptake = max(uptake(elapsed, COLOUR_SECONDS, age), 0.5 * relit)
        fresh = self._segmented(appearance, evidence, belief, colour_uptake)
        rate = np.minimum(uptake(elapsed, BELIEF_SECONDS, age) + motion.surprise * (1 / STALE_SURPRISE), 1)
        self.belief = belief + rate * (fresh - belief)

    def _segmented(
        self, appearance: Appearance, evidence: Floats, belief: Floats | None, colour_uptake: float
    ) -> Floats:
        """Fill the subject out: add up the log odds of all cues, and smooth along the edges."""
        rough = ramp(evidence, ROUGH_LOW, ROUGH_HIGH)
        nearness = _nearness(rough)
        odds = COLOUR_WEIGHT * self._colours.log_odds(appearance.codes, rough, nearness, colour_uptake)
        odds += EVIDENCE_WEIGHT * evidence + NEARNESS_WEIGHT * nearness - BIAS
        if belief is not None:
            odds += BELIEF_WEIGHT * (belief - 0.5)
        segmented = appearance.fine(logistic(odds))
        lap("subject/colours")
        return segmented


def finished(belief: Floats, *, soft: bool) -> tuple[Floats, tuple[float, float]]:
    """The map to enlarge, with its outline at one half, and the values that become black and white."""
    edge = (EDGE_LOW + EDGE_HIGH) / 2
    if soft:
        return np.power(np.maximum(belief, 0), log(0.5) / log(edge), dtype=np.float32), (0, 1)
    # Left at its full height, the inside would push the enlarged outline outward.
    return np.minimum(belief, 1.5 * edge), (EDGE_LOW, EDGE_HIGH)


def _nearness(subject: Floats) -> Floats:
    """A wide blur with its peak at 1, made at an eighth of the size."""
    height, width = subject.shape
    small = cv2.resize(cv2.blur(subject, (8, 8)), (width // 8, height // 8))
    small = cv2.GaussianBlur(small, (0, 0), NEARNESS_CELLS / 8)
    return cast(Floats, cv2.resize(small * (1 / (float(small.max()) + 0.003)), (width, height)))
