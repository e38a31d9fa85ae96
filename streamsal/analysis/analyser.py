"""The analysis of a frame, in two halves: one that any thread can do, and one that runs in order."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cache, lru_cache
from math import sqrt
from typing import Any, NamedTuple

import cv2
import numpy as np

from streamsal.analysis.enlarge import Estimate, Fitter
from streamsal.analysis.methods import Method, Net, chosen_method
from streamsal.analysis.methods.net import input_size
from streamsal.analysis.methods.protocol import mapped
from streamsal.analysis.subject.net_stage import NetStage
from streamsal.analysis.subject.rough_stage import RoughStage
from streamsal.analysis.subject.settings import SubjectSettings
from streamsal.analysis.subject.stage import Scaled, Stage
from streamsal.analysis.subject.trusting_stage import TrustingStage
from streamsal.image.picture import Box, Encoding, Picture, resized
from streamsal.image.shots import Shot
from streamsal.kernels.arrays import Bytes, Floats, floats
from streamsal.pipeline.timing import lap
from streamsal.settings import AnalysisSettings

WORKING_PIXELS = 120_000
"""The papers' constants are lengths in pictures of about 400 × 300."""
_CELL = 3
"""Working pixels to a cell of the subject stage's grid, each way."""
_LONGEST_SHAPE = 6
"""A longer frame is squeezed to this shape, which leaves every kernel enough rows and columns."""
_FLAT_LEVELS = 2
_SIZES_KEPT = 4


class Observation(NamedTuple):
    """All that can be said of a frame without knowing any other."""

    cells: Bytes
    """The frame as BGR on the subject stage's grid."""
    shot: Shot
    finding: object
    """The `Estimate` of a raw or flat frame, and otherwise what the stage takes."""


def working_size(width: int, height: int) -> tuple[int, int]:
    shape = min(max(width / height, 1 / _LONGEST_SHAPE), _LONGEST_SHAPE)
    across = sqrt(WORKING_PIXELS * shape)
    return _CELL * round(across / _CELL), _CELL * round(across / shape / _CELL)


def _shrunk(picture: Picture, content: Box) -> tuple[Bytes, Bytes]:
    """The content as BGR at the working size, and on the subject stage's grid."""
    width, height = working_size(content.width, content.height)
    image, cells = (
        picture.packed((width, height), content),
        np.empty((height // _CELL, width // _CELL, 3), np.uint8),
    )
    # The middle of each blurred block is its mean, at a fraction of the cost of INTER_AREA.
    cv2.resize(
        cv2.blur(image, (_CELL, _CELL)), cells.shape[1::-1], cells, interpolation=cv2.INTER_NEAREST_EXACT
    )
    return image, cells


def _shrunk_for_net(picture: Picture, content: Box) -> tuple[Bytes, Bytes]:
    """The network has a smaller size of its own, and going by the working size would only cost time."""
    width, height = working_size(content.width, content.height)
    image = picture.packed(input_size(width, height), content)
    return image, resized(image, (height // _CELL, width // _CELL))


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
    def __init__(self, settings: AnalysisSettings, subject: SubjectSettings | None = None) -> None:
        self._settings, self._subject = settings, subject or SubjectSettings()
        method = settings.method
        self._buffers = _shared_buffers(method) if isinstance(method, str) else _Buffers(method)
        self._stage_kind = _stage_for(chosen_method(method))
        self._shrunk = _shrunk_for_net if self._stage_kind is NetStage else _shrunk
        self.reset()

    def reset(self) -> None:
        self._shot: int | None = None
        self._stage: Stage[Any] | None = None

    def observe(self, picture: Picture, shot: Shot) -> Observation:
        """Run the method. Several threads may do this at once."""
        content = shot.content
        image, cells = self._shrunk(picture, content)
        flat = all(np.ptp(channel) <= _FLAT_LEVELS for channel in cv2.split(cells))
        lap("shrink")
        if flat:
            return Observation(cells, shot, self._fit(cells, floats(*cells.shape[:2]), content))
        mapper = self._buffers.mapper(*image.shape[:2])
        if self._settings.raw:
            saliency = mapped(mapper, image)
            guide = cells if saliency.shape == cells.shape[:2] else resized(image, saliency.shape)
            return Observation(cells, shot, self._fit(guide, saliency, content))
        finding = self._stage_kind.finding(self._subject, Scaled(picture, content, image, cells), mapper)
        return Observation(cells, shot, finding)

    def estimate(self, seen: Observation, time: float) -> Estimate:
        """Finish a frame. Frames must come in order, with rising times."""
        shot, cut = seen.shot, seen.shot.number != self._shot
        self._shot = shot.number
        stage = self._stage = None if cut else self._stage
        if isinstance(seen.finding, Estimate):
            return replace(seen.finding, cut=cut)
        if stage is None or stage.is_stale(time):
            stage = self._stage = self._stage_kind(self._subject, seen.cells, seen.finding, time)
        elif not shot.blind:
            stage.advance(seen.cells, seen.finding, time, relit=shot.relit)
        saliency, ramp = stage.finished(soft=self._settings.soft)
        return replace(self._fit(seen.cells, saliency, shot.content, ramp), cut=cut)

    def _fit(
        self, guide: Bytes, saliency: Floats, content: Box, ramp: tuple[float, float] = (0, 1)
    ) -> Estimate:
        estimate = self._buffers.fitter(*saliency.shape)(guide, saliency, content, ramp)
        lap("enlarge")
        return estimate

    def warm_up(self) -> None:
        """Load or compile every kernel that this analysis uses."""
        picture = Picture.black(32, 24, Encoding.BT709)
        picture.planes[0][8:16, 12:20] = 200
        for time in (0, 0.2):
            self.estimate(self.observe(picture, Shot(0, picture.whole)), time).enlarged(picture)
        self.reset()


def _stage_for(method: Method) -> type[Stage[Any]]:
    if isinstance(method, Net):
        return NetStage
    return RoughStage if getattr(method, "rough", False) else TrustingStage
