"""The things that are followed in one shot. They share the flow, and no cell belongs to two."""

from typing import NamedTuple

import numpy as np

from streamsal.analysis.following.looking import Scene
from streamsal.analysis.following.selecting import thing_at_point, thing_in_box
from streamsal.analysis.following.settings import FollowSettings
from streamsal.analysis.following.thing import Thing
from streamsal.analysis.subject.motion import MotionMeter, is_repeated
from streamsal.analysis.subject.settings import MotionSettings
from streamsal.image.picture import Box
from streamsal.kernels.arrays import Bytes, Floats
from streamsal.pipeline.timing import lap

_LEAST_SIDE = 3
"""In cells. A smaller box is widened to this."""
_FAINTEST = 0.01
_SAME_THING = 0.5
"""The overlap at which pointing at a followed thing again corrects it, and adds no other."""


class Followed(NamedTuple):
    belief: Floats
    """That a cell belongs to any of the things."""
    labels: Bytes
    """For each cell, the place in `scores` of the thing that it belongs to most, from 1."""
    scores: dict[int, float]
    """Of the things that are present, by their numbers."""


class Group:
    def __init__(self, settings: FollowSettings, scene: Scene) -> None:
        self._settings, self._scene = settings, scene
        self._meter = MotionMeter(MotionSettings(), scene.frame.grey, scene.time, settings.flow_passes)
        self._things: dict[int, Thing] = {}

    @property
    def size(self) -> int:
        return len(self._things)

    @property
    def present(self) -> int:
        return sum(thing.present for thing in [*self._things.values()])

    def add(self, places: dict[int, tuple[float, ...]]) -> list[int]:
        """Follow what is at these places of the latest frame, by number. Returns those where nothing is."""
        cells = {number: self._in_cells(place) for number, place in places.items()}
        middles = {number: (box.x + box.width // 2, box.y + box.height // 2) for number, box in cells.items()}
        masks, settings, scene = {}, self._settings, self._scene
        for number, box in cells.items():
            elsewhere = [middle for middle in middles.values() if middle != middles[number]]
            mask = (
                thing_in_box(settings, scene, box)
                if box.width
                else thing_at_point(settings, scene, box[:2], elsewhere)
            )
            if mask is not None and np.count_nonzero(mask > 0.5) > 1:
                masks[number] = mask
        # Where masks overlap, the smaller thing is taken to be in front.
        free = np.ones(scene.shape, np.float32)
        for number in sorted(masks, key=lambda number: masks[number].sum()):
            self._take_in(number, Thing(settings, scene, masks[number] * free + np.float32(1e-9)))
            free *= 1 - masks[number]
        lap("follow/select")
        return [number for number in places if number not in masks]

    def join(self, other: Group) -> None:
        """Take over the things of a group that has come to the same frame."""
        for number, thing in other._things.items():
            self._take_in(number, thing)

    def _take_in(self, number: int, new: Thing) -> None:
        for earlier, old in self._things.items():
            shared = np.minimum(old.belief, new.belief).sum() / np.maximum(old.belief, new.belief).sum()
            if shared > _SAME_THING or old.is_lost_in(self._scene, new.belief):
                number = earlier
            old.belief = old.belief * (1 - new.belief)
        self._things[number] = new

    def _in_cells(self, place: tuple[float, ...]) -> Box:
        """A place of the frame on the grid. A point has no width."""
        content, grid = self._scene.frame.content, np.array(self._scene.shape[::-1])
        scale = grid / content[2:]
        first = (np.array(place[:2]) - content[:2]) * scale
        if len(place) == 2:
            x, y = np.clip(first, 0, grid - 1).astype(int).tolist()
            return Box(x, y, 0, 0)
        first, last = np.clip([first, first + place[2:] * scale], 0, grid)
        sides = np.maximum(np.ceil(last - 0.2) - np.floor(first + 0.2), _LEAST_SIDE)
        corner = np.clip(np.rint((first + last - sides) / 2), 0, grid - sides)
        return Box(*np.r_[corner, sides].astype(int).tolist())

    def advance(self, scene: Scene, *, relit: bool = False) -> dict[int, float]:
        """Returns when the things that are now given up were last seen, by their numbers."""
        sought = {number: thing for number, thing in self._things.items() if not thing.given_up}
        self._advance([*sought.values()], scene, relit=relit)
        return {number: thing.seen for number, thing in sought.items() if thing.given_up}

    def _advance(self, things: list[Thing], scene: Scene, *, relit: bool) -> None:
        if things and is_repeated(scene.frame.grey, self._scene.frame.grey, scene.time - self._scene.time):
            return
        self._scene = scene
        if not things:
            self._meter = MotionMeter(
                MotionSettings(), scene.frame.grey, scene.time, self._settings.flow_passes
            )
            return
        together = sum((thing.belief for thing in things), np.zeros(scene.shape, np.float32))
        motion = self._meter.measure(scene.frame.grey, scene.time, np.minimum(together, 1), relit=relit)
        claims = [thing.claim(scene, motion, together - thing.belief) for thing in things]
        for thing, claim in zip(things, claims, strict=True):
            if others := [other for other in things if other is not thing and other.is_in(claim.look)]:
                thing.yield_to(others, scene, claim)
        lap("follow/look")
        odds = np.exp(np.minimum([claim.log_odds for claim in claims], 30))
        for thing, claim, belief in zip(things, claims, odds / (1 + odds.sum(axis=0)), strict=True):
            thing.settle(scene, claim, belief)
        lap("follow/learn")

    def followed(self) -> Followed:
        present = {number: thing for number, thing in self._things.items() if thing.present}
        belief, labels = np.zeros(self._scene.shape, np.float32), np.zeros(self._scene.shape, np.uint8)
        strongest = belief + _FAINTEST
        for label, thing in enumerate(present.values(), 1):
            belief += thing.belief
            labels[thing.belief > strongest] = label
            np.maximum(strongest, thing.belief, out=strongest)
        return Followed(belief, labels, {number: thing.score for number, thing in present.items()})
