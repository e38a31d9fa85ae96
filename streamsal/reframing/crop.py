"""`crop`: choose a subject for each moment, and hold or move the window so as to keep it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from streamsal.kernels.arrays import Doubles, Floats
from streamsal.reframing.cast import Cast
from streamsal.reframing.emphasis import without_extras
from streamsal.reframing.framing import DOWN
from streamsal.reframing.path import KNOT_SECONDS, calm_path, knot_of
from streamsal.reframing.profiles import STRIPS, ShotProfile, has_subject, heads
from streamsal.reframing.subject import Subject
from streamsal.reframing.tracks import middles

POSITIONS = 97
_GOOD_ENOUGH = 0.98
"""A framing is as good as the best when it scores this share of it."""
_RIVAL = 0.65
"""The window stays with a subject until it has less than this share of another's score."""
_TRAVEL_COST = 0.5
"""Seconds of lost subject that are worth crossing the frame to avoid."""
_HOLD_MEAN, _HOLD_WORST = 0.95, 0.65
"""One framing serves a whole shot if it keeps this much of the best, on average and in any second."""
_AT_THE_LIMIT = 0.65
"""The score of a window that only just leaves a lead its room."""
_SLICED = 0.55
"""What is left of a score when the window's edge runs through a head."""
_LEAST_ROOM = 0.2, 0.8
"""Of the room beside and above a face, what a window has to leave in order to hold still."""
_DOUBTFUL_SHARE = 1 / 3
"""A choice is close if a rival outside the window was there for this much of the shot."""


@lru_cache(4)
def _weights(share: float) -> Floats:
    """How much each strip counts in each position (STRIPS, POSITIONS).

    A window's edges count less than its middle. That leaves room around a subject, and rates one
    whole subject above the halves of two.
    """
    offsets = np.abs((np.arange(STRIPS)[:, None] + 0.5) / STRIPS - _middles(share)) / (
        share / 2 + 0.5 / STRIPS
    )
    return np.asarray(np.clip((1 - offsets) / 0.3, 0, 1) * (1 - 0.1 * offsets**2), np.float32)


def framing_scores(profiles: Floats, axis: int, share: float) -> Floats:
    """For each frame, each position's score as a share of the best. Zeros where there is no subject."""
    scores = np.einsum("ns,sp->np", heads(profiles, share) if axis == DOWN else profiles, _weights(share))
    return np.asarray(
        scores / np.maximum(scores.max(axis=1, keepdims=True), 1e-9) * has_subject(profiles)[:, None],
        np.float32,
    )


def scores_with(cast: Cast, by_the_map: Floats, axis: int, share: float) -> Floats:
    """`framing_scores` in which the leads, while they are there, take the place of the map."""
    scores = np.zeros_like(by_the_map)
    for lead in cast.leads:
        kept = _kept(lead, axis, share)
        if lead.part_of_more:  # The map places the window, as long as the face is in it.
            kept = np.minimum(4 * kept, 1) * (by_the_map + 0.1 * kept)
        scores += lead.weight * kept
    led = scores.any(axis=1, keepdims=True)
    for person in (one for one in cast.leads + cast.extras if not one.part_of_more):
        inside = _share_inside(person, 0.6, axis, share)
        scores *= 1 - (1 - _SLICED) * np.minimum(12 * inside * (1 - inside), 1)
    return np.where(led, scores / np.maximum(scores.max(axis=1, keepdims=True), 1e-9), by_the_map)


def _middles(share: float) -> Doubles:
    return np.linspace(share / 2, 1 - share / 2, POSITIONS)


def _share_inside(subject: Subject, room: float, axis: int, share: float) -> Doubles:
    """For each time and position: how much of the subject, with that share of its room, the window holds."""
    begin, end = np.clip(subject.edges + room * subject.margins, 0, 1)[:, axis::2].T[..., None]
    inside = np.minimum(end, _middles(share) + share / 2) - np.maximum(begin, _middles(share) - share / 2)
    return np.clip(np.nan_to_num(inside / np.minimum(end - begin, share)), 0, 1)


def _kept(subject: Subject, axis: int, share: float) -> Doubles:
    """From 1 for the ideal window, by little at first, to 0 for one that misses the subject."""
    places = _middles(share)
    low, ideal, high = (one[:, None] for one in subject.leeway(axis, share))
    off = np.maximum((places - ideal) / (high - ideal), (ideal - places) / (ideal - low))
    beyond = np.maximum(places - high, low - places) / np.diff(subject.with_room[:, axis::2])
    outside = _AT_THE_LIMIT * np.clip(1 - beyond, 0, 1) ** 2
    return np.nan_to_num(np.where(off <= 1, 1 - (1 - _AT_THE_LIMIT) * off**3, outside))


def loyalty(scores: Floats) -> Floats:
    """What staying in each position is worth: nearly the same for any subject that rivals the best."""
    return np.minimum(scores / _RIVAL, 1) + 0.15 * scores


def corridor(scores: Floats, position: int) -> tuple[int, int]:
    """The first and last position that frame the subject nearest to `position` well."""
    if not scores.any():
        return 0, POSITIONS - 1
    if not scores[position]:
        position = int(scores.argmax())
    for step in (-1, 1):
        while 0 <= position + step < POSITIONS and scores[position + step] > scores[position]:
            position += step
    poor = np.flatnonzero(scores < _GOOD_ENOUGH * scores[position])
    return int(poor[poor < position].max(initial=-1)) + 1, int(
        poor[poor > position].min(initial=POSITIONS)
    ) - 1


def _chosen_positions(scores: Floats, travel: float) -> list[int]:
    """Which subject to be with at each knot, by Viterbi's algorithm."""
    places = np.linspace(0, travel, POSITIONS)
    moves = _TRAVEL_COST * np.abs(places[:, None] - places)
    came_from = np.zeros(scores.shape, np.uint8)
    totals = np.zeros(POSITIONS)
    for knot, worth in enumerate(loyalty(scores) * KNOT_SECONDS):
        options = totals - moves
        came_from[knot] = options.argmax(axis=1)
        totals = options.max(axis=1) + worth
    chosen = [int(totals.argmax())]
    for choices in came_from[:0:-1]:
        chosen.append(int(choices[chosen[-1]]))
    return chosen[::-1]


def _held_position(scores: Floats, bests: Doubles) -> int | None:
    """The position that serves the whole shot, if one does."""
    present = bests > 0
    if not present.any():
        return POSITIONS // 2
    kept = np.minimum(scores[present] / bests[present, None], 1)
    position = int(kept.mean(axis=0).argmax())
    second = min(round(1 / KNOT_SECONDS), len(kept))
    worst = np.convolve(kept[:, position], np.ones(second) / second, "valid").min()
    return position if kept[:, position].mean() >= _HOLD_MEAN and worst >= _HOLD_WORST else None


def _held_for_faces(cast: Cast, scores: Floats, chosen: list[int], axis: int, share: float) -> int | None:
    """A position that loses no face which a moving window would hold, though people may sway in it."""
    leads = [one for one in cast.leads if one.facing.any() and not one.part_of_more]
    if not leads or not np.any([one.present for one in leads], axis=0).all():
        return None
    whole = np.array([_share_inside(one, _LEAST_ROOM[axis], axis, share) > 0.99 for one in leads])
    wanted = whole[:, np.arange(len(chosen)), chosen]
    worth = scores.mean(axis=0) * (whole >= wanted[..., None]).all(axis=(0, 1))
    return int(worth.argmax()) if wanted.any(axis=0).all() and worth.max() > _AT_THE_LIMIT else None


def _is_doubtful(scores: Floats, chosen: Doubles, share: float) -> bool:
    """`chosen` is where the window starts at each knot."""
    elsewhere = np.abs(np.linspace(0, 1 - share, POSITIONS) - chosen[:, None]) > 0.75 * share
    return bool(((scores * elsewhere).max(axis=1) > _RIVAL).mean() > _DOUBTFUL_SHARE)


def _leaves_a_thing_out(cast: Cast, chosen: Doubles, axis: int, share: float) -> bool:
    """Whether, with no face to go by, a thing of the map is often outside the window."""
    if any(not one.part_of_more for one in cast.leads) or not cast.marked:
        return False
    outside = [np.abs(middles(one.edges)[:, axis] - chosen - share / 2) > share / 2 for one in cast.marked]
    return bool(np.any(outside, axis=0).mean() > _DOUBTFUL_SHARE)


class Crop(NamedTuple):
    starts: Doubles
    """Of the window in each frame, as shares of the picture."""
    held: bool
    doubtful: bool


def plan_crop(shot: ShotProfile, cast: Cast) -> Crop:
    times, share, travel = shot.paced_times, shot.share, 1 - shot.share
    knots, step = knot_of(times), travel / (POSITIONS - 1)
    scores = np.zeros((knots[-1] + 1, POSITIONS), np.float32)
    np.add.at(
        scores, knots, framing_scores(without_extras(shot.profiles, knots, cast, shot.axis), shot.axis, share)
    )
    scores /= np.maximum(np.bincount(knots), 1)[:, None]
    scores = scores_with(cast, scores, shot.axis, share)
    corridors = np.array(
        [corridor(*pair) for pair in zip(scores, _chosen_positions(scores, travel), strict=True)]
    )
    bests = np.array([row[low : high + 1].max() for row, (low, high) in zip(scores, corridors, strict=True)])
    held, (low, high) = _held_position(scores, bests), corridors.T * step
    if held is None:
        held = _held_for_faces(cast, scores, (corridors.sum(axis=1) // 2).tolist(), shot.axis, share)
    starts = calm_path(times, low, high, travel) if held is None else np.full(len(times), held * step)
    chosen = (low + high) / 2
    doubtful = _is_doubtful(scores, chosen, share) or _leaves_a_thing_out(cast, chosen, shot.axis, share)
    return Crop(starts, held is not None, doubtful and not cast.pointed)
