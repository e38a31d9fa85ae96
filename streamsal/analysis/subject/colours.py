"""A running model of the subject's colours against those around it."""

from functools import lru_cache

import cv2
import numpy as np

from streamsal.analysis.subject.curves import uptake
from streamsal.analysis.subject.settings import ColourSettings
from streamsal.analysis.subject.stage import Step
from streamsal.kernels import votes
from streamsal.kernels.arrays import Bytes, Floats, Halves, buffer, floats
from streamsal.kernels.vectors import LANES

_LIGHTNESS_BINS, _CHROMA_BINS = 16, 32


def _chroma_bins() -> Halves:
    """Narrow bins near grey, where most of a video's colours lie, and wide ones for strong colours."""
    chroma = np.arange(256) - 128
    companded = np.sign(chroma) * np.log1p(np.abs(chroma) / 4) / np.log1p(128 / 4)
    return np.rint((companded + 1) * (_CHROMA_BINS - 2) / 2).astype(np.uint16)


_PLACES = np.array(
    [
        np.arange(256) * _LIGHTNESS_BINS // 256 * _CHROMA_BINS**2,
        _chroma_bins() * _CHROMA_BINS,
        _chroma_bins(),
    ],
    np.uint16,
)


def colour_codes(lab: Bytes) -> Halves:
    """Each cell's bin in the joint histogram, as a flat array."""
    codes = buffer(lab[0].size, dtype=np.uint16)
    votes.code_colours(lab.reshape(3, -1), _PLACES, codes)
    return codes


def nearness_to(subject: Floats, cells: float) -> Floats:
    """A wide blur with its peak at 1, made at an eighth of the size."""
    (shrink_rows, grow_rows), (shrink_columns, grow_columns) = (
        _blurring(side, cells) for side in subject.shape
    )
    small = shrink_rows @ subject @ shrink_columns.T
    small *= 1 / (small.max() + 0.003)
    return np.matmul(grow_rows, small @ grow_columns.T, out=buffer(*subject.shape))


@lru_cache(16)
def _blurring(side: int, cells: float) -> tuple[Floats, Floats]:
    """The matrices that shrink and blur one axis of a grid, and that enlarge it again."""
    few = np.eye(side // LANES, dtype=np.float32)
    blur = cv2.GaussianBlur(few, (1, 0), 0, sigmaY=cells / LANES)
    grow = cv2.resize(few, (len(few), side))
    return np.asarray(blur.repeat(LANES, axis=1) / LANES, np.float32), np.asarray(grow, np.float32)


class ColourModel:
    def __init__(self, settings: ColourSettings) -> None:
        self._settings = settings
        self._counts, *self._spread = floats(3, _LIGHTNESS_BINS * _CHROMA_BINS**2, 2)

    def log_odds(self, codes: Halves, subject: Floats, nearness: Floats, step: Step | None) -> Floats:
        """Learn from a rough `subject`, then say how much each cell's colour speaks for it."""
        rate = max(uptake(step.elapsed, self._settings.seconds, step.age), 0.5 * step.relit) if step else 1.0
        self.learn(codes, subject, nearness, self._settings.far_background, rate)
        return self.log_odds_of(codes, subject.shape)

    def learn(self, codes: Halves, subject: Floats, nearness: Floats, far: float, rate: float) -> None:
        """Take each cell's votes at that `rate`. The background's count by their `nearness` plus `far`."""
        counts = self._counts
        votes.add_votes(codes, subject.reshape(-1), nearness.reshape(-1), float(far), float(rate), counts)
        for axis in range(3):
            votes.spread_votes(counts, 2 * _CHROMA_BINS**axis, self._settings.spread, self._spread[axis % 2])
            counts = self._spread[axis % 2]

    def log_odds_of(self, codes: Halves, shape: tuple[int, ...]) -> Floats:
        log_odds = buffer(*shape)
        votes.look_up_log_odds(codes, self._spread[0], self._settings.doubt, log_odds)
        return log_odds
