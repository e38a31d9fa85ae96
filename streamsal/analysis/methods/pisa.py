"""PISA and F-PISA: Wang, Lin, Lu, Li and Shi, IEEE Transactions on Image Processing, 2015."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from streamsal.analysis.methods.contrast import Budget, ClusterContrast, Priors
from streamsal.analysis.methods.descriptors import ColourDescriptor, Crosses, StructureDescriptor, ring_rows
from streamsal.analysis.methods.protocol import Mapper, OwnMapper, grid_within, require_between, require_whole
from streamsal.analysis.shrinking import CELL, Scaled
from streamsal.errors import require
from streamsal.kernels import contrast, crosses, gradients, maths
from streamsal.kernels.arrays import Bytes, Floats, floats
from streamsal.kernels.contrast import MOST_CLUSTERS
from streamsal.pipeline.timing import lap

_RANK_CUT = 30
_SIGMOID = 0.48, 10.0
"""Its middle and its slope."""
_FINEST_STEPS = 4096
_SHORTEST_SIDE = 6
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
    spacing: int
    """One pixel in each square of this side is clustered, and smoothing fills in the rest. 1, 2 or 4."""

    def __post_init__(self) -> None:
        require(self.colour or self.structure, "At least one of colour and structure must be on.")
        require_whole(2, MOST_CLUSTERS, most_clusters=self.most_clusters)
        require(isinstance(self.spacing, int) and self.spacing in (1, 2, 4), "spacing must be 1, 2 or 4.")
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
    """PISA, which clusters the working picture and picks one of `levels` for each pixel."""

    tolerance: int = 50
    colour_arm: int = 15
    smoothing_arm: int = 31
    structure_radius: int = 14
    centre_falloff: float = 0.007
    border_strength: float = 62
    border_width: int = 15
    cluster_divisors: tuple[int, int] = (1, 1)
    most_clusters: int = 64
    spacing: int = 4
    levels: int = 24

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole(2, 256, levels=self.levels)

    def prepare(self, height: int, width: int) -> Mapper:
        require_whole(_SHORTEST_SIDE, _LONGEST_SIDE, height=height, width=width)
        return _PisaMapper(self, height, width)


@dataclass(frozen=True, kw_only=True)
class FPisa(_Settings):
    """F-PISA, which clusters only the pixel of steepest gradient in each 3 × 3 block."""

    tolerance: int = 50
    colour_arm: int = 11
    smoothing_arm: int = 9
    structure_radius: int = 5
    centre_falloff: float = 0.03
    border_strength: float = 55
    border_width: int = 5
    cluster_divisors: tuple[int, int] = (1, 1)
    most_clusters: int = 32
    spacing: int = 2

    def prepare(self, height: int, width: int) -> Mapper:
        require_whole(3 * _SHORTEST_SIDE, _LONGEST_SIDE, height=height, width=width)
        return _FPisaMapper(self, height, width)


class _PisaMapper(OwnMapper):
    def __init__(self, settings: Pisa, height: int, width: int) -> None:
        super().__init__((height, width), (height, width))
        rows, columns = grid_within(height, width)
        # The cost of a level is its squared distance from the map, and the filter is a weighted mean.
        # So the winner of cost-volume filtering is the level nearest to the filtered map.
        self._contrast = _FusedContrast(settings, (CELL * rows, CELL * columns), settings.levels - 1)

    def of(self, frame: Scaled) -> Floats:
        return self._contrast(frame.planes)


class _FPisaMapper(OwnMapper):
    def __init__(self, settings: FPisa, height: int, width: int) -> None:
        super().__init__((height, width), (height // CELL, width // CELL))
        shape = grid_within(height, width)
        self._kept = np.zeros((3, *shape), np.uint8)
        self._contrast = _FusedContrast(settings, shape, _FINEST_STEPS)

    def of(self, frame: Scaled) -> Floats:
        gradients.keep_steepest(frame.planes, self._kept)
        lap("method/subsample")
        return self._contrast(self._kept)


class _FusedContrast:
    """Both contrasts of a picture: fused, smoothed over cross regions, rounded to `steps` and sharpened."""

    def __init__(self, settings: _Settings, shape: tuple[int, int], steps: int) -> None:
        self._settings, self._steps, spacing = settings, steps, settings.spacing
        priors = Priors(
            settings.centre_falloff * settings.centre_prior,
            settings.border_strength * settings.border_prior,
            settings.border_width,
        )
        kinds = (
            (settings.colour, ColourDescriptor, settings.colour_arm),
            (settings.structure, StructureDescriptor, settings.structure_radius),
        )
        self._contrasts = [
            ClusterContrast(
                kind(shape, spacing, arm), spacing, Budget(divisor, settings.most_clusters), priors
            )
            for (used, kind, arm), divisor in zip(kinds, settings.cluster_divisors, strict=True)
            if used
        ]
        self._crosses = Crosses(shape, max(settings.smoothing_arm, settings.colour_arm))
        self._words = np.zeros(shape, np.uint64)
        self._sums = (
            np.zeros(shape[1] + 1, np.uint64),
            np.zeros((ring_rows(settings.smoothing_arm), shape[1]), np.uint64),
        )
        self._table = np.zeros((MOST_CLUSTERS, MOST_CLUSTERS), np.uint8)
        self._levels = np.zeros((shape[0] // spacing, shape[1] // spacing), np.uint8)
        self._map = floats(*shape)

    def __call__(self, planes: Bytes) -> Floats:
        settings = self._settings
        arms = self._crosses.grown(planes, settings.tolerance)
        lap("method/crosses")
        for one in self._contrasts:
            one.update(planes, arms)
        first, last = self._contrasts[0], self._contrasts[-1]
        rank = _RANK_CUT if settings.centre_prior else MOST_CLUSTERS - 1
        contrast.fuse(first.ratings, last.ratings, rank, self._table)
        contrast.look_up_pairs(first.labels, last.labels, self._table, self._levels.reshape(-1))
        crosses.sow(self._levels, self._words)
        for _ in range(2):
            crosses.sum_regions(self._words, arms, settings.smoothing_arm, *self._sums)
        crosses.reap(self._words, self._levels, self._steps, self._map)
        maths.sharpen(self._map, *_SIGMOID)
        lap("method/smooth")
        return self._map
