"""A frame with its saliency, as `stream` yields it and as every output receives it."""

from dataclasses import dataclass
from functools import cached_property

from streamsal.analysis.enlarge import Estimate
from streamsal.kernels.arrays import Bytes
from streamsal.pipeline.timing import lap
from streamsal.sources.description import SourceFrame
from streamsal.tracking.objects import Sightings, TrackedObject


@dataclass(eq=False, repr=False)
class Frame:
    """Full-size fields are computed when first read, and stay valid for as long as they are kept."""

    source: SourceFrame
    estimate: Estimate
    sightings: Sightings | None = None

    @property
    def index(self) -> int:
        """The frame's number, from 0 at the source's first frame."""
        return self.source.index

    @property
    def time(self) -> float:
        """Seconds since the source's first frame."""
        return float(self.source.time)

    @cached_property
    def image(self) -> Bytes:
        """The upright picture: `uint8` BGR, height × width × 3."""
        return self.source.picture.packed()

    @cached_property
    def saliency(self) -> Bytes:
        """The map: `uint8`, height × width. It is the caller's own, to draw on."""
        return self.shared_map.copy()

    @cached_property
    def shared_map(self) -> Bytes:
        """The map that objects and outputs read, and nobody changes."""
        enlarged = self.estimate.enlarged(self.source.picture)
        lap("enlarge")
        return enlarged

    @cached_property
    def objects(self) -> list[TrackedObject]:
        """The tracked objects, best first."""
        objects = self.sightings.objects(self.shared_map) if self.sightings else []
        lap("objects")
        return objects

    def __repr__(self) -> str:
        return f"Frame(index={self.index}, time={self.time:.3f})"
