"""`crop`: choose a subject for each moment, and hold or move the window so as to keep it."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from streamsal.kernels.arrays import Doubles, Floats
from streamsal.reframing.framing import DOWN, Framing
from streamsal.reframing.path import KNOT_SECONDS, calm_path, knot_of
from streamsal.reframing.profiles import STRIPS, ShotProfile, has_subject, heads

POSITIONS = 97
_GOOD_ENOUGH = 0.98
"""A framing is as good as the best when it scores this share of it."""
_RIVAL = 0.65
"""The window stays with a subject until it has less than this share of another's score."""
_TRAVEL_COST = 0.5
"""Seconds of lost subject that are worth crossing the frame to avoid."""
_HOLD_MEAN, _HOLD_WORST = 0.95, 0.65
"""One framing serves a whole shot if it keeps this much of the best, on average and in any second."""


@lru_cache(4)
def _weights(share: float) -> Floats:
    """How much each strip counts in each position (STRIPS, POSITIONS).

    A window's edges count less than its middle. That leaves room around a subject, and rates one
    whole subject above the halves of two.
    """
    centres = np.linspace(share / 2, 1 - share / 2, POSITIONS)
    offsets = np.abs((np.arange(STRIPS)[:, None] + 0.5) / STRIPS - centres) / (share / 2 + 0.5 / STRIPS)
    return np.asarray(np.clip((1 - offsets) / 0.3, 0, 1) * (1 - 0.1 * offsets**2), np.float32)


def framing_scores(profiles: Floats, axis: int, share: float) -> Floats:
    """For each frame, each position's score as a share of the best. Zeros where there is no subject."""
    scores = np.einsum("ns,sp->np", heads(profiles, share) if axis == DOWN else profiles, _weights(share))
    return np.asarray(
        scores / np.maximum(scores.max(axis=1, keepdims=True), 1e-9) * has_subject(profiles)[:, None],
        np.float32,
    )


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


def plan_crop(shot: ShotProfile) -> Iterator[Framing]:
    times, share, travel = shot.paced_times, shot.share, 1 - shot.share
    knots = knot_of(times)
    scores = np.zeros((knots[-1] + 1, POSITIONS), np.float32)
    np.add.at(scores, knots, framing_scores(shot.profiles, shot.axis, share))
    scores /= np.maximum(np.bincount(knots), 1)[:, None]
    corridors = np.array(
        [corridor(*pair) for pair in zip(scores, _chosen_positions(scores, travel), strict=True)]
    )
    bests = np.array([row[low : high + 1].max() for row, (low, high) in zip(scores, corridors, strict=True)])
    held = _held_position(scores, bests)
    if held is None:
        low, high = corridors.T * (travel / (POSITIONS - 1))
        for start in calm_path(times, low, high, travel):
            yield Framing.along(shot.content, shot.axis, float(start), share)
    else:
        yield from [
            Framing.along(shot.content, shot.axis, held * travel / (POSITIONS - 1), share).snapped()
        ] * len(times)
