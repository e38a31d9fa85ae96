"""Spaces of Background-based Distribution: Zhao, Li, Ding, Huang and Zeng, IEEE SPL, 2016."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from streamsal.analysis.methods.protocol import Mapper, guarded, require_between, require_whole
from streamsal.analysis.methods.scaling import sharpened, stretched
from streamsal.analysis.methods.superpixels import Superpixels
from streamsal.errors import require
from streamsal.image.picture import resize
from streamsal.kernels import patches, superpixels
from streamsal.kernels.arrays import Bytes, Floats, Integers, floats
from streamsal.pipeline.timing import lap

_OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -1, 1], [1, -0.5, -0.5]], np.float32)
"""BGR to intensity, red against green, and blue against yellow."""
_LAB_SPAN = np.array([100, 255, 255], np.float32)
_LAB_TO_UNIT = np.column_stack([np.diag(1 / _LAB_SPAN), [0, 0.5, 0.5]])
_FINAL_SLOPE = 7
_MOST_PIXELS = 580_000
"""A larger picture has more superpixels than a label of ten bits can number."""
_GROUPS = np.array([[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 0, 1]], np.float64)
"""Which of top, bottom, left and right make up each group."""


@dataclass(frozen=True, kw_only=True)
class Sbd:
    """SBD, which finds the patches that are least like those along the border."""

    rough: ClassVar[bool] = True

    patch_size: int = 3
    """The side of a patch, in pixels of each scale."""
    border_share: float = 0.05
    """The border's width, as a share of the longer side."""
    ridge: float = 1e-5
    """Added to every variance, with channels in 0…1, so that flat or grey borders work."""
    histogram_bins: int = 64
    geodesic_spread: float = 8.0
    """The path length, in Lab units, over which superpixels share saliency."""

    def __post_init__(self) -> None:
        require_whole(1, 7, patch_size=self.patch_size)
        require_between(0, 0.5, border_share=self.border_share)
        require_between(1e-8, 1, ridge=self.ridge)
        require_whole(2, 256, histogram_bins=self.histogram_bins)
        require_between(0.1, 1000, geodesic_spread=self.geodesic_spread)

    def prepare(self, height: int, width: int) -> Mapper:
        require_whole(2 * superpixels.WINDOW, _MOST_PIXELS, height=height, width=width)
        require(height * width <= _MOST_PIXELS, f"SBD takes pictures of at most {_MOST_PIXELS:,} pixels.")
        return guarded(SbdMapper(self, height // 2, width // 2), height, width)


class _Scale:
    """The distance of patches from the border's, at one size."""

    def __init__(self, settings: Sbd, height: int, width: int) -> None:
        self._settings, self._shape = settings, (height, width)
        side = settings.patch_size
        self._padded = floats(6, height + side, width + side - 1)
        index = np.arange(self._padded.size, dtype=np.int32).reshape(self._padded.shape)
        self._offsets = index[:, :side, :side].flatten()
        band = max(min(round(settings.border_share * max(height, width)), min(height, width) // 4), 1)
        corners = index[0, :height, :width]
        self._sides = [
            part.flatten()
            for part in (corners[:band], corners[-band:], corners[:, :band], corners[:, -band:])
        ]
        size = len(self._offsets)
        self._gathered = floats(size + 1, max(map(len, self._sides)))
        self._sums = np.zeros((4, size + 1, size + 1))
        columns = -(-size // patches.TERMS) * patches.TERMS
        self._whitening = floats(4, size, columns + 1)
        self._blocks = floats((columns + 2) * patches.BLOCK)
        self._distances = floats(4, height, width + side - 1)
        self._plane = floats(height, width)

    def __call__(self, features: Floats) -> Floats:
        """The coarse map, from `features` (6, H, W) of this size or a larger one."""
        side = self._settings.patch_size
        before = (side - 1) // 2
        for plane, padded in zip(features, self._padded, strict=True):
            resize(plane, self._plane)
            cv2.copyMakeBorder(
                self._plane, before, side - before, before, side - 1 - before, cv2.BORDER_REPLICATE, padded
            )
        values = self._padded.reshape(-1)
        self._fit_groups(values)
        patches.mahalanobis(
            values, self._offsets, self._whitening, self._blocks, self._distances.reshape(4, -1)
        )
        maps = [_suppressed(distances[:, : self._shape[1]]) for distances in self._distances]
        entropies = np.array([_entropy(one) for one in maps])
        orderly = np.flatnonzero(entropies <= entropies.mean() + 1e-9)
        return sum((maps[index] for index in orderly[1:]), maps[orderly[0]]) / len(orderly)

    def _fit_groups(self, values: Floats) -> None:
        for side, sums in zip(self._sides, self._sums, strict=True):
            patches.sum_products(values, self._offsets, side, self._gathered, sums)
        moments = np.einsum("gs,sij->gij", _GROUPS, self._sums)
        moments /= moments[:, -1:, -1:]
        means, size = moments[:, :-1, -1:], len(self._offsets)
        covariances = moments[:, :-1, :-1] - means * means.transpose(0, 2, 1)
        whitening = np.linalg.inv(np.linalg.cholesky(covariances + self._settings.ridge * np.eye(size)))
        self._whitening[:, :, :size] = np.tril(whitening)
        self._whitening[:, :, -1:] = -whitening @ means


def _suppressed(distances: Floats) -> Floats:
    """Smooth, zero what lies below the mean, and scale the rest to 0…1."""
    distances = np.asarray(cv2.blur(distances, (5, 5)), np.float32)
    if (highest := distances.max()) < 1:  # within the ridge of the border everywhere
        return np.zeros_like(distances)
    kept: Floats = distances * (distances > distances.mean()) * (1 / highest)
    return kept


def _entropy(saliency: Floats) -> float:
    shares = cv2.calcHist([saliency], [0], None, [256], [0, 1.001]) / saliency.size
    return float(-(shares * np.log(shares + 1e-12)).sum())


class SbdMapper:
    def __init__(self, settings: Sbd, height: int, width: int) -> None:
        self._settings = settings
        self._image = np.zeros((height, width, 3), np.uint8)
        self._features = floats(6, height, width)
        self._scales = [_Scale(settings, height // step, width // step) for step in (2, 4, 8)]
        self._superpixels = Superpixels(height, width)
        self._paths = floats(self._superpixels.count, self._superpixels.count)

    def __call__(self, image: Bytes) -> Floats:
        prior = self.prior(image)
        lap("method/distances")
        posterior = self.posterior(prior)
        lap("method/bayes")
        labels = self._superpixels(self._features[:3])
        lap("method/superpixels")
        saliency = self._refined(posterior, labels)
        lap("method/geodesic")
        return saliency

    def prior(self, image: Bytes) -> Floats:
        """Take in a picture, and return its coarse map: the mean over three scales."""
        resize(image, self._image)
        colours = self._image * np.float32(1 / 255)
        lab = cv2.transform(cv2.cvtColor(colours, cv2.COLOR_BGR2Lab), _LAB_TO_UNIT)
        cv2.split(lab, list(self._features[:3]))
        cv2.split(cv2.transform(colours, _OPPONENT), list(self._features[3:]))
        maps = [cv2.resize(scale(self._features), self._image.shape[1::-1]) for scale in self._scales]
        return stretched(np.asarray(cv2.GaussianBlur(np.mean(maps, axis=0), (0, 0), 4), np.float32))

    def _refined(self, posterior: Floats, labels: Integers) -> Floats:
        """Let superpixels share saliency with those that a short path through colour reaches."""
        means = self._superpixels.means(np.array([*self._features[:3], posterior]))
        superpixels.link_neighbours(labels, means[:, :3] * _LAB_SPAN, self._paths)
        superpixels.shortest_paths(self._paths, floats(len(means)))
        weights = np.exp(-(np.minimum(self._paths / self._settings.geodesic_spread, 8) ** 2) / 2)
        refined = np.einsum("ij,j->i", weights, means[:, 3]) / weights.sum(axis=1)
        return sharpened(refined, _FINAL_SLOPE).take(labels)

    def posterior(self, prior: Floats) -> Floats:
        """Bayes's rule, with each Lab channel's histogram inside and outside the prior's bright part."""
        bins = self._settings.histogram_bins
        inside = (prior > 2 * prior.mean()).view(np.uint8)
        odds = np.ones_like(prior)
        for channel in self._features[:3]:
            codes = cv2.convertScaleAbs(channel, alpha=bins - 1)
            counts = cv2.calcHist([inside, codes], [0, 1], None, [2, 256], [0, 2, 0, 256]) + 0.1
            background, foreground = counts / counts.sum(axis=1, keepdims=True)
            odds *= cv2.LUT(codes, foreground / background)
        # The channels are far from independent, so their product counts evidence about twice.
        odds = np.sqrt(odds) * prior
        return np.divide(odds, odds + 1 - prior + 1e-9, dtype=np.float32)
