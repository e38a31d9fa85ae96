"""The analysis of a frame, in two halves: one that any thread can do, and one that runs in order."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from math import sqrt
from typing import Any, NamedTuple

import cv2
import numpy as np

from streamsal.arrays import Bytes, Floats
from streamsal.enlarge import Estimate, Fitter
from streamsal.errors import UsageError
from streamsal.methods import Method, chosen_method
from streamsal.options import require
from streamsal.picture import Box, Encoding, Picture, resize
from streamsal.subject import stage
from streamsal.subject.appearance import Appearance, appearance_of
from streamsal.subject.cuts import Change, ShotWatcher
from streamsal.timing import lap

WORKING_PIXELS = 120_000
"""The papers' constants are lengths in pictures of about 400 × 300."""
_CELL = 3
"""Working pixels to a cell of the subject stage's grid, each way."""
_LONGEST_SHAPE = 6
"""A longer frame is squeezed to this shape, which leaves every kernel enough rows and columns."""
_FLAT_LEVELS = 2
_SIZES_KEPT = 4


@dataclass(frozen=True)
class Analysis:
    method: str | Method = "fpisa"
    raw: bool = False
    soft: bool = False

    def __post_init__(self) -> None:
        chosen_method(self.method)
        require(
            not (self.raw and self.soft),
            "Choose raw or soft: the soft map comes from the subject stage, which raw turns off.",
        )


class Look(NamedTuple):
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
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        method = analysis.method
        self._buffers = _shared_buffers(method) if isinstance(method, str) else _Buffers(method)
        self.reset()

    def reset(self) -> None:
        self._watcher = ShotWatcher()
        self._shot: stage.Shot | None = None

    def look(self, picture: Picture, content: Box) -> Look:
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
        if self._analysis.raw:
            guide = cells if saliency.shape == cells.shape[:2] else _resized(image, saliency.shape)
            return Look(cells, content, flat, self._fit(guide, saliency, content, (0, 1)))
        appearance = appearance_of(cells, _resized(saliency, cells.shape[:2]))
        lap("subject/enclosure")
        return Look(cells, content, flat, appearance)

    def follow(self, look: Look, time: float) -> Estimate:
        """Finish a frame. Frames must come in order, with rising times."""
        change = self._watcher.change(look.cells, time, flat=look.flat)
        lap("cuts")
        if isinstance(look.finding, Estimate):
            return replace(look.finding, cut=change is Change.CUT)
        shot = self._shot
        if look.flat:
            belief = np.zeros(look.cells.shape[:2], np.float32)
        elif shot is None or change is Change.CUT or shot.belief.shape != look.cells.shape[:2]:
            self._shot = stage.Shot(look.cells, look.finding, time)
            belief = self._shot.belief
        else:
            if change is not Change.BLIND:
                shot.advance(look.cells, look.finding, time, relit=change is Change.RELIT)
            belief = shot.belief
        saliency, ramp = stage.finished(belief, soft=self._analysis.soft)
        return replace(self._fit(look.cells, saliency, look.content, ramp), cut=change is Change.CUT)

    def _fit(self, guide: Bytes, saliency: Floats, content: Box, ramp: tuple[float, float]) -> Estimate:
        estimate = self._buffers.fitter(*saliency.shape)(guide, saliency, content, ramp)
        lap("enlarge")
        return estimate

    def warm_up(self) -> None:
        """Load or compile every kernel that this analysis uses."""
        picture = Picture.black(32, 24, Encoding.BT709)
        picture.planes[0][8:16, 12:20] = 200
        for time in range(2):
            self.follow(self.look(picture, picture.whole), time).enlarged(picture)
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
