"""One followed thing. Each frame's mask is the sum, in log odds, of

the network on a crop ─┬─ the thing's own likeness and colours
the last mask, carried ┴─ distance from it, motion like its own, and salient rivals beside it
"""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

import cv2
import numpy as np

from streamsal.analysis.following.anchor import Anchor
from streamsal.analysis.following.impostors import Bystanders, Scenery, Twins
from streamsal.analysis.following.likeness import Likeness
from streamsal.analysis.following.looking import Look, Scene
from streamsal.analysis.following.parts import Mask, Parts, mean_over
from streamsal.analysis.following.settings import FollowSettings
from streamsal.analysis.shrinking import bounds
from streamsal.analysis.subject.colours import ColourModel
from streamsal.analysis.subject.curves import logistic, ramp, ramp_of_one, uptake
from streamsal.analysis.subject.motion import Motion
from streamsal.analysis.subject.settings import ColourSettings
from streamsal.image.flow import pulled
from streamsal.kernels.arrays import Doubles, Floats

LEAST_PART = 0.05
"""A part smaller than this share of the largest does not widen the crop."""
_LEAST_CELLS = 2
_SCRAP = 0.3
"""Of the largest recent area. A smaller mask may be a scrap that was left behind."""
_SLOW = 0.1
"""The squared speed at which motion has half its say."""
_TRUST_SECONDS = 0.12
_SURE = 3
"""The log odds from which the network is sure of a cell."""
_OWN_COLOUR = 1.0
"""The log odds from which a colour is taken for one of the thing's."""


class Claim(NamedTuple):
    """Where a thing takes itself to be, before others have had their say."""

    look: Look
    salient: Parts
    likeness: Floats
    log_odds: Floats
    """On the whole grid."""


class Thing:
    """`belief` is its graded mask, which is blank while it is absent."""

    def __init__(self, settings: FollowSettings, scene: Scene, belief: Floats) -> None:
        self._settings, self.belief = settings, belief
        self._began = self._time = self.seen = self._whole = scene.time
        self._middle, self._extent = _bounds_of(belief)
        self._usual_extent, self._usual_area = self._extent, float(belief.sum())
        self._largest_area = self._usual_area
        self._rivals = np.zeros_like(belief)
        """Salient things beside this one, which are remembered for when they come to touch it."""
        self._scenery, self._twins = Scenery(scene.image, belief), Twins(scene.shape)
        self._bystanders, self._anchor = Bystanders(scene.shape), Anchor(scene, belief)
        self.score = 1.0
        """From 0 to 1: how much of the thing shows, and how much that looks as it did."""
        self._trust = 1.0
        """How much of the thing the network finds by itself."""
        self._likeness, self._colours = Likeness(settings.first_share), ColourModel(ColourSettings())
        look = scene.look_at(self._middle, self._extent, settings.margin)
        self._learn(scene, look, belief, 1, 1)
        self._usual_likeness = mean_over(self._likeness.of(look), belief[look.crop.slices])

    @property
    def present(self) -> bool:
        return self.seen == self._time

    @property
    def given_up(self) -> bool:
        return self._time - self.seen > self._settings.patience

    def is_in(self, look: Look) -> bool:
        """Whether it showed in that crop in the last frame, or was hidden and may show anywhere."""
        return not self.present or bool(self.belief[look.crop.slices].max() > 0.5)

    def is_lost_in(self, scene: Scene, belief: Floats) -> bool:
        """Whether little or nothing of it is held, and what is under that mask looks as it did."""
        if self.present and self.belief.sum() > _SCRAP * self._largest_area:
            return False
        look = scene.look_at(*_bounds_of(belief), self._settings.margin)
        likeness = mean_over(self._likeness.of(look), belief[look.crop.slices])
        return likeness >= self._settings.likeness.high * self._usual_likeness

    def by_its_looks(self, scene: Scene, look: Look) -> Floats:
        """Log odds in the crop, from likeness and colour alone."""
        colours = self._colours.log_odds_of(scene.codes, scene.shape)[look.crop.slices]
        return self._settings.likeness_weight * self._likeness.of(look) + colours

    def claim(self, scene: Scene, motion: Motion, others: Floats) -> Claim:
        """`others` is where the other followed things were in the last frame."""
        settings, elapsed = self._settings, scene.time - self._time
        anchored = self._anchor.where(scene)
        carried = np.maximum(pulled(self.belief, motion.shifts), anchored)
        colours = self._colours.log_odds_of(scene.codes, scene.shape)
        fading = 1 - uptake(elapsed, settings.rival_seconds)
        self._rivals = pulled(np.maximum(self._rivals * fading, others), motion.shifts)
        impostors = self._impostors(scene, motion, carried, colours)
        if (held := carried > 0.5).any():
            self._middle, extent = bounds(held, LEAST_PART)
            self._extent = np.maximum(
                extent, self._extent * (1 - uptake(elapsed, settings.shrinking_seconds))
            )
            look = scene.look_at(self._middle, self._extent, settings.margin)
            found = mean_over(logistic(look.log_odds), carried[look.crop.slices])
            self._trust += uptake(elapsed, _TRUST_SECONDS) * (found - self._trust)
            prior: Floats | float = self._prior(carried[look.crop.slices], motion.own[:, *look.crop.slices])
        else:
            look, prior = self._searched(scene, colours * (1 - impostors)), -0.5
        within, likeness, salient = look.crop.slices, self._likeness.of(look), Parts(look.log_odds > 0)
        # A network that does not see the thing has no say against it.
        network = np.maximum(look.log_odds, look.log_odds * self._trust)
        log_odds = settings.network_weight * network + settings.likeness_weight * likeness + colours[within]
        log_odds += prior - settings.impostor_weight * impostors[within]
        # The thing grows into the rest of a salient body that is mostly its own, unless a rival is there.
        body = ramp(self._own(salient, carried[within]), *settings.body) * ramp(look.log_odds, 0, _SURE)
        rivals = self._rivals[within]
        growth = settings.body_weight * body * (1 - rivals) - settings.rival_weight * rivals
        log_odds += growth * (1 - carried[within])
        log_odds += settings.anchor_weight * anchored[within]
        return Claim(look, salient, likeness, scene.filled_out(look.crop, log_odds))

    def yield_to(self, others: Sequence[Thing], scene: Scene, claim: Claim) -> None:
        """Weaken the claim to cells that look more like another followed thing."""
        theirs = np.max([other.by_its_looks(scene, claim.look) for other in others], axis=0)
        excess = np.maximum(theirs - np.maximum(self.by_its_looks(scene, claim.look), 0), 0)
        claim.log_odds[claim.look.crop.slices] -= self._settings.contest_weight * excess

    def _own(self, salient: Parts, belief: Floats) -> Floats:
        """From 0 to 1: how far the salient body at each cell is the thing's."""
        shares, fitting = salient.means(belief), salient.sizes < self._settings.body_size * self._largest_area
        held = shares * salient.sizes / (belief.sum() + 1e-6)
        return np.maximum(shares, held * fitting, dtype=np.float32)[salient.labels]

    def _impostors(self, scene: Scene, motion: Motion, carried: Floats, colours: Floats) -> Floats:
        """Where the thing cannot be, from 0 to 1. While it shows whole, nothing needs ruling out."""
        self._scenery.advance(motion.camera_shifts)
        if carried.sum() > self._usual_area / 2:
            self._twins.note(colours > _OWN_COLOUR, carried)
        else:
            self._twins.advance(colours > _OWN_COLOUR, motion.shifts)
        impostors = self._scenery.where(scene) if self._whole < self._time else np.zeros_like(carried)
        if carried.max() > 0.5:
            return impostors
        return np.maximum(impostors, np.maximum(self._twins.where, self._bystanders.where(scene)))

    def _prior(self, carried: Floats, own_motion: Floats) -> Floats:
        settings, held = self._settings, (carried > 0.5).view(np.uint8)
        distance = cv2.distanceTransform(1 - held, cv2.DIST_L2, 3) / (sqrt(self._usual_area) + 4)
        velocity = np.array([cv2.mean(axis, held)[0] for axis in own_motion], np.float32)
        squared = float(velocity @ velocity)
        along = (ramp(own_motion[0] * velocity[0] + own_motion[1] * velocity[1], 0, squared + 1e-6) - 0.5) * (
            squared / (squared + _SLOW)
        )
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
        reach = extent.max() + self._settings.search_speed * (scene.time - self.seen)
        y, x = np.ogrid[: scene.shape[0], : scene.shape[1]]
        gathered *= np.exp(-((x - self._middle[0]) ** 2 + (y - self._middle[1]) ** 2) / (2 * reach**2))
        self._extent = extent
        return scene.look_at(np.array(cv2.minMaxLoc(gathered)[3]), extent, self._settings.margin)

    def settle(self, scene: Scene, claim: Claim, belief: Floats) -> None:
        """Take the `belief` that is left to the thing, unless that is too little or too unlike it."""
        settings, look, elapsed = self._settings, claim.look, scene.time - self._time
        within, was_absent = belief[look.crop.slices], not self.present
        within *= ~self._strays(within, claim.likeness)
        mask = within > 0.5
        area, likeness = int(np.count_nonzero(mask)), mean_over(claim.likeness, mask)
        self._time = scene.time
        if (
            area < max(settings.area[was_absent] * self._usual_area, _LEAST_CELLS)
            or likeness < settings.likeness[was_absent] * self._usual_likeness
        ):
            self.belief = np.zeros_like(belief)
            return
        self.belief, self.seen = belief, scene.time
        shown = min(area / self._usual_area, 1)
        self.score = shown * ramp_of_one(likeness, 0, max(self._usual_likeness, 1e-3))
        self._note_rivals(claim, within)
        if was_absent:
            return
        if shown >= settings.whole:
            self._whole, self._scenery = scene.time, Scenery(scene.image, belief)
            self._usual_extent = self._extent
            self._bystanders.note(scene, belief)
        # Little is learnt from a thing that is partly hidden.
        rate = shown**2 * uptake(elapsed, settings.usual_seconds)
        self._usual_area += rate * (area - self._usual_area)
        fading = 1 - uptake(elapsed, settings.largest_seconds)
        self._largest_area = max(self._usual_area, self._largest_area * fading)
        self._usual_likeness += rate * (likeness - self._usual_likeness)
        self._learn(scene, look, ramp(belief, *settings.edge), shown**2, elapsed)

    def _strays(self, belief: Floats, likeness: Floats) -> Mask:
        """Parts that have come away from the thing and are less like it, as someone who passed behind it."""
        parts = Parts(belief > 0.5, int(self._settings.stray_gap * sqrt(self._usual_area)))
        alike = np.maximum(parts.means(likeness), 0)
        main = np.argmax(parts.sizes * alike**2)
        large = parts.sizes > self._settings.stray_size * parts.sizes[main]
        return (large & (alike < self._settings.stray_likeness * alike[main]))[parts.labels]

    def _note_rivals(self, claim: Claim, belief: Floats) -> None:
        """A salient body is a rival if little of it is the thing's, or if the rest was one already."""
        rivals, own = self._rivals[claim.look.crop.slices], self._own(claim.salient, belief)
        rival = (own < 0.3) | (claim.salient.shares(rivals) > 0.3 * (1 - own) + 0.05)
        rivals[:] = np.maximum(rivals, rival & (claim.salient.labels > 0)) * (1 - belief)

    def _learn(self, scene: Scene, look: Look, mask: Floats, worth: float, elapsed: float) -> None:
        settings, age = self._settings, scene.time - self._began + elapsed
        self._likeness.learn(
            look, mask[look.crop.slices], worth * uptake(elapsed, settings.likeness_seconds, age)
        )
        background = np.full_like(mask, settings.far_background)
        background[look.crop.slices] = 1
        rate = worth * uptake(elapsed, settings.colour_seconds, age)
        self._colours.learn(scene.codes, mask, background, 0, rate)


def _bounds_of(belief: Floats) -> tuple[Doubles, Doubles]:
    """Of where it reaches one half, or else of its peak."""
    return bounds(belief >= min(float(belief.max()), 0.5), LEAST_PART)
