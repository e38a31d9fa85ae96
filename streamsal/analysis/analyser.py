"""The analysis of a frame, in two halves: one that any thread can do, and one that runs in order."""

import threading
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cache, lru_cache
from math import inf
from typing import Any, NamedTuple

import cv2

from streamsal.analysis.enlarge import Estimate, fitted
from streamsal.analysis.following.follower import Follower
from streamsal.analysis.following.looking import Scene
from streamsal.analysis.ignoring import cells_of, ignored_boxes, painted_over
from streamsal.analysis.methods import Method, Net, chosen_method, net
from streamsal.analysis.methods.protocol import mapped
from streamsal.analysis.shrinking import Scaled
from streamsal.analysis.subject.curves import Ramp, ramp
from streamsal.analysis.subject.net_stage import NetStage
from streamsal.analysis.subject.rough_stage import RoughStage
from streamsal.analysis.subject.settings import SubjectSettings
from streamsal.analysis.subject.stage import Stage
from streamsal.analysis.subject.trusting_stage import TrustingStage
from streamsal.image.picture import Box, Encoding, Picture
from streamsal.image.planes import resized, scaled_planes
from streamsal.image.shots import Shot
from streamsal.kernels.arrays import Bytes, Floats, floats, rounded_up
from streamsal.kernels.vectors import LANES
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


class _Mappers(threading.local):
    """Each thread's mappers, for the last few sizes that it met."""

    def __init__(self, method: Method) -> None:
        self.of_size = lru_cache(_SIZES_KEPT)(method.prepare)


@cache
def _shared_mappers(name: str) -> _Mappers:
    """A mapper remembers nothing, so a run of single pictures need not allocate for each."""
    return _Mappers(chosen_method(name))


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
        self._mappers = _shared_mappers(method) if isinstance(method, str) else _Mappers(method)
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
        if all(_is_flat(channel) for channel in frame.cells):
            return self._fit(frame.cells, floats(*frame.shape), frame.content)
        mapper = self._mappers.of_size(*frame.planes.shape[1:])
        if not self._settings.raw:
            return self._stage_kind.finding(self._subject, frame, mapper)
        saliency = mapped(mapper, frame)
        shape = tuple(rounded_up(side, LANES) for side in saliency.shape)
        guide = frame.cells if shape == frame.shape else scaled_planes(frame.planes, shape)
        return self._fit(guide, resized(saliency, shape), frame.content)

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
        edge = Ramp() if self._settings.soft else Ramp(*follower.settings.edge)
        return replace(self._fit(frame.cells, followed.belief, frame.content, edge), followed=followed)

    def _of_the_method(self, seen: Observation, time: float) -> Estimate:
        shot, stage, frame = seen.shot, self._stage, seen.frame
        finding = self._finding(frame) if seen.finding is None else seen.finding
        if isinstance(finding, Estimate):
            return finding
        if stage is None or stage.is_stale(time):
            stage = self._stage = self._stage_kind(self._subject, frame.grey, finding, time)
        elif not shot.blind:
            stage.advance(frame.grey, finding, time, relit=shot.relit)
        saliency, edge = stage.finished(soft=self._settings.soft)
        return replace(self._fit(frame.cells, saliency, shot.content, edge), presence=stage.presence)

    def _fit(self, guide: Bytes, saliency: Floats, content: Box, edge: Ramp = Ramp()) -> Estimate:
        fits = None if self._coarse_only else fitted(guide, saliency, edge)
        estimate = Estimate(ramp(saliency, edge.low, edge.high), fits, content)
        lap("enlarge")
        return estimate

    def warm_up(self) -> None:
        """Load or compile every kernel that this analysis uses, and the network for objects and clicks."""
        plain = copy(self)
        plain._ignore, plain._follower, plain._coarse_only = (), None, False
        plain.reset()
        picture = Picture.black(32, 24, Encoding.BT709)
        picture.planes[0][8:16, 12:20] = 200
        for time in (0, 0.2):
            plain.estimate(plain.observe(picture, Shot(0, picture.whole)), time).enlarged(picture)
        net.log_odds(picture.bgr(size := net.input_size(picture.width, picture.height)), size)


def _stage_for(method: Method) -> type[Stage[Any]]:
    if isinstance(method, Net):
        return NetStage
    return RoughStage if getattr(method, "rough", False) else TrustingStage


def _is_flat(plane: Bytes) -> bool:
    low, high, *_ = cv2.minMaxLoc(plane)
    return high - low <= _FLAT_LEVELS
