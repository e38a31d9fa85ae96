"""The first pass over a video: its shots, and what is in each."""

from array import array
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from streamsal.image.picture import Box
from streamsal.pipeline.timing import lap
from streamsal.reframing.dissolves import DissolveWatcher
from streamsal.reframing.lookout import Lookout
from streamsal.reframing.pointing import Pointed, Pointing
from streamsal.reframing.profiles import ShotProfile
from streamsal.settings import ReframeSettings
from streamsal.sources.description import Ending
from streamsal.tracking.frame import Frame


@dataclass
class SurveyedShot:
    profile: ShotProfile
    lookout: Lookout
    numbers: array[int] = field(default_factory=lambda: array("q"))
    """Of its frames. An unreadable picture leaves a gap."""
    pointed: list[Pointed] = field(default_factory=list)


class Survey:
    """A sink. `end_shot` has to follow the last frame."""

    def __init__(self, settings: ReframeSettings, aspect: float, pointing: Pointing | None = None) -> None:
        self._settings, self._aspect, self._pointing = settings, aspect, pointing
        self.shots: list[SurveyedShot] = []
        self.transparent, self._dissolves = False, DissolveWatcher()

    def write(self, frame: Frame) -> None:
        content, last = frame.estimate.content, self.shots[-1].profile if self.shots else None
        if frame.estimate.cut:
            self._dissolves = DissolveWatcher()
        # A fade from black ends in a cut, but has no framing of its own to jump from.
        if last is None or (frame.estimate.cut and not last.empty) or content != last.content:
            self._begin_shot(content)
        if (middle := self._dissolves.middle_before(frame.source.picture, frame.time)) is not None:
            ended = self.shots[-1]
            first = int(np.searchsorted(ended.profile.times, middle))
            self._begin_shot(content)
            ended.profile.hand_over(first, self.shots[-1].profile)
            ended.numbers, self.shots[-1].numbers = ended.numbers[:first], ended.numbers[first:]
        shot = self.shots[-1]
        time = shot.profile.add(frame)
        shot.numbers.append(frame.index)
        self.transparent |= frame.source.alpha is not None
        lap("profile")
        shot.lookout.glance(frame, time)
        if self._pointing:
            self._pointing.see(frame, time)

    def _begin_shot(self, content: Box) -> None:
        self.end_shot()
        self.shots.append(SurveyedShot(ShotProfile(content, self._aspect), Lookout(self._settings, content)))

    def end_shot(self) -> None:
        for shot in self.shots[-1:]:
            shot.lookout.close()
            shot.pointed = self._pointing.end_shot() if self._pointing else []

    def close(self, ending: Ending) -> None:
        if self._pointing:
            self._pointing.close()

    @property
    def usual_content(self) -> Box:
        """The picture between the black bars that most frames have."""
        frames: Counter[Box] = Counter()
        for shot in self.shots:
            frames[shot.profile.content] += len(shot.numbers)
        return frames.most_common(1)[0][0]
