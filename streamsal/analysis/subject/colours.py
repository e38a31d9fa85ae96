"""A running model of the subject's colours against those around it."""

from typing import cast

import cv2
import numpy as np

from streamsal.analysis.subject.curves import uptake
from streamsal.analysis.subject.settings import ColourSettings
from streamsal.analysis.subject.stage import Step
from streamsal.kernels import votes
from streamsal.kernels.arrays import Bytes, Floats, floats
from streamsal.kernels.votes import Codes

_LIGHTNESS_BINS, _CHROMA_BINS = 16, 32


def _chroma_bins() -> Codes:
    """Narrow bins near grey, where most of a video's colours lie, and wide ones for strong colours."""
    chroma = np.arange(256) - 128
    companded = np.sign(chroma) * np.log1p(np.abs(chroma) / 4) / np.log1p(128 / 4)
    return np.rint((companded + 1) * (_CHROMA_BINS - 2) / 2).astype(np.uint16)


_PLACES = (
    (np.arange(256) * _LIGHTNESS_BINS // 256 * _CHROMA_BINS**2).astype(np.uint16),
    _chroma_bins() * np.uint16(_CHROMA_BINS),
    _chroma_bins(),
)


def lab_planes(image: Bytes) -> Bytes:
    """A BGR image in 8-bit Lab, as (3, H, W)."""
    lab = np.empty((3, *image.shape[:2]), np.uint8)
    cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2Lab), list(lab))
    return lab


def nearness_to(subject: Floats, cells: float) -> Floats:
    """A wide blur with its peak at 1, made at an eighth of the size."""
    height, width = subject.shape
    small = cv2.resize(cv2.blur(subject, (8, 8)), (width // 8, height // 8))
    small = cv2.GaussianBlur(small, (0, 0), cells / 8)
    return cast(Floats, cv2.resize(small * (1 / (float(small.max()) + 0.003)), (width, height)))


def colour_codes(lab: Bytes) -> Codes:
    """Each cell's bin in the joint histogram, as a flat array."""
    lightness, a, b = (cv2.LUT(channel, places) for channel, places in zip(lab, _PLACES, strict=True))
    return np.asarray(lightness + a + b, np.uint16).reshape(-1)


class ColourModel:
    def __init__(self, settings: ColourSettings) -> None:
        self._settings = settings
        self._counts, *self._spread = floats(3, _LIGHTNESS_BINS * _CHROMA_BINS**2, 2)

    def log_odds(self, codes: Codes, subject: Floats, nearness: Floats, step: Step | None) -> Floats:
        """Learn from a rough `subject`, then say how much each cell's colour speaks for it."""
        rate = max(uptake(step.elapsed, self._settings.seconds, step.age), 0.5 * step.relit) if step else 1.0
        background = (1 - subject) * (nearness + self._settings.far_background)
        self.learn(codes, subject, background, rate)
        return self.log_odds_of(codes, subject.shape)

    def learn(self, codes: Codes, subject: Floats, background: Floats, rate: float) -> None:
        """Take each cell's votes, with the weight `rate` against all earlier ones."""
        votes.add_votes(codes, subject.reshape(-1), background.reshape(-1), rate, self._counts)
        counts = self._counts
        for axis in range(3):
            spread = self._spread[axis % 2]
            votes.spread_votes(
                counts.reshape(-1), 2 * _CHROMA_BINS**axis, self._settings.spread, spread.reshape(-1)
            )
            counts = spread

    def log_odds_of(self, codes: Codes, shape: tuple[int, ...]) -> Floats:
        odds = np.empty(shape, np.float32)
        votes.look_up_odds(codes, self._spread[0], self._settings.doubt, odds.reshape(-1))
        return np.log(odds, out=odds)
