"""PISA's two descriptors: histograms of colour and of gradient around every pixel."""

import cv2
import numpy as np

from streamsal.kernels import crosses, gradients
from streamsal.kernels.arrays import Bytes, Doubles, Words, floats
from streamsal.kernels.crosses import BINS_PER_WORD, FULL_VOTE
from streamsal.kernels.gradients import ANGLE_STEPS


def _ballots(positions: Doubles, bins: int, *, circular: bool = False) -> Words:
    """For each code, a vote split between the two bins around its position, four bins to a word."""
    distances = np.abs(positions[:, None] - np.arange(bins))
    if circular:
        distances = np.minimum(distances, bins - distances)
    votes = np.rint(np.maximum(1 - distances, 0) * FULL_VOTE).astype(np.uint16)
    return np.ascontiguousarray(votes.view(np.uint64).T)


_CODES = np.arange(256, dtype=np.float64)
_LIGHTNESS = _ballots(_CODES * 11 / 255, 12)
# sRGB all but misses the outer two of a's and b's twelve bins on either side.
_CHROMA = _ballots(np.clip(_CODES * 11 / 255 - 2, 0, 7), 8)
_ANGLE = _ballots(_CODES % ANGLE_STEPS * 8 / ANGLE_STEPS - 0.5, 8, circular=True)
_ANGLE[:, ANGLE_STEPS] = 0
_MAGNITUDE = _ballots(_CODES * 7 / 255, 8)


class Regions:
    """Every pixel's neighbourhood, as four arms, and sums over those neighbourhoods."""

    def __init__(self, height: int, width: int) -> None:
        self.arms = np.zeros((4, height, width), np.uint8)
        self.words = np.zeros((height, width), np.uint64)
        self._areas = np.zeros(height * width, np.uint64)
        self._prefixes = np.zeros((height + 2, width + 1), np.uint64)
        self._alike = np.zeros(height * width, np.uint8)

    def grow(self, planes: Bytes, limit: int, tolerance: int) -> None:
        """Fit the arms to a picture."""
        crosses.grow_arms(planes.reshape(3, -1), limit, tolerance, self._alike, self.arms)

    def measure(self) -> None:
        """Count each region's pixels, which `histograms` divides by."""
        self._areas.fill(1)
        crosses.sum_regions(self._areas.reshape(self.words.shape), self.arms, self._prefixes)

    def sum(self) -> None:
        """Replace `words` by their sums over the regions."""
        crosses.sum_regions(self.words, self.arms, self._prefixes)

    def histograms(self, channels: list[tuple[Bytes, Words]], out: Bytes) -> None:
        """Fill `out` (bins, N) with each region's histogram of each channel of codes."""
        words = self.words.reshape(-1)
        groups = [(codes.reshape(-1), word) for codes, ballots in channels for word in ballots]
        for index, (codes, ballots) in enumerate(groups):
            crosses.cast_votes(codes, ballots, words)
            self.sum()
            crosses.unpack_shares(words, self._areas, out[index * BINS_PER_WORD :])


def _common_codes(channels: list[Bytes], bins: list[int], ranges: list[int]) -> int:
    """How many of the most frequent codes cover 95% of the pixels."""
    counts = cv2.calcHist(channels, list(range(len(bins))), None, bins, ranges).reshape(-1)
    rarest_first = np.sort(counts).cumsum()
    return len(counts) - int(np.searchsorted(rarest_first, 0.05 * rarest_first[-1]))


class ColourDescriptor:
    """Lab histograms over cross regions."""

    bins = 28

    def __init__(self, regions: Regions, limit: int) -> None:
        height, width = regions.words.shape
        self._smoothing_arms, self._limit = regions.arms, limit
        self._regions = Regions(height, width)
        self._packed = np.zeros((height, width, 3), np.uint8)
        self._lab = np.zeros((3, height, width), np.uint8)

    def describe(self, planes: Bytes, out: Bytes) -> int:
        """Fill `out` (bins, N), and return the number of common colours."""
        cv2.merge(list(planes), self._packed)
        cv2.cvtColor(self._packed, cv2.COLOR_BGR2Lab, self._packed)
        cv2.split(self._packed, list(self._lab))
        np.minimum(self._smoothing_arms, self._limit, out=self._regions.arms)
        self._regions.measure()
        self._regions.histograms(list(zip(self._lab, (_LIGHTNESS, _CHROMA, _CHROMA), strict=True)), out)
        return _common_codes(list(planes), [12, 12, 12], [0, 256] * 3)


class StructureDescriptor:
    """Histograms of gradient orientation and magnitude over a square window."""

    bins = 16

    def __init__(self, height: int, width: int, radius: int) -> None:
        self._regions = Regions(height, width)
        self._regions.grow(np.zeros((3, height, width), np.uint8), radius, 0)
        self._regions.measure()
        self._magnitudes = floats(height, width)
        self._codes = np.zeros((2, height, width), np.uint8)

    def describe(self, planes: Bytes, out: Bytes) -> int:
        """Fill `out` (bins, N), and return the number of common gradients."""
        angles, levels = self._codes
        gradients.orientations(planes, angles, self._magnitudes)
        cv2.normalize(self._magnitudes, levels, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        self._regions.histograms([(angles, _ANGLE), (levels, _MAGNITUDE)], out)
        return _common_codes([angles, levels], [8, 7], [0, ANGLE_STEPS, 0, 256])
