"""What every subject stage does: it carries a belief along the flow, and lets each frame revise it."""

from abc import ABC, abstractmethod
from math import log
from typing import NamedTuple

import numpy as np

from streamsal.analysis.methods.protocol import Mapper
from streamsal.analysis.shrinking import Scaled, shrunk
from streamsal.analysis.subject.curves import Ramp, ramp, uptake
from streamsal.analysis.subject.motion import Motion, MotionMeter, is_repeated
from streamsal.analysis.subject.settings import Steadying, SubjectSettings
from streamsal.image.flow import pulled
from streamsal.image.picture import Box, Picture
from streamsal.kernels import cues
from streamsal.kernels.arrays import Bytes, Floats, buffer

_LONGEST_PAUSE = 0.75


class Step(NamedTuple):
    """The way from the last frame to this one."""

    motion: Motion
    carried: Floats
    """The last belief, moved along the flow."""
    elapsed: float
    age: float
    """Seconds that the shot has lasted, this frame's included."""
    relit: bool


class Stage[Finding](ABC):
    """The subject of one shot. `belief` is its graded map, from 0 to 1."""

    presence = 1.0
    """As an `Estimate` has it. Only a stage that knows faces lowers it."""

    def __init__(self, settings: SubjectSettings, grey: Bytes, finding: Finding, time: float) -> None:
        self._settings, self._grey = settings, grey
        self._began = self._time = time
        self._meter: MotionMeter | None = None
        self.belief = self._first_belief(finding)

    @staticmethod
    def scaled(picture: Picture, content: Box) -> Scaled:
        """The frame at the sizes that this stage and its method take."""
        return shrunk(picture, content)

    @staticmethod
    @abstractmethod
    def finding(settings: SubjectSettings, frame: Scaled, mapper: Mapper) -> Finding:
        """Run the method, and do all else that needs no other frame. Any thread may call this."""

    @property
    @abstractmethod
    def _steadying(self) -> Steadying: ...

    @abstractmethod
    def _first_belief(self, finding: Finding) -> Floats: ...

    @abstractmethod
    def _fresh_belief(self, finding: Finding, step: Step) -> Floats: ...

    def is_stale(self, time: float) -> bool:
        """After a long pause, as in a time-lapse, flow cannot tell where the subject went."""
        return time - self._time > _LONGEST_PAUSE

    def advance(self, grey: Bytes, finding: Finding, time: float, *, relit: bool) -> None:
        elapsed = time - self._time
        if is_repeated(grey, self._grey, elapsed):
            return
        steadying = self._steadying
        self._meter = self._meter or MotionMeter(
            self._settings.motion, self._grey, self._time, steadying.flow_passes
        )
        self._grey, self._time = grey, time
        motion = self._meter.measure(grey, time, ramp(self.belief, *steadying.edge), relit=relit)
        step = Step(motion, pulled(self.belief, motion.shifts), elapsed, time - self._began + elapsed, relit)
        fresh = self._fresh_belief(finding, step)
        rate = uptake(elapsed, steadying.seconds, step.age)
        cues.revise(step.carried, fresh, motion.surprise, rate, steadying.stale_surprise, self.belief)

    def finished(self, *, soft: bool) -> tuple[Floats, Ramp]:
        """The map to enlarge and its ramp, after which the subject's outline is at one half."""
        edge = self._steadying.edge
        if soft:
            return np.power(
                self.belief, log(0.5) / log(sum(edge) / 2), out=buffer(*self.belief.shape)
            ), Ramp()
        return self.belief, Ramp(*edge, self._steadying.ceiling)
