"""The connected parts of a map, and their boxes."""

from math import hypot
from typing import NamedTuple

from streamsal.analysis.enlarge import Estimate
from streamsal.image.parts import AREA, parts_of
from streamsal.kernels.arrays import Integers

_MOST_REGIONS = 48


class Region(NamedTuple):
    """One or more connected parts, in cells."""

    labels: tuple[int, ...]
    left: float
    top: float
    right: float
    bottom: float
    area: float
    mass: float

    def joined(self, other: Region) -> Region:
        return Region(
            self.labels + other.labels,
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
            self.area + other.area,
            self.mass + other.mass,
        )

    def shifted(self, x: float, y: float) -> Region:
        return self._replace(
            left=self.left + x, top=self.top + y, right=self.right + x, bottom=self.bottom + y
        )

    @property
    def box_area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    def _overlaps(self, other: Region) -> tuple[float, float]:
        return min(self.right, other.right) - max(self.left, other.left), min(
            self.bottom, other.bottom
        ) - max(self.top, other.top)

    def shared_area(self, other: Region) -> float:
        across, down = self._overlaps(other)
        return max(across, 0) * max(down, 0)

    def gap(self, other: Region) -> float:
        across, down = self._overlaps(other)
        return hypot(min(across, 0), min(down, 0))


def regions_of(estimate: Estimate, level: int, smallest: float) -> tuple[Integers, list[Region]]:
    """The connected parts of the map at or above `level`, largest first."""
    labels, parts = parts_of(estimate.coarse >= (level - 0.5) / 255, estimate.coarse)
    regions = [
        Region((label,), *part) for label, part in enumerate(parts.tolist(), 1) if part[AREA] >= smallest
    ]
    return labels, sorted(regions, key=lambda region: -region.area)[:_MOST_REGIONS]
