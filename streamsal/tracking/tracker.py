"""Giving the bright regions of successive maps lasting identities."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from math import sqrt
from typing import NamedTuple

import numpy as np

from streamsal.analysis.enlarge import Estimate
from streamsal.analysis.following.group import Followed
from streamsal.analysis.subject.curves import uptake
from streamsal.image.picture import Picture
from streamsal.kernels.arrays import Bytes
from streamsal.pipeline.timing import lap, recording
from streamsal.settings import AnnotationSettings
from streamsal.tracking.frame import Frame
from streamsal.tracking.objects import Sighting, Sightings
from streamsal.tracking.regions import Region, regions_of
from streamsal.tracking.scores import score_of, second_opinion
from streamsal.tracking.track import Track

_FRAMES_TO_CONFIRM = 3
_LOST_SECONDS = 1.0
_SCORE_SECONDS = 0.2
_PART_GAP = 0.3
"""Parts of one object lie within this share of its size of each other."""
_SMALLEST_PART = 0.1
"""Of the smallest object. Anything less is a speck."""
_OPINION_SECONDS, _LEAST_SHARE = 0.25, 0.15
"""How often the network is asked about an object, and the share of the map below which it is not."""


class _Identity(NamedTuple):
    """A followed thing needs no track."""

    id: int


class _Seen(NamedTuple):
    """A frame's tracks, which may not be confirmed yet, with their scores."""

    estimate: Estimate
    labels: Bytes
    tracks: list[tuple[Track | _Identity, float]]


class Tracker:
    def __init__(self, settings: AnnotationSettings, reserved: int = 0) -> None:
        """The first `reserved` identities are kept for the followed things of those numbers."""
        self._settings, self._reserved = settings, reserved
        self._tracks: list[Track] = []
        self._followed: dict[int, _Identity] = {}
        self._ids = count(reserved + 1)
        self._previous, self._frames_of_shot = 0.0, 0

    def tracked(self, frames: Iterator[Frame], *, live: bool) -> Iterator[Frame]:
        """Each frame with its sightings.

        A file's frames are held back until their objects are confirmed, so that an object is
        reported from its first frame. A live frame cannot wait, and lacks its newest objects.
        """
        waiting: deque[tuple[Frame, _Seen]] = deque()

        def released(keeping: int) -> Iterator[Frame]:
            while len(waiting) > keeping:
                frame, seen = waiting.popleft()
                yield replace(frame, sightings=self._sightings(seen))

        try:
            for frame in frames:
                with recording(frame.source.laps):
                    waiting.append((frame, self._see(frame.estimate, frame.source.picture, frame.time)))
                    lap("track")
                yield from released(0 if live else _FRAMES_TO_CONFIRM - 1)
        except Exception:
            yield from released(0)
            raise
        self._confirm_those_of_a_short_shot()
        yield from released(0)

    def sightings(self, estimate: Estimate, picture: Picture, time: float) -> Sightings:
        """Of the next frame, at once. What is there from a shot's first frame needs no confirming."""
        seen = self._see(estimate, picture, time)
        self._confirm_those_of_a_short_shot()
        return self._sightings(seen)

    def _confirm_those_of_a_short_shot(self) -> None:
        """A picture, alone or among unrelated ones, has too few frames to confirm anything."""
        for track in self._tracks:
            if not track.id and track.frames == self._frames_of_shot:
                track.id = next(self._ids)

    def _sightings(self, seen: _Seen) -> Sightings:
        found = [
            Sighting(track.id, label, round(score, 4))
            for label, (track, score) in enumerate(seen.tracks, 1)
            if track.id and score >= self._settings.min_score
        ]
        return Sightings(seen.labels, found, seen.estimate.content, self._settings.level)

    def _see(self, estimate: Estimate, picture: Picture, time: float) -> _Seen:
        if estimate.cut or estimate.followed:
            self._confirm_those_of_a_short_shot()
            self._tracks, self._frames_of_shot = [], 0
        if estimate.followed:
            return self._see_followed(estimate, estimate.followed)
        self._tracks = [
            track
            for track in self._tracks
            if time - track.seen <= _LOST_SECONDS or track.seen == self._previous
        ]
        elapsed = max(time - self._previous, 1e-3)
        self._previous, self._frames_of_shot = time, self._frames_of_shot + 1
        smallest = self._smallest_area(estimate, picture)
        parts, regions = regions_of(estimate, self._settings.level, smallest * _SMALLEST_PART)
        matched, newcomers = self._match(regions, time)
        matched = {
            track: region
            for track, region in matched.items()
            if region.area >= smallest * (0.5 if track.id else 1)
        }
        newcomers = [region for region in newcomers if region.area >= smallest]
        for track, region in matched.items():
            track.update(region, time)
        present = [*matched, *(Track(region, time) for region in newcomers)]
        self._tracks = present + [track for track in self._tracks if track.id and track not in matched]
        label_of_part = np.zeros(parts.max() + 1, np.uint8)
        for label, track in enumerate(present, 1):
            label_of_part[list(track.region.labels)] = label
            if not track.id and track.frames >= _FRAMES_TO_CONFIRM:
                track.id = next(self._ids)
        labels, total = label_of_part.take(parts), sum(track.region.mass for track in present)
        for label, track in enumerate(present, 1):
            share = track.region.mass / total
            if share >= _LEAST_SHARE and time - track.asked >= _OPINION_SECONDS:
                track.opinion, track.asked = second_opinion(picture, estimate.content, labels == label), time
            score = score_of(share, track.region.area / labels.size, track.opinion)
            # Beside older objects a new one starts at half its score, so that the best object is steady.
            rate = uptake(elapsed, _SCORE_SECONDS) if track in matched else 0.5 if matched else 1
            track.score += rate * (score - track.score)
        return _Seen(estimate, labels, [(track, track.score) for track in present])

    def _see_followed(self, estimate: Estimate, followed: Followed) -> _Seen:
        for number in followed.scores.keys() - self._followed.keys():
            self._followed[number] = _Identity(number if number <= self._reserved else next(self._ids))
        return _Seen(
            estimate,
            followed.labels,
            [(self._followed[one], score) for one, score in followed.scores.items()],
        )

    def _smallest_area(self, estimate: Estimate, picture: Picture) -> float:
        """In cells."""
        content, area = estimate.content, self._settings.min_area
        pixels = area if area >= 1 else area * picture.width * picture.height
        return pixels * estimate.coarse.size / (content.width * content.height)

    def _match(self, regions: list[Region], time: float) -> tuple[dict[Track, Region], list[Region]]:
        """Pair tracks with regions, best first. What is left over is a part of one, or new."""
        pairs = [
            (track.affinity(region, time) * (0.5 + track.score), track, region)
            for track in self._tracks
            for region in regions
        ]
        matched: dict[Track, Region] = {}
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
