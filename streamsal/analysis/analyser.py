"""The analysis of a frame, in two halves: one that any thread can do, and one that runs in order."""

import threading
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache
from math import inf
from typing import Any, NamedTuple

import cv2
import numpy as np

from streamsal.analysis.enlarge import Estimate, Fitter
from streamsal.analysis.following.follower import Follower
from streamsal.analysis.following.looking import Scene
from streamsal.analysis.ignoring import cells_of, ignored_boxes, painted_over
from streamsal.analysis.methods import Method, Net, chosen_method
from streamsal.analysis.methods.protocol import mapped
from streamsal.analysis.shrinking import Scaled
from streamsal.analysis.subject import curves
from streamsal.analysis.subject.net_stage import NetStage
from streamsal.analysis.subject.rough_stage import RoughStage
from streamsal.analysis.subject.settings import SubjectSettings
from streamsal.analysis.subject.stage import Stage
from streamsal.analysis.subject.trusting_stage import TrustingStage
from streamsal.image.picture import Box, Encoding, Picture, resized
from streamsal.image.shots import Shot
from streamsal.kernels.arrays import Bytes, Floats, floats
from streamsal.pipeline.timing import lap
from streamsal.settings import AnalysisSettings, Place

_FLAT_LEVELS = 2
_SIZES_KEPT = 4


class Observation(NamedTuple):
    """All that can be said of a frame without knowing any other."""

    frame: Scaled
    shot: Shot
    finding: object
    """The `Estimate` of a raw or flat frame, what the stage takes, or None if the method was not run."""


class _Buffers(threading.local):
    """Each thread's mappers and fitters, for the last few sizes that it met."""

    def __init__(self, method: Method) -> None:
        self.mapper = lru_cache(_SIZES_KEPT)(method.prepare)
        self.fitter: Callable[[int, int], Fitter] = lru_cache(_SIZES_KEPT)(Fitter)


@cache
def _shared_buffers(name: str) -> _Buffers:
    """A mapper remembers nothing, so a run of single pictures need not allocate for each."""
    return _Buffers(chosen_method(name))


class Analyser:
    def __init__(
        self,
        settings: AnalysisSettings,
        subject: SubjectSettings | None = None,
        *,
        ignore: Sequence[Place] = (),
        follower: Follower | None = None,
        coarse_only: bool = False,
    ) -> None:
        """While the `follower` has things to follow, they stand in for the method and its stage."""
        self._settings, self._subject = settings, subject or SubjectSettings()
        self._ignore, self._follower = ignore, follower
        self._coarse_only = coarse_only
        method = settings.method
        self._buffers = _shared_buffers(method) if isinstance(method, str) else _Buffers(method)
        self._stage_kind = _stage_for(chosen_method(method))
        self.reset()

    def reset(self) -> None:
        self._shot: int | None = None
        self._stage: Stage[Any] | None = None

    def scaled(self, picture: Picture, content: Box) -> Scaled:
        if boxes := ignored_boxes(self._ignore, picture.width, picture.height):
            picture = painted_over(picture, content, boxes)
        return self._stage_kind.scaled(picture, content)

    def observe(self, picture: Picture, shot: Shot) -> Observation:
        """Run the method. Several threads may do this at once."""
        frame = self.scaled(picture, shot.content)
        lap("shrink")
        # This is a guess, since earlier frames may be unfinished. `estimate` makes up for a wrong one.
        needless = self._follower is not None and self._follower.active
        return Observation(frame, shot, None if needless else self._finding(frame))

    def _finding(self, frame: Scaled) -> object:
        _, content, image, cells = frame
        if all(np.ptp(channel) <= _FLAT_LEVELS for channel in cv2.split(cells)):
            return self._fit(cells, floats(*cells.shape[:2]), content)
        mapper = self._buffers.mapper(*image.shape[:2])
        if not self._settings.raw:
            return self._stage_kind.finding(self._subject, frame, mapper)
        saliency = mapped(mapper, image)
        guide = cells if saliency.shape == cells.shape[:2] else resized(image, saliency.shape)
        return self._fit(guide, saliency, content)

    def estimate(self, seen: Observation, time: float, until: float = inf) -> Estimate:
        """Finish a frame that shows from `time` `until` another. Frames must come in order."""
        cut, self._shot = seen.shot.number != self._shot, seen.shot.number
        if cut:
            self._stage = None
        estimate = self._of_followed_things(seen, time, until) or self._of_the_method(seen, time)
        boxes = ignored_boxes(self._ignore, seen.frame.picture.width, seen.frame.picture.height)
        for box in boxes:
            estimate.coarse[cells_of(box, estimate.content, estimate.coarse.shape).slices] = 0
        return replace(estimate, cut=cut, ignored=boxes)

    def _of_followed_things(self, seen: Observation, time: float, until: float) -> Estimate | None:
        follower, frame = self._follower, seen.frame
        if not (follower and (followed := follower.followed(Scene(frame, time), seen.shot, until))):
            return None
        self._stage = None
        ramp = (0, 1) if self._settings.soft else follower.settings.edge
        return replace(self._fit(frame.cells, followed.belief, frame.content, ramp), followed=followed)

    def _of_the_method(self, seen: Observation, time: float) -> Estimate:
        shot, stage, cells = seen.shot, self._stage, seen.frame.cells
        finding = self._finding(seen.frame) if seen.finding is None else seen.finding
        if isinstance(finding, Estimate):
            return finding
        if stage is None or stage.is_stale(time):
            stage = self._stage = self._stage_kind(self._subject, cells, finding, time)
        elif not shot.blind:
            stage.advance(cells, finding, time, relit=shot.relit)
        saliency, ramp = stage.finished(soft=self._settings.soft)
        return replace(self._fit(cells, saliency, shot.content, ramp), presence=stage.presence)

    def _fit(
        self, guide: Bytes, saliency: Floats, content: Box, ramp: tuple[float, float] = (0, 1)
    ) -> Estimate:
        if self._coarse_only:
            return Estimate(curves.ramp(saliency, *ramp), None, content)
        estimate = self._buffers.fitter(*saliency.shape)(guide, saliency, content, ramp)
        lap("enlarge")
        return estimate

    def warm_up(self) -> None:
        """Load or compile every kernel that this analysis uses."""
        plain = copy(self)
        plain._ignore, plain._follower = (), None
        plain.reset()
        picture = Picture.black(32, 24, Encoding.BT709)
        picture.planes[0][8:16, 12:20] = 200
        for time in (0, 0.2):
            plain.estimate(plain.observe(picture, Shot(0, picture.whole)), time).enlarged(picture)


def _stage_for(method: Method) -> type[Stage[Any]]:
    if isinstance(method, Net):
        return NetStage
    return RoughStage if getattr(method, "rough", False) else TrustingStage
