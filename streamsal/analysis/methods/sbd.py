"""Spaces of Background-based Distribution: Zhao, Li, Ding, Huang and Zeng, IEEE SPL, 2016."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from streamsal.analysis.methods.protocol import Mapper, OwnMapper, grid_within, require_between, require_whole
from streamsal.analysis.methods.superpixels import Superpixels
from streamsal.analysis.shrinking import CELL, Scaled
from streamsal.analysis.subject.curves import centre_weights, ramp
from streamsal.errors import require
from streamsal.image.planes import resized, scaled_planes
from streamsal.kernels import maths, patches, superpixels
from streamsal.kernels.arrays import Bytes, Floats, Integers, floats, rounded_up
from streamsal.kernels.vectors import RUN
from streamsal.pipeline.timing import lap

_STRIDES = 2, 2, 1
"""Rows to a row of patches, at a quarter, an eighth and a sixteenth of the working size."""
_PRIOR_BLUR = 4
"""In cells."""
_LAB_UNITS = np.array([[100 / 255], [1], [1]], np.float32)
_FARTHEST = 5
"""Spreads of path length beyond which superpixels share nothing that counts."""
_SIGMOID = 0.5, 7.0
"""Its middle and its slope."""
_SHORTEST_SIDE, _MOST_PIXELS = 64, 580_000
"""Paths between superpixels take time and memory by the square of the pixels."""
_GROUPS = np.array([[1, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 0, 1]], np.float32)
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
    centre_falloff: float = 0.7
    """How much less distances count away from the centre. With 0, every place counts alike."""
    histogram_bins: int = 64
    geodesic_spread: float = 8.0
    """The path length, in Lab units, over which superpixels share saliency."""

    def __post_init__(self) -> None:
        require_whole(1, 7, patch_size=self.patch_size)
        require_between(0, 0.5, border_share=self.border_share)
        require_between(1e-8, 1, ridge=self.ridge)
        require_between(0, 10, centre_falloff=self.centre_falloff)
        require_whole(2, 256, histogram_bins=self.histogram_bins)
        require_between(0.1, 1000, geodesic_spread=self.geodesic_spread)

    def prepare(self, height: int, width: int) -> Mapper:
        require_whole(_SHORTEST_SIDE, _MOST_PIXELS, height=height, width=width)
        require(height * width <= _MOST_PIXELS, f"SBD takes pictures of at most {_MOST_PIXELS:,} pixels.")
        return SbdMapper(self, height, width)


class _Scale:
    """The distance of patches from the border's, at one size."""

    def __init__(self, settings: Sbd, height: int, width: int, stride: int) -> None:
        """Patches are taken from one row in `stride`."""
        self._settings, side = settings, settings.patch_size
        self.features = floats(patches.CHANNELS, height, width)
        pitch, rows = width + side - 1, height // stride
        # The padded rows are sorted by their remainder, so that those which start patches follow each other.
        order = np.argsort(np.arange(height + side - 1) % stride, kind="stable")
        self._rows = np.clip(order - (side - 1) // 2, 0, height - 1).astype(np.int32)
        self._padded = floats(patches.CHANNELS, len(order), pitch)
        index = np.arange(self._padded.size, dtype=np.int32).reshape(self._padded.shape)[:, np.argsort(order)]
        self._offsets = index[:, :side, :side].flatten()
        band = max(min(round(settings.border_share * max(height, width)), min(height, width) // 4), 1)
        corners, deep = index[0, :height:stride, :width], -(-band // stride)
        self._sides = [
            part.flatten()
            for part in (corners[:deep], corners[-deep:], corners[:, :band], corners[:, -band:])
        ]
        self._groups = _GROUPS / (_GROUPS @ np.array([*map(len, self._sides)], np.float32))[:, None]
        size = len(self._offsets) + 1
        self._gathered = [floats(size, rounded_up(len(side), RUN)) for side in self._sides]
        self._sums, self._products = floats(2, 4, size, size)
        self._block, self._distances = floats(size, patches.BLOCK), floats(rows, pitch)
        self._maps, self._counts = floats(4, rows, width), floats(patches.LEVELS)
        self._blur = 5, 5 // stride | 1

    def __call__(self, finer: Floats) -> Floats:
        """The coarse map, from features of twice the size."""
        values, width = self._padded.reshape(-1), self.features.shape[2]
        patches.halve(finer, self.features)
        patches.pad(self.features, self._rows, self._padded)
        for side, rows, sums in zip(self._sides, self._gathered, self._sums, strict=True):
            patches.sum_products(values, self._offsets, side, rows, sums)
        np.matmul(self._groups, self._sums.reshape(4, -1), out=self._products.reshape(4, -1))
        entropies = []
        for products, result in zip(self._products, self._maps, strict=True):
            patches.mahalanobis(
                values, self._offsets, products, float(self._settings.ridge), self._block, self._distances
            )
            cv2.blur(self._distances[:, :width], self._blur, result)
            entropies.append(patches.suppress(result.reshape(-1), self._counts))
        mean, *others = (
            one
            for one, entropy in zip(self._maps, entropies, strict=True)
            if 4 * entropy <= sum(entropies) + 1e-6
        )
        for other in others:
            mean += other
        mean *= 1 / (1 + len(others))
        return mean


class SbdMapper(OwnMapper):
    def __init__(self, settings: Sbd, height: int, width: int) -> None:
        super().__init__((height, width), (height // 2, width // 2))
        self._spread = float(settings.geodesic_spread)
        rows, columns = grid_within(height, width)
        self._centre = centre_weights(rows, columns, settings.centre_falloff)
        half = [round(CELL * side / 2 / RUN) * RUN for side in (rows, columns)]
        self._features = floats(patches.CHANNELS, *half)
        self._scales = [
            _Scale(settings, half[0] >> halvings, half[1] >> halvings, stride)
            for halvings, stride in enumerate(_STRIDES, 1)
        ]
        self._bins = np.rint(np.linspace(0, settings.histogram_bins - 1, patches.LEVELS)).astype(np.uint8)
        self._counts = floats(3, 2, patches.LEVELS)
        self._superpixels = Superpixels(rows, columns)
        count = self._superpixels.count
        self._cells, self._ones = floats(4, rows * columns), np.ones(rows * columns, np.float32)
        self._means, self._paths, self._shared = floats(5, count), floats(count, count), floats(count)
        self._links, self._lengths = np.zeros((2 * rows * columns, 2), np.int32), floats(2 * rows * columns)
        self._map = floats(rows, columns)

    def of(self, frame: Scaled) -> Floats:
        prior = self.prior(frame)
        lap("method/distances")
        self.posterior(frame, prior)
        lap("method/bayes")
        lab = frame.lab.reshape(3, -1)
        labels = self._superpixels(lab)
        lap("method/superpixels")
        self._refine(lab, labels)
        lap("method/geodesic")
        return self._map

    def prior(self, frame: Scaled) -> Floats:
        """The coarse map: the mean over three scales."""
        total, features = floats(*frame.shape), self._features
        colours = scaled_planes(frame.planes, features.shape[1:])
        patches.describe(colours.reshape(3, -1), features.reshape(len(features), -1))
        for scale in self._scales:
            total += resized(scale(features), frame.shape)
            features = scale.features
        total *= self._centre
        cv2.GaussianBlur(total, (0, 0), _PRIOR_BLUR, self._map)
        low, high, _ = maths.extremes_and_mean(self._map)
        return ramp(self._map, low, high + 1e-6)

    def posterior(self, frame: Scaled, prior: Floats) -> Floats:
        patches.posterior(
            frame.lab.reshape(3, -1), prior.reshape(-1), self._bins, self._counts, self._cells[3]
        )
        return self._cells[3].reshape(frame.shape)

    def _refine(self, lab: Bytes, labels: Integers) -> None:
        """Let superpixels share the posterior with those that a short path through colour reaches."""
        self._cells[:3] = lab
        superpixels.means_by_label(self._cells, self._ones, labels.reshape(-1), 1, self._means)
        self._means[:3] *= _LAB_UNITS
        count = superpixels.link_neighbours(labels, self._means, self._paths, self._links, self._lengths)
        superpixels.shortest_paths(self._links, self._lengths[:count], _FARTHEST * self._spread, self._paths)
        superpixels.share_along_paths(self._paths, self._spread, self._means[3], self._means[4], self._shared)
        superpixels.look_up(self._shared, labels, self._map)
        maths.sharpen(self._map, *_SIGMOID)
