"""PISA and F-PISA: Wang, Lin, Lu, Li and Shi, IEEE Transactions on Image Processing, 2015."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from streamsal.analysis.methods.contrast import MOST_CLUSTERS, Budget, ClusterContrast, Priors
from streamsal.analysis.methods.descriptors import ColourDescriptor, Regions, StructureDescriptor
from streamsal.analysis.methods.protocol import Mapper, guarded, require_between, require_whole
from streamsal.analysis.methods.scaling import sharpened
from streamsal.errors import require
from streamsal.kernels import crosses, gradients
from streamsal.kernels.arrays import Bytes, Floats, floats
from streamsal.pipeline.timing import lap

_RANK_CUT = 30
_SIGMOID_SLOPE = 10
_SHORTEST_SIDE = 6
"""A smaller picture holds none of the pixels from which clusters are seeded."""
_LONGEST_SIDE = 8192


@dataclass(frozen=True, kw_only=True)
class _Settings:
    """What PISA and F-PISA share. Lengths are pixels of the picture that is clustered."""

    rough: ClassVar[bool] = True

    colour: bool = True
    """Use colour contrast."""
    structure: bool = True
    """Use structure contrast."""
    centre_prior: bool = True
    """Favour clusters near the centre."""
    border_prior: bool = True
    """Suppress clusters that lie along the border."""
    tolerance: int
    """How far any channel may differ along an arm of a cross region."""
    colour_arm: int
    """Longest arm of the regions that colour histograms cover."""
    smoothing_arm: int
    """Longest arm of the regions that smooth the map."""
    structure_radius: int
    """Half the width of the window that gradient histograms cover."""
    centre_falloff: float
    border_strength: float
    border_width: int
    cluster_divisors: tuple[int, int]
    """Common colours, and common gradients, for each cluster."""
    most_clusters: int

    def __post_init__(self) -> None:
        require(self.colour or self.structure, "At least one of colour and structure must be on.")
        require_whole(2, MOST_CLUSTERS, most_clusters=self.most_clusters)
        require_whole(0, 255, tolerance=self.tolerance)
        require_whole(0, crosses.LONGEST_SMOOTHING_ARM, smoothing_arm=self.smoothing_arm)
        require_whole(
            0, crosses.LONGEST_VOTING_ARM, colour_arm=self.colour_arm, structure_radius=self.structure_radius
        )
        require_whole(1, 100, border_width=self.border_width)
        require(np.shape(self.cluster_divisors) == (2,), "cluster_divisors must be a pair of numbers.")
        for divisor in self.cluster_divisors:
            require_whole(1, 10_000, cluster_divisors=divisor)
        require_between(0, 1e6, centre_falloff=self.centre_falloff, border_strength=self.border_strength)


@dataclass(frozen=True, kw_only=True)
class Pisa(_Settings):
    """PISA, which clusters every pixel of the working picture and picks one of `levels` for each."""

    tolerance: int = 60
    colour_arm: int = 15
    smoothing_arm: int = 31
    structure_radius: int = 14
    centre_falloff: float = 0.007
    border_strength: float = 80
    border_width: int = 15
    cluster_divisors: tuple[int, int] = (1, 1)
    most_clusters: int = 64
    levels: int = 24

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole(2, 256, levels=self.levels)

    def prepare(self, height: int, width: int) -> Mapper:
        require_whole(_SHORTEST_SIDE, _LONGEST_SIDE, height=height, width=width)
        planes = np.zeros((3, height, width), np.uint8)
        contrast = _FusedContrast(self, height, width)

        def mapper(image: Bytes) -> Floats:
            cv2.split(image, list(planes))
            return _finished(cheapest_level(contrast(planes), self.levels))

        return guarded(mapper, height, width)


@dataclass(frozen=True, kw_only=True)
class FPisa(_Settings):
    """F-PISA, which clusters only the pixel of steepest gradient in each 3 × 3 block."""

    tolerance: int = 60
    colour_arm: int = 11
    smoothing_arm: int = 9
    structure_radius: int = 5
    centre_falloff: float = 0.03
    border_strength: float = 70
    border_width: int = 5
    cluster_divisors: tuple[int, int] = (2, 1)
    most_clusters: int = 32

    def prepare(self, height: int, width: int) -> Mapper:
        require_whole(3 * _SHORTEST_SIDE, _LONGEST_SIDE, height=height, width=width)
        planes = np.zeros((3, height, width), np.uint8)
        scratch = np.zeros(width, np.int32)
        samples = np.zeros((3, height // 3, width // 3), np.uint8)
        contrast = _FusedContrast(self, height // 3, width // 3)

        def mapper(image: Bytes) -> Floats:
            cv2.split(image, list(planes))
            gradients.keep_steepest(planes, scratch, samples)
            lap("method/subsample")
            return _finished(contrast(samples))

        return guarded(mapper, height, width)


def cheapest_level(filtered: Floats, levels: int) -> Floats:
    """The winner of cost-volume filtering, given the filtered map in place of the volume.

    The cost of a level is its squared distance from the map, and the filter is a weighted mean, so
    the cheapest level is the one nearest the filtered map. Ties go to the lower level.
    """
    return np.ceil(filtered * (levels - 1) - 0.5)


def _finished(saliency: Floats) -> Floats:
    saliency = sharpened(saliency, _SIGMOID_SLOPE)
    lap("method/smooth")
    return saliency


class _FusedContrast:
    """Both contrasts of a picture, fused and smoothed over cross regions."""

    def __init__(self, settings: _Settings, height: int, width: int) -> None:
        self._settings = settings
        self._regions = Regions(height, width)
        self._smoothed = floats(height, width)
        priors = Priors(
            settings.centre_falloff * settings.centre_prior,
            settings.border_strength * settings.border_prior,
            settings.border_width,
        )
        colour_budget, structure_budget = (
            Budget(one, settings.most_clusters) for one in settings.cluster_divisors
        )
        self._contrasts: list[ClusterContrast] = []
        if settings.colour:
            colour = ColourDescriptor(self._regions, settings.colour_arm)
            self._contrasts.append(ClusterContrast(colour, (height, width), colour_budget, priors))
        if settings.structure:
            structure = StructureDescriptor(height, width, settings.structure_radius)
            self._contrasts.append(ClusterContrast(structure, (height, width), structure_budget, priors))

    def __call__(self, planes: Bytes) -> Floats:
        settings, regions = self._settings, self._regions
        regions.grow(planes, max(settings.smoothing_arm, settings.colour_arm), settings.tolerance)
        lap("method/crosses")
        for one in self._contrasts:
            one.update(planes)
        first, last = self._contrasts[0], self._contrasts[-1]
        words = regions.words.reshape(-1)
        crosses.pack_pairs(first.labels, last.labels, self._fused(first, last), words)
        np.minimum(regions.arms, settings.smoothing_arm, out=regions.arms)
        regions.sum()
        regions.sum()
        crosses.unpack_means(words, self._smoothed.reshape(-1))
        return self._smoothed

    def _fused(self, colour: ClusterContrast, structure: ClusterContrast) -> Floats:
        """The saliency of every pair of clusters, cut where both lie far from the centre."""
        both: Floats = (colour.saliency[:, None] + structure.saliency) / 2
        if not self._settings.centre_prior:
            return both
        colour_cut, structure_cut = (np.sort(one.radii)[_RANK_CUT] for one in (colour, structure))
        central = (colour.radii <= colour_cut)[:, None] | (structure.radii <= structure_cut)
        outer = colour.saliency[:, None] * (structure.radii > colour.radii[:, None])
        return np.where(central, both, outer)
