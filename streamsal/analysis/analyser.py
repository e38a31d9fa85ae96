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
from streamsal.analysis.methods import Method, chosen_method
from streamsal.analysis.shots import Change, ShotWatcher
from streamsal.analysis.subject.appearance import Appearance, appearance_of
from streamsal.analysis.subject.settings import SubjectSettings
from streamsal.analysis.subject.stage import SubjectStage, finished
from streamsal.errors import UsageError
from streamsal.image.picture import Box, Encoding, Picture, resize
from streamsal.kernels.arrays import Bytes, Floats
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
    content: Box
    flat: bool
    finding: Estimate | Appearance


def working_size(width: int, height: int) -> tuple[int, int]:
    shape = min(max(width / height, 1 / _LONGEST_SHAPE), _LONGEST_SHAPE)
    across = sqrt(WORKING_PIXELS * shape)
    return _CELL * round(across / _CELL), _CELL * round(across / shape / _CELL)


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
        self.reset()

    def reset(self) -> None:
        self._watcher = ShotWatcher()
        self._stage: SubjectStage | None = None

    def observe(self, picture: Picture, content: Box) -> Observation:
        """Run the method. Several threads may do this at once."""
        width, height = working_size(content.width, content.height)
        image = picture.packed((width, height), content)
        cells = np.empty((height // _CELL, width // _CELL, 3), np.uint8)
        # The middle of each blurred block is its mean, at a fraction of the cost of INTER_AREA.
        cv2.resize(
            cv2.blur(image, (_CELL, _CELL)), cells.shape[1::-1], cells, interpolation=cv2.INTER_NEAREST_EXACT
        )
        flat = all(np.ptp(channel) <= _FLAT_LEVELS for channel in cv2.split(cells))
        lap("shrink")
        saliency = (
            np.zeros(cells.shape[:2], np.float32)
            if flat
            else _checked(self._buffers.mapper(height, width)(image))
        )
        lap("method")
        if self._settings.raw:
            guide = cells if saliency.shape == cells.shape[:2] else _resized(image, saliency.shape)
            return Observation(cells, content, flat, self._fit(guide, saliency, content, (0, 1)))
        appearance = appearance_of(self._subject, cells, _resized(saliency, cells.shape[:2]))
        lap("subject/enclosure")
        return Observation(cells, content, flat, appearance)

    def estimate(self, seen: Observation, time: float) -> Estimate:
        """Finish a frame. Frames must come in order, with rising times."""
        change = self._watcher.change(seen.cells, time, flat=seen.flat)
        lap("cuts")
        if isinstance(seen.finding, Estimate):
            return replace(seen.finding, cut=change is Change.CUT)
        stage = self._stage
        if seen.flat:
            belief = np.zeros(seen.cells.shape[:2], np.float32)
        elif stage is None or change is Change.CUT or stage.belief.shape != seen.cells.shape[:2]:
            self._stage = SubjectStage(self._subject, seen.cells, seen.finding, time)
            belief = self._stage.belief
        else:
            if change is not Change.BLIND:
                stage.advance(seen.cells, seen.finding, time, relit=change is Change.RELIT)
            belief = stage.belief
        saliency, ramp = finished(self._subject, belief, soft=self._settings.soft)
        return replace(self._fit(seen.cells, saliency, seen.content, ramp), cut=change is Change.CUT)

    def _fit(self, guide: Bytes, saliency: Floats, content: Box, ramp: tuple[float, float]) -> Estimate:
        estimate = self._buffers.fitter(*saliency.shape)(guide, saliency, content, ramp)
        lap("enlarge")
        return estimate

    def warm_up(self) -> None:
        """Load or compile every kernel that this analysis uses."""
        picture = Picture.black(32, 24, Encoding.BT709)
        picture.planes[0][8:16, 12:20] = 200
        for time in range(2):
            self.estimate(self.observe(picture, picture.whole), time).enlarged(picture)
        self.reset()


def _checked(saliency: Floats) -> Floats:
    """A caller's method may return anything."""
    saliency = np.asarray(saliency)
    if (
        saliency.ndim != 2
        or not saliency.size
        or saliency.dtype.kind not in "fb"
        or not 0 <= saliency.min() <= saliency.max() <= 1.001
    ):
        raise UsageError("A method must return a two-dimensional array of floats from 0 to 1.")
    return saliency.astype(np.float32, copy=False)


def _resized(source: Any, shape: tuple[int, ...]) -> Any:
    if source.shape[:2] == shape:
        return source
    target = np.empty((*shape, *source.shape[2:]), source.dtype)
    resize(source, target)
    return target
