"""PISA's two descriptors: histograms of colour and of gradient around a lattice of pixels."""

from abc import ABC, abstractmethod

import numpy as np

from streamsal.image.planes import lab_of
from streamsal.kernels import clusters, crosses, gradients
from streamsal.kernels.arrays import Bytes, Doubles, Halves, Shorts, buffer, floats, rounded_up
from streamsal.kernels.clusters import FIRST_BIN
from streamsal.kernels.crosses import BINS, FULL_VOTE
from streamsal.kernels.gradients import ANGLE_STEPS


def _ballots(positions: Doubles, bins: int, first: int, *, circular: bool = False) -> Halves:
    """For each code, a vote split between the two bins around its position. Bins are counted from `first`."""
    distances = np.abs(positions[:, None] - np.arange(bins))
    if circular:
        distances = np.minimum(distances, bins - distances)
    ballots = np.zeros((len(positions), BINS), np.uint16)
    ballots[:, first : first + bins] = np.rint(np.maximum(1 - distances, 0) * FULL_VOTE)
    return ballots


_CODES = np.arange(256, dtype=np.float64)
_LIGHTNESS = np.array([_ballots(_CODES * 11 / 255, 12, 0), _ballots(_CODES, 0, 0)])
# sRGB all but misses the outer two of a's and b's twelve bins on either side.
_CHROMA = np.array([_ballots(np.clip(_CODES * 11 / 255 - 2, 0, 7), 8, first) for first in (0, 8)])
_GRADIENT = np.array(
    [
        _ballots(_CODES % ANGLE_STEPS * 8 / ANGLE_STEPS - 0.5, 8, 0, circular=True),
        _ballots(_CODES * 7 / 255, 8, 8),
    ]
)
_GRADIENT[0, ANGLE_STEPS] = 0


def ring_rows(limit: int) -> int:
    """The rows of running sums that regions with arms of this length need."""
    return 1 << (2 * limit + 1).bit_length()


class Crosses:
    """Finds every pixel's four arms (4, H, W), up to a `limit`."""

    def __init__(self, shape: tuple[int, int], limit: int) -> None:
        self._limit, self._arms = limit, np.zeros((4, *shape), np.uint8)
        self._line = np.zeros((3 * shape[0] + 2 * limit) * shape[1], np.uint8)

    def grown(self, planes: Bytes, tolerance: int) -> Bytes:
        crosses.grow_arms(planes, self._limit, tolerance, self._line, self._arms)
        return self._arms


class Descriptor(ABC):
    """Fills `features` (h, w, F) for `kernels.clusters`, from one pixel in each square of `spacing`."""

    bins: int
    _CODE_BINS: tuple[tuple[int, int], ...]
    """For counting common codes: each channel's number of bins, and the codes that they span."""

    def __init__(self, shape: tuple[int, int], spacing: int, limit: int) -> None:
        self._spacing, self._limit = spacing, limit
        rows, columns = shape[0] // spacing, shape[1] // spacing
        self.features: Shorts = np.zeros((rows, columns, FIRST_BIN + rounded_up(self.bins, BINS)), np.int16)
        self._sums = (
            np.zeros((shape[1] + 1, BINS), np.uint16),
            buffer(ring_rows(limit), columns, BINS, dtype=np.uint16),
            np.zeros(ring_rows(limit) * columns, np.uint64),
        )
        counts, spans = np.array(self._CODE_BINS).T
        places = np.cumprod([1, *counts])
        bins = np.minimum(np.arange(256) * counts[:, None] // spans[:, None], counts[:, None] - 1)
        self._counting = (
            (bins * places[:-1, None]).astype(np.int32),
            np.zeros(places[-1], np.int32),
            np.zeros(rows * columns // 20 + 1, np.int32),
        )

    def describe(self, planes: Bytes, arms: Bytes) -> int:
        """From BGR planes and their cross regions. Returns the number of common codes."""
        clusters.take_colours(planes, self.features)
        return clusters.count_common(self._vote(planes, arms), self._spacing, *self._counting)

    @abstractmethod
    def _vote(self, planes: Bytes, arms: Bytes) -> Bytes:
        """Fill the bins, and return the codes that are to be counted."""

    def _histograms(self, codes: Bytes, ballots: Halves, arms: Bytes, first: int) -> None:
        crosses.histograms(codes, ballots, arms, self._limit, *self._sums, self.features, FIRST_BIN + first)


class ColourDescriptor(Descriptor):
    """Lab histograms over cross regions."""

    bins = 28
    _CODE_BINS = ((12, 256),) * 3

    def _vote(self, planes: Bytes, arms: Bytes) -> Bytes:
        lab = lab_of(planes)
        self._histograms(lab[1:], _CHROMA, arms, 0)
        self._histograms(lab[:2], _LIGHTNESS, arms, BINS)
        return planes


class StructureDescriptor(Descriptor):
    """Histograms of gradient orientation and magnitude over a square window."""

    bins = 16
    _CODE_BINS = (8, ANGLE_STEPS), (7, 256)

    def __init__(self, shape: tuple[int, int], spacing: int, limit: int) -> None:
        super().__init__(shape, spacing, limit)
        self._squares = Crosses(shape, limit).grown(np.zeros((3, *shape), np.uint8), 0)
        self._codes = np.zeros((2, *shape), np.uint8)
        self._magnitudes = floats(*shape)

    def _vote(self, planes: Bytes, arms: Bytes) -> Bytes:
        gradients.orientations(planes, self._magnitudes, self._codes)
        self._histograms(self._codes, _GRADIENT, self._squares, 0)
        return self._codes
