"""One followed thing. Each frame's mask is the sum, in log odds, of

the network on a crop ─┬─ the thing's own likeness and colours
the last mask, carried ┴─ distance from it, motion like its own, and salient rivals beside it
"""

from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from streamsal.analysis.following.likeness import Likeness
from streamsal.analysis.following.looking import Look, Scene
from streamsal.analysis.following.settings import FollowSettings
from streamsal.analysis.methods.scaling import logistic
from streamsal.analysis.shrinking import bounds
from streamsal.analysis.subject.colours import ColourModel
from streamsal.analysis.subject.curves import ramp, ramp_of_one, uptake
from streamsal.analysis.subject.motion import Motion, pulled
from streamsal.analysis.subject.settings import ColourSettings
from streamsal.kernels.arrays import Doubles, Floats

LEAST_PART = 0.05
"""A part smaller than this share of the largest does not widen the crop."""
_LEAST_CELLS = 2
_SLOW = 0.1
"""The squared speed at which motion has half its say."""
_TRUST_SECONDS = 0.12
_OWN_COLOUR = 1.0
"""The log odds from which a colour is taken for one of the thing's."""


class Claim(NamedTuple):
    """Where a thing takes itself to be, before others have had their say."""

    look: Look
    likeness: Floats
    log_odds: Floats
    """On the whole grid."""


class Thing:
    """`belief` is its graded mask, which is blank while it is absent."""

    def __init__(self, settings: FollowSettings, scene: Scene, belief: Floats) -> None:
        self._settings, self.belief = settings, belief
        self._began = self._time = self._seen = scene.time
        self._middle, self._extent = bounds(belief >= min(float(belief.max()), 0.5), LEAST_PART)
        self._usual_extent, self._usual_area = self._extent, float(belief.sum())
        self._rivals = np.zeros_like(belief)
        self._twins = np.zeros_like(belief)
        """What has the thing's colours, and was seen at the same time as it."""
        self.score = 1.0
        """From 0 to 1: how much of the thing shows, and how much that looks as it did."""
        self._trust = 1.0
        """How much of the thing the network finds by itself."""
        self._likeness, self._colours = Likeness(), ColourModel(ColourSettings())
        look = scene.look_at(self._middle, self._extent, settings.margin)
        self._learn(scene, look, belief, 1, 1)
        self._usual_likeness = _mean_over(self._likeness.of(look), belief[look.crop.slices])

    @property
    def present(self) -> bool:
        return self._seen == self._time

    @property
    def given_up(self) -> bool:
        return self._time - self._seen > self._settings.patience

    def by_its_looks(self, scene: Scene, look: Look) -> Floats:
        """Log odds in the crop, from likeness and colour alone."""
        colours = self._colours.log_odds_of(scene.codes, scene.shape)[look.crop.slices]
        return self._settings.likeness_weight * self._likeness.of(look) + colours

    def claim(self, scene: Scene, motion: Motion, others: Floats) -> Claim:
        """`others` is where the other followed things were in the last frame."""
        settings, elapsed = self._settings, scene.time - self._time
        carried, colours = (
            pulled(self.belief, motion.origins),
            self._colours.log_odds_of(scene.codes, scene.shape),
        )
        fading = 1 - uptake(elapsed, settings.rival_seconds)
        self._rivals = pulled(np.maximum(self._rivals * fading, others), motion.origins)
        self._twins = self._twins_among(colours > _OWN_COLOUR, carried, pulled(self._twins, motion.origins))
        if (held := carried > 0.5).any():
            self._middle, extent = bounds(held, LEAST_PART)
            self._extent = np.maximum(
                extent, self._extent * (1 - uptake(elapsed, settings.shrinking_seconds))
            )
            look = scene.look_at(self._middle, self._extent, settings.margin)
            found = _mean_over(logistic(look.log_odds), carried[look.crop.slices])
            self._trust += uptake(elapsed, _TRUST_SECONDS) * (found - self._trust)
            prior: Floats | float = self._prior(carried[look.crop.slices], motion.own[look.crop.slices])
        else:
            look = self._searched(scene, colours * (1 - self._twins))
            prior = -0.5 - settings.twin_weight * self._twins[look.crop.slices]
        within, likeness = look.crop.slices, self._likeness.of(look)
        # A network that does not see the thing has no say against it.
        network = np.maximum(look.log_odds, look.log_odds * self._trust)
        log_odds = settings.network_weight * network + settings.likeness_weight * likeness + colours[within]
        log_odds += prior - settings.rival_weight * self._rivals[within] * (1 - carried[within])
        return Claim(look, likeness, scene.filled_out(look.crop, log_odds))

    def _twins_among(self, coloured: NDArray[np.bool_], carried: Floats, earlier: Floats) -> Floats:
        if carried.sum() > self._usual_area / 2:
            return (coloured & (_shares_of_parts(coloured, carried) < 0.1)).astype(np.float32)
        return (coloured & (_shares_of_parts(coloured, earlier) > 0.5)).astype(np.float32)

    def _prior(self, carried: Floats, own_motion: Floats) -> Floats:
        settings, held = self._settings, (carried > 0.5).view(np.uint8)
        distance = cv2.distanceTransform(1 - held, cv2.DIST_L2, 3) / (sqrt(self._usual_area) + 4)
        velocity = np.array(cv2.mean(own_motion, held)[:2], np.float32)
        squared = float(velocity @ velocity)
        along = (ramp(own_motion @ velocity, 0, squared + 1e-6) - 0.5) * (squared / (squared + _SLOW))
        return (
            settings.carried_weight * (carried - 0.5)
            + settings.motion_weight * along
            - settings.distance_weight * np.minimum(distance, 10)
        )

    def _searched(self, scene: Scene, colours: Floats) -> Look:
        """A look at where most of the thing's colours are, near where it was last seen."""
        extent = self._usual_extent
        gathered = cv2.blur(
            np.maximum(colours, 0) * (1 - self._rivals), np.maximum(0.6 * extent, 2).astype(int).tolist()
        )
        reach = extent.max() + self._settings.search_speed * (scene.time - self._seen)
        y, x = np.ogrid[: scene.shape[0], : scene.shape[1]]
        gathered *= np.exp(-((x - self._middle[0]) ** 2 + (y - self._middle[1]) ** 2) / (2 * reach**2))
        self._extent = extent
        return scene.look_at(np.array(cv2.minMaxLoc(gathered)[3]), extent, self._settings.margin)

    def settle(self, scene: Scene, claim: Claim, belief: Floats) -> None:
        """Take the `belief` that is left to the thing, unless that is too little or too unlike it."""
        settings, look, elapsed = self._settings, claim.look, scene.time - self._time
        within, was_absent = belief[look.crop.slices], not self.present
        mask = within > 0.5
        area, likeness = int(np.count_nonzero(mask)), _mean_over(claim.likeness, mask)
        self._time = scene.time
        if (
            area < max(settings.area[was_absent] * self._usual_area, _LEAST_CELLS)
            or likeness < settings.likeness[was_absent] * self._usual_likeness
        ):
            self.belief = np.zeros_like(belief)
            return
        self.belief, self._seen = belief, scene.time
        self.score = min(area / self._usual_area, 1) * ramp_of_one(
            likeness, 0, max(self._usual_likeness, 1e-3)
        )
        self._note_rivals(look, within)
        if was_absent:
            return
        # Little is learnt from a thing that is partly hidden.
        wholeness = min(area / self._usual_area, 1) ** 2
        rate = wholeness * uptake(elapsed, settings.usual_seconds)
        self._usual_area += rate * (area - self._usual_area)
        self._usual_likeness += rate * (likeness - self._usual_likeness)
        self._usual_extent = self._extent if wholeness > 0.7 else self._usual_extent
        self._learn(scene, look, ramp(belief, *settings.edge), wholeness, elapsed)

    def _note_rivals(self, look: Look, belief: Floats) -> None:
        """Salient things beside this one are remembered as not being it, for when they come to touch it."""
        salient, rivals = look.log_odds > 0, self._rivals[look.crop.slices]
        rivals[:] = np.maximum(rivals, salient & (_shares_of_parts(salient, belief) < 0.3)) * (1 - belief)

    def _learn(self, scene: Scene, look: Look, mask: Floats, worth: float, elapsed: float) -> None:
        settings, age = self._settings, scene.time - self._began + elapsed
        self._likeness.learn(
            look, mask[look.crop.slices], worth * uptake(elapsed, settings.likeness_seconds, age)
        )
        background = np.full_like(mask, settings.far_background)
        background[look.crop.slices] = 1
        rate = worth * uptake(elapsed, settings.colour_seconds, age)
        self._colours.learn(scene.codes, mask, background * (1 - mask), rate)


def _mean_over(values: Floats, weights: Floats | NDArray[np.bool_]) -> float:
    return float((values * weights).sum() / (weights.sum() + 1e-6))


def _shares_of_parts(mask: NDArray[np.bool_], values: Floats) -> Doubles:
    """For each cell of the mask, the mean of `values` over its connected part."""
    parts = np.asarray(cv2.connectedComponents(mask.view(np.uint8))[1], np.intp)
    sums, sizes = (np.bincount(parts.reshape(-1), weights) for weights in (values.reshape(-1), None))
    return (sums / np.maximum(sizes, 1))[parts]
