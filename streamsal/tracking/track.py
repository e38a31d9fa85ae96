"""One object over time: where it is expected, and how well a region fits that."""

from dataclasses import dataclass
from math import inf, sqrt
from statistics import median

from streamsal.analysis.subject.curves import uptake
from streamsal.tracking.regions import Region

_VELOCITY_SECONDS = 0.2


@dataclass(eq=False)
class Track:
    region: Region
    seen: float
    score: float = 0.0
    velocity: tuple[float, float] = (0.0, 0.0)
    frames: int = 1
    id: int = 0
    """0 until the track has lasted long enough to be an object."""
    opinion: float = 0.0
    asked: float = -inf
    """When the network last gave its `opinion`."""

    def expected(self, time: float) -> Region:
        return self.region.shifted(*(speed * (time - self.seen) for speed in self.velocity))

    def affinity(self, region: Region, time: float) -> float:
        """Above 0 if `region` may be this object: overlap, or failing that nearness and like size."""
        expected = self.expected(time)
        shared = expected.shared_area(region)
        likeness = min(expected.area, region.area) / max(expected.area, region.area)
        nearness = max(1 - expected.gap(region) / sqrt(expected.box_area), 0)
        if not shared and likeness < 0.25:
            return 0
        return shared / (expected.box_area + region.box_area - shared) + 0.2 * nearness * likeness

    def update(self, region: Region, time: float) -> None:
        elapsed, old = max(time - self.seen, 1e-3), self.region
        # Edges that agree are movement. One edge alone is a part coming or going.
        across = median([region.left - old.left, region.right - old.right, 0]) / elapsed
        down = median([region.top - old.top, region.bottom - old.bottom, 0]) / elapsed
        rate, (x, y) = max(uptake(elapsed, _VELOCITY_SECONDS), 1 / self.frames), self.velocity
        self.velocity = x + rate * (across - x), y + rate * (down - y)
        self.region, self.seen, self.frames = region, time, self.frames + 1
