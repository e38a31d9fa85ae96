"""Who and what a shot is about, judged from all that was seen in it."""

from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import numpy as np

from streamsal.kernels.arrays import Doubles
from streamsal.reframing.lookout import Lookout
from streamsal.reframing.subject import Subject
from streamsal.reframing.tracks import INTERVAL, Track, lies_across, middles, sides

_LASTING_SHARE, _LASTING_SECONDS = 0.5, 5.0
"""A track lasts if it spans this share of the shot, or this long."""
_LEAST_SEEN, _LEAST_SEEN_IF_SMALL = 0.4, 0.7
"""The share of its span in which it has to be seen. A small face may move far between sightings."""
_PASSING = 0.5
"""Whoever crosses this much of the picture, and is not there throughout, is passing by."""
_LEAST_LIFE = 0.125
"""Noisy film of posters mostly has under 0.1, and someone who sits very still has 0.15."""
_SMALL_FACE = 0.15
"""Of the picture's shorter side."""
_CROWD = 4
_MARKED = 0.25
_LEAST_PEER = 0.55
"""A face under this share of the largest one's size is in the background."""


class Cast(NamedTuple):
    leads: list[Subject]
    """The people who matter, or what the user pointed at. The weightiest is first."""
    extras: list[Subject]
    """Other lasting faces, which only must not be sliced."""
    things: list[Subject]
    """The lasting things of the map, the largest first."""
    marked: list[Subject]
    """Its main things, lasting or not."""
    graphic: Doubles | None = None
    """The edges of a slide or a title that is there for most of the shot."""
    pointed: bool = False


def cast_of(lookout: Lookout, times: Doubles) -> Cast:
    people = [one for one in lookout.faces.all if _lasts(one, lookout) and not _passes(one, lookout)]
    things = sorted(
        (one for one in lookout.things.all if _lasts(one, lookout)), key=lambda one: -one.marked.sum()
    )
    leading = _leading(people, things, lookout)
    largest = max((_size(one, lookout) for one in leading), default=1)
    leads = [
        replace(
            Subject.of(seat, times, faces=True),
            weight=max(_size(one, lookout) for one in seat) / largest,
            part_of_more=all(_size(one, lookout) < _SMALL_FACE and _is_marked(one) for one in seat),
        )
        for seat in _seats(leading)
    ]
    noticed = [one for one in lookout.things.all if _span(one) >= min(1, lookout.seconds / 2)]
    graphic = lookout.graphic
    return Cast(
        sorted(leads, key=lambda one: -one.weight * one.present.sum()),
        [
            Subject.of(seat, times, faces=True)
            for seat in _seats([one for one in people if one not in leading])
        ],
        [Subject.of(seat, times, faces=False) for seat in _seats(things)],
        [Subject.of(seat, times, faces=False) for seat in _seats(noticed)],
        _usual_extent(graphic) if len(graphic) * INTERVAL > _LASTING_SHARE * lookout.seconds else None,
    )


def _leading(people: list[Track], things: list[Track], lookout: Lookout) -> list[Track]:
    """Posters give way to anything alive, and small faces and crowds to a subject that is not theirs."""
    living = [one for one in people if _is_alive(one)]
    action = any(
        _is_alive(thing) and not any(_belongs_to(one, thing) for one in people) for thing in things[:2]
    )
    if not action:
        people = living or people
    else:
        crowd = len(_seats(living)) >= _CROWD
        people = [
            one for one in living if not crowd and (_is_marked(one) or _size(one, lookout) >= _SMALL_FACE)
        ]
    spans = np.array([one.times[[0, -1]] for one in people]).reshape(-1, 2)
    sizes = np.array([_size(one, lookout) for one in people])

    def is_peer(number: int) -> bool:
        shared = np.minimum(spans[:, 1], spans[number, 1]) - np.maximum(spans[:, 0], spans[number, 0])
        return bool(sizes[number] >= _LEAST_PEER * sizes[shared >= np.ptp(spans[number]) / 2].max())

    return [one for number, one in enumerate(people) if is_peer(number)]


def _span(track: Track) -> float:
    return float(np.ptp(track.times)) + INTERVAL


def _lasts(track: Track, lookout: Lookout) -> bool:
    span = _span(track)
    seen = _LEAST_SEEN_IF_SMALL if _size(track, lookout) < _SMALL_FACE else _LEAST_SEEN
    return (
        span >= min(_LASTING_SHARE * lookout.seconds, _LASTING_SECONDS)
        and len(track) * INTERVAL >= seen * span
    )


def _passes(track: Track, lookout: Lookout) -> bool:
    across = middles(track.edges)[:, 0]
    return bool(
        abs(across[-1] - across[0]) > _PASSING
        and _span(track) < min(0.9 * lookout.seconds, 2 * _LASTING_SECONDS)
    )


def _is_alive(track: Track) -> bool:
    """Until it has been seen twice in a row, it is taken to be."""
    lives = track.lives[~np.isnan(track.lives)]
    return not len(lives) or bool(np.median(lives) >= _LEAST_LIFE)


def _is_marked(face: Track) -> bool:
    return bool(np.median(face.marked) >= _MARKED)


def _belongs_to(face: Track, thing: Track) -> bool:
    """Whether a living face is mostly above or on the thing."""
    part, edges = thing.placed(face.times)
    over = lies_across(face.edges[part], edges)
    return _is_alive(face) and bool(over.sum() > len(over) / 2) and _is_marked(face)


def _size(face: Track, lookout: Lookout) -> float:
    """As a share of the picture's shorter side."""
    _, _, width, height = lookout.content
    return sqrt(np.median(sides(face.edges).prod(axis=1)) * width * height) / min(width, height)


def _seats(tracks: list[Track]) -> list[list[Track]]:
    """Tracks that follow each other are joined, nearest first. That leaves as many as show at once."""
    seats: list[list[Track]] = []
    for track in sorted(tracks, key=lambda one: one.times[0]):
        time, edges = track.times[0], track.edges[0]
        if free := [seat for seat in seats if seat[-1].latest[0] < time]:
            min(free, key=lambda seat: float(np.abs(seat[-1].latest[1] - edges).sum())).append(track)
        else:
            seats.append([track])
    return sorted(seats, key=lambda seat: -sum(one.marked.sum() for one in seat))


def _usual_extent(graphic: Track) -> Doubles:
    """Wide enough for nearly all of the slides."""
    return np.r_[
        np.quantile(graphic.edges[:, :2], 0.1, axis=0), np.quantile(graphic.edges[:, 2:], 0.9, axis=0)
    ]
