"""`--follow` for a whole shot: the thing is followed back from its time, and on.

Small copies of the shot's frames wait in a temporary file for that, for as long as a place is still to come.
"""

import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf, sqrt
from tempfile import TemporaryFile
from typing import NamedTuple, cast

import cv2
import numpy as np

from streamsal.analysis.following.follower import Follower
from streamsal.analysis.following.looking import Scene
from streamsal.analysis.following.thing import LEAST_PART
from streamsal.analysis.ignoring import painted_over
from streamsal.analysis.shrinking import bounds
from streamsal.analysis.subject.net_stage import NetStage
from streamsal.image.picture import Box, Picture, scaled_size
from streamsal.image.shots import Shot
from streamsal.kernels.arrays import Bytes, Doubles
from streamsal.pipeline.stopping import check
from streamsal.pipeline.timing import lap
from streamsal.reframing.cast import Cast
from streamsal.reframing.subject import Subject
from streamsal.reframing.tracks import Sighting, Track, middles, sides
from streamsal.settings import Length, Place
from streamsal.tracking.frame import Frame

_PIXELS, _INTERVAL = 250_000, 1 / 16
_POINT = 0.05
"""How far around a point is kept, if nothing is found there."""
_NEXT_WEIGHT = 0.6
"""Of each further thing in a shot, so that one window goes to the first."""


class Pointed(NamedTuple):
    time: float
    edges: Doubles
    """What the user gave. A point has no size."""
    track: Track


class _Due(NamedTuple):
    given: Place
    pointed: Pointed


class Pointing:
    def __init__(self, places: Follower, note: Callable[[str], object], stop: threading.Event) -> None:
        self._places, self._note, self._stop = places, note, stop
        self._file = TemporaryFile()  # noqa: SIM115
        self._times: list[float] = []
        self._ends = [0]
        self._due: dict[int, list[_Due]] = {}
        """By the number of their copy."""

    def see(self, frame: Frame, time: float) -> None:
        source, content = frame.source, frame.estimate.content
        if source.shot.blind or not (self._due or self._places.unreached):
            return
        picture = source.picture
        for place in self._places.take_due(float(source.time + source.duration)).values():
            edges = _edges_of(place.in_pixels(picture.width, picture.height), content)
            self._due.setdefault(len(self._times), []).append(_Due(place, Pointed(time, edges, Track())))
        if len(self._times) in self._due or not self._times or time - self._times[-1] >= _INTERVAL:
            if frame.estimate.ignored:
                picture = painted_over(picture, content, frame.estimate.ignored)
            scale = min(sqrt(_PIXELS / content.width / content.height), 1)
            size = scaled_size(content.width, content.height, scale)
            self._file.write(cv2.imencode(".jpg", picture.packed(size, content))[1].data)
            self._times.append(time)
            self._ends.append(self._file.tell())
            lap("follow")

    def end_shot(self) -> list[Pointed]:
        """What was pointed at in the shot."""
        for first, due in self._due.items():
            earlier, later = (
                self._followed(due, range(first, *way)) for way in ((-1, -1), (len(self._times), 1))
            )
            for (given, (time, edges, track)), back, on in zip(due, earlier, later, strict=True):
                if not (sightings := back | on):
                    self._note(f"Nothing was found to follow at {given}, so the window stays on that place.")
                    sightings = {time: np.clip(edges + _POINT * np.array([-1, -1, 1, 1]), 0, 1)}
                for moment in sorted(sightings):
                    track.add(moment, Sighting(sightings[moment]))
        pointed = [one.pointed for due in self._due.values() for one in due]
        self._times, self._ends, self._due = [], [self._file.seek(0)], {}
        lap("follow")
        return pointed

    def _followed(self, due: list[_Due], copies: Iterable[int]) -> list[dict[float, Doubles]]:
        """Each thing's edges by time."""
        follower = Follower([_place_of(one.pointed.edges) for one in due], lambda _: None)
        sightings: list[dict[float, Doubles]] = [{} for _ in due]
        for copy in copies:
            check(self._stop)
            self._file.seek(self._ends[copy])
            data = np.frombuffer(self._file.read(self._ends[copy + 1] - self._ends[copy]), np.uint8)
            picture, time = (
                Picture.from_bgr(cast(Bytes, cv2.imdecode(data, cv2.IMREAD_COLOR))),
                self._times[copy],
            )
            scene = Scene(NetStage.scaled(picture, picture.whole), abs(time - due[0].pointed.time))
            followed = follower.followed(scene, Shot(0, picture.whole), inf)
            assert followed
            for label, number in enumerate(followed.scores, 1):
                if (mask := (followed.labels == label) & (followed.belief > 0.5)).any():
                    middle, extent = bounds(mask, LEAST_PART)
                    sightings[number - 1][time] = np.r_[middle - extent / 2, middle + extent / 2] / (
                        mask.shape[::-1] * 2
                    )
        return sightings

    def close(self) -> None:
        self._file.close()


def _edges_of(pixels: tuple[float, ...], content: Box) -> Doubles:
    corner = np.subtract(pixels[:2], content[:2])
    return np.clip(np.r_[corner, corner + (pixels[2:] or 0)] / (content[2:] * 2), 0, 1)


def _place_of(edges: Doubles) -> Place:
    shares = np.r_[edges[:2], sides(edges)] if sides(edges).all() else middles(edges)
    return Place(tuple(Length(100 * share, percent=True) for share in shares.tolist()))


def recast(cast: Cast, pointed: list[Pointed], times: Doubles) -> Cast:
    """The cast in which what was pointed at leads. Of a person, the face counts while it shows."""
    people, leads = cast.leads + cast.extras, list[Subject]()
    for one in pointed:
        now, subject = int(np.abs(times - one.time).argmin()), Subject.of([one.track], times, faces=False)
        meant = [face for face in people if _is_meant(face, one.edges, subject.edges[now], now)]
        if meant:
            face = min(
                meant, key=lambda face: float(np.abs(middles(face.edges[now]) - middles(one.edges))[0])
            )
            people.remove(face)
            subject = face.or_else(subject)
        subject = subject.throughout()
        if not any(_is_the_same(subject, earlier) for earlier in leads):
            leads.append(replace(subject, weight=_NEXT_WEIGHT ** len(leads)))
    return Cast(leads, people, [], leads, pointed=True)


def _is_meant(face: Subject, given: Doubles, thing: Doubles, now: int) -> bool:
    """The place is on the head, or on a thing that has that face."""
    return _holds(face.with_room[now], middles(given)) or _holds(thing, middles(face.edges[now]))


def _is_the_same(first: Subject, second: Subject) -> bool:
    distances = np.abs(middles(first.edges) - middles(second.edges)) / np.maximum(
        sides(first.edges), sides(second.edges)
    )
    return bool(np.median(distances.max(axis=1)) < 0.25)


def _holds(edges: Doubles, point: Doubles) -> bool:
    return bool((edges[:2] <= point).all() and (point <= edges[2:]).all())
