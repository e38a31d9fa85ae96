"""Giving the bright regions of successive maps lasting identities."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count
from math import exp, hypot, sqrt
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from streamsal.analysis.enlarge import Estimate
from streamsal.kernels.arrays import Bytes, Integers
from streamsal.pipeline.timing import lap, recording
from streamsal.settings import AnnotationSettings
from streamsal.tracking.frame import Frame
from streamsal.tracking.objects import Sighting, Sightings

_FRAMES_TO_CONFIRM = 3
_LOST_SECONDS = 1.0
_SCORE_SECONDS = 0.2
_VELOCITY_SECONDS = 0.2
_PART_GAP = 0.3
"""Parts of one object lie within this share of its size of each other."""
_SMALLEST_PART = 0.1
"""Of the smallest object. Anything less is a speck."""
_MOST_REGIONS = 48


class _Region(NamedTuple):
    """One or more connected parts, in cells."""

    labels: tuple[int, ...]
    left: float
    top: float
    right: float
    bottom: float
    area: float
    mass: float

    def joined(self, other: "_Region") -> "_Region":
        return _Region(
            self.labels + other.labels,
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
            self.area + other.area,
            self.mass + other.mass,
        )

    def shifted(self, x: float, y: float) -> "_Region":
        return self._replace(
            left=self.left + x, top=self.top + y, right=self.right + x, bottom=self.bottom + y
        )

    @property
    def box_area(self) -> float:
        return (self.right - self.left) * (self.bottom - self.top)

    def _overlaps(self, other: "_Region") -> tuple[float, float]:
        return min(self.right, other.right) - max(self.left, other.left), min(
            self.bottom, other.bottom
        ) - max(self.top, other.top)

    def shared_area(self, other: "_Region") -> float:
        across, down = self._overlaps(other)
        return max(across, 0) * max(down, 0)

    def gap(self, other: "_Region") -> float:
        across, down = self._overlaps(other)
        return hypot(min(across, 0), min(down, 0))


@dataclass(eq=False)
class _Track:
    region: _Region
    seen: float
    score: float
    velocity: tuple[float, float] = (0.0, 0.0)
    frames: int = 1
    id: int = 0
    """0 until the track has lasted long enough to be an object."""

    def expected(self, time: float) -> _Region:
        return self.region.shifted(*(speed * (time - self.seen) for speed in self.velocity))

    def affinity(self, region: _Region, time: float) -> float:
        """Above 0 if `region` may be this object: overlap, or failing that nearness and like size."""
        expected = self.expected(time)
        shared = expected.shared_area(region)
        likeness = min(expected.area, region.area) / max(expected.area, region.area)
        nearness = max(1 - expected.gap(region) / sqrt(expected.box_area), 0)
        if not shared and likeness < 0.25:
            return 0
        return shared / (expected.box_area + region.box_area - shared) + 0.2 * nearness * likeness

    def update(self, region: _Region, score: float, time: float) -> None:
        elapsed, old = max(time - self.seen, 1e-3), self.region
        # Edges that agree are movement. One edge alone is a part coming or going.
        across = median([region.left - old.left, region.right - old.right, 0]) / elapsed
        down = median([region.top - old.top, region.bottom - old.bottom, 0]) / elapsed
        rate, (x, y) = max(1 - exp(-elapsed / _VELOCITY_SECONDS), 1 / self.frames), self.velocity
        self.velocity = x + rate * (across - x), y + rate * (down - y)
        self.score += (score - self.score) * (1 - exp(-elapsed / _SCORE_SECONDS))
        self.region, self.seen, self.frames = region, time, self.frames + 1


class _Seen(NamedTuple):
    """A frame whose tracks may not be confirmed yet."""

    frame: Frame
    labels: Bytes
    tracks: list[tuple[_Track, float]]


class Tracker:
    def __init__(self, settings: AnnotationSettings) -> None:
        self._settings = settings
        self._tracks: list[_Track] = []
        self._ids = count(1)
        self._previous = 0.0

    def tracked(self, frames: Iterator[Frame], *, live: bool) -> Iterator[Frame]:
        """Each frame with its sightings.

        A file's frames are held back until their objects are confirmed, so that an object is
        reported from its first frame. A live frame cannot wait, and lacks its newest objects.
        """
        waiting: deque[_Seen] = deque()
        seen = 0
        try:
            for frame in frames:
                if frame.estimate.cut:
                    self._confirm_those_of_a_short_shot(seen)
                    seen = 0
                seen += 1
                with recording(frame.source.laps):
                    waiting.append(self._see(frame))
                    lap("track")
                if live or len(waiting) >= _FRAMES_TO_CONFIRM:
                    yield self._reported(waiting.popleft())
        except Exception:
            yield from map(self._reported, waiting)
            raise
        self._confirm_those_of_a_short_shot(seen)
        yield from map(self._reported, waiting)

    def _confirm_those_of_a_short_shot(self, frames: int) -> None:
        """A picture, alone or among unrelated ones, has too few frames to confirm anything."""
        for track in self._tracks:
            if not track.id and track.frames == frames:
                track.id = next(self._ids)

    def _reported(self, seen: _Seen) -> Frame:
        found = [
            Sighting(track.id, label, round(score, 4))
            for label, (track, score) in enumerate(seen.tracks, 1)
            if track.id
        ]
        sightings = Sightings(seen.labels, found, seen.frame.estimate.content, self._settings.level)
        return replace(seen.frame, sightings=sightings)

    def _see(self, frame: Frame) -> _Seen:
        estimate, time = frame.estimate, frame.time
        self._tracks = (
            []
            if estimate.cut
            else [
                track
                for track in self._tracks
                if time - track.seen <= _LOST_SECONDS or track.seen == self._previous
            ]
        )
        self._previous = time
        smallest = self._smallest_area(frame)
        parts, regions = _regions(estimate, self._settings.level, smallest * _SMALLEST_PART)
        matched, newcomers = self._match(regions, time)
        matched = {
            track: region
            for track, region in matched.items()
            if region.area >= smallest * (0.5 if track.id else 1)
        }
        newcomers = [region for region in newcomers if region.area >= smallest]
        total = sum(region.mass for region in [*matched.values(), *newcomers])

        def score(region: _Region) -> float:
            return region.mass / region.area * sqrt(region.mass / total)

        for track, region in matched.items():
            track.update(region, score(region), time)
        # Beside older objects a new one starts at half its score, so that the best object is steady.
        present = [
            *matched,
            *(_Track(region, time, score(region) * (0.5 if matched else 1)) for region in newcomers),
        ]
        self._tracks = present + [track for track in self._tracks if track.id and track not in matched]
        labels = np.zeros(parts.max() + 1, np.uint8)
        for label, track in enumerate(present, 1):
            labels[list(track.region.labels)] = label
            if not track.id and track.frames >= _FRAMES_TO_CONFIRM:
                track.id = next(self._ids)
        return _Seen(frame, labels.take(parts), [(track, track.score) for track in present])

    def _smallest_area(self, frame: Frame) -> float:
        """In cells."""
        picture, content, area = frame.source.picture, frame.estimate.content, self._settings.min_area
        pixels = area if area >= 1 else area * picture.width * picture.height
        return pixels * frame.estimate.coarse.size / (content.width * content.height)

    def _match(self, regions: list[_Region], time: float) -> tuple[dict[_Track, _Region], list[_Region]]:
        """Pair tracks with regions, best first. What is left over is a part of one, or new."""
        pairs = [
            (track.affinity(region, time) * (0.5 + track.score), track, region)
            for track in self._tracks
            for region in regions
        ]
        matched: dict[_Track, _Region] = {}
        left = list(regions)
        for affinity, track, region in sorted(pairs, key=lambda pair: -pair[0]):
            if affinity > 0 and track not in matched and region in left:
                matched[track] = region
                left.remove(region)
        newcomers = []
        for region in left:
            for track, whole in matched.items():
                if whole.gap(region) <= _PART_GAP * sqrt(whole.area + region.area):
                    matched[track] = whole.joined(region)
                    break
            else:
                newcomers.append(region)
        return matched, newcomers


def _regions(estimate: Estimate, level: int, smallest: float) -> tuple[Integers, list[_Region]]:
    """The connected parts of the map at or above `level`, largest first."""
    bright = (estimate.coarse >= (level - 0.5) / 255).view(np.uint8)
    _, parts, boxes, _ = cv2.connectedComponentsWithStats(bright)
    masses = np.bincount(np.asarray(parts, np.int32).reshape(-1), estimate.coarse.reshape(-1))
    regions = [
        _Region((label,), x, y, x + width, y + height, area, float(masses[label]))
        for label, (x, y, width, height, area) in enumerate(boxes.tolist())
        if label and area >= smallest
    ]
    return np.asarray(parts, np.int32), sorted(regions, key=lambda region: -region.area)[:_MOST_REGIONS]
