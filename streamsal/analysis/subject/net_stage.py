"""The stage for the network: motion chooses among the things that it finds, and a crop sharpens small ones.

    the network on the whole frame ─┬─▶ rough subject ─▶ the network on a crop ─┐
    motion, colour, the last belief ┴───────────────────────────────────────────┴─▶ next belief

All are added as log odds. Motion has a say only while the camera or the subject travels, and no face is near.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import cv2
import numpy as np

from streamsal.analysis.methods import net
from streamsal.analysis.methods.protocol import Mapper
from streamsal.analysis.methods.scaling import logistic
from streamsal.analysis.shrinking import CELL, Scaled, working_size
from streamsal.analysis.subject.closeup import closeup_of
from streamsal.analysis.subject.colours import ColourModel, colour_codes, lab_planes, nearness_to
from streamsal.analysis.subject.curves import off_centre, ramp, ramp_of_one, rescaled
from streamsal.analysis.subject.edges import EdgeFilter
from streamsal.analysis.subject.memory import MotionMemory
from streamsal.analysis.subject.settings import CloseupSettings, Steadying, SubjectSettings
from streamsal.analysis.subject.stage import Stage, Step
from streamsal.image.picture import Box, Picture, resized
from streamsal.kernels.arrays import Floats
from streamsal.kernels.votes import Codes
from streamsal.pipeline.timing import lap


@dataclass(frozen=True)
class Glance:
    """What the network makes of a whole frame."""

    frame: Scaled
    log_odds: Floats
    facing: float
    """1 if faces are large enough to leave no doubt that their people are the subject."""
    codes: Codes
    broad: EdgeFilter


class NetStage(Stage[Glance]):
    @staticmethod
    def scaled(picture: Picture, content: Box) -> Scaled:
        """The network has a smaller size of its own, and going by the working size would only cost time."""
        width, height = working_size(content.width, content.height)
        image = picture.packed(net.input_size(width, height), content)
        return Scaled(picture, content, image, resized(image, (height // CELL, width // CELL)))

    @staticmethod
    def finding(settings: SubjectSettings, frame: Scaled, mapper: Mapper) -> Glance:
        subject, faces = net.log_odds(frame.image, (frame.image.shape[1], frame.image.shape[0]))
        lap("method")
        facing = ramp_of_one(np.count_nonzero(faces > 0) / faces.size, *settings.net.face_share)
        lab = lab_planes(frame.cells)
        log_odds = cast(Floats, cv2.resize(subject, frame.cells.shape[1::-1]))
        glance = Glance(
            frame, log_odds, facing, colour_codes(lab), EdgeFilter(lab, settings.appearance.broad)
        )
        lap("subject/colours")
        return glance

    @property
    def _steadying(self) -> Steadying:
        return self._settings.net.steadying

    def _first_belief(self, finding: Glance) -> Floats:
        self._memory = MotionMemory(self._settings.motion, *finding.log_odds.shape)
        self._colours = ColourModel(self._settings.colour)
        belief = self._looked_at(finding, self._settings.net.first_closeup, 0, 0)
        self.presence = float(self._is_somebody(finding, belief))
        return belief

    def _is_somebody(self, finding: Glance, belief: Floats) -> bool:
        """Furniture is small, has no face, and has not been seen to move."""
        constants, subject = self._settings.net, (belief > 0.5).view(np.uint8)
        return (
            finding.facing > 0
            or cv2.countNonZero(subject) > constants.largest_furniture * subject.size
            or cv2.mean(self._memory.moved, subject)[0] > constants.moved.low
        )

    def _fresh_belief(self, finding: Glance, step: Step) -> Floats:
        constants, memory = self._settings.net, self._memory
        memory.advance(step, finding.broad, step.carried)
        change = step.elapsed / constants.presence_seconds
        self.presence += change if self._is_somebody(finding, step.carried) else -change
        self.presence = ramp_of_one(self.presence, 0, 1)
        pursuit = memory.pursuit * constants.pursuit
        say = memory.conviction * pursuit / (1 + pursuit) * (1 - finding.facing)
        moved = ramp(rescaled(memory.moved, self._settings.motion.scaling), *constants.moved)
        lap("subject/memory")
        nearness = nearness_to(moved, constants.nearness_cells)
        rough = cast(Floats, (moved + step.carried * nearness) / 2)
        colour = self._colours.log_odds(finding.codes, rough, nearness, step)
        prior = constants.motion_weight * moved + constants.colour_weight * colour
        prior = say * (prior - constants.bias) + constants.belief_weight * (step.carried - 0.5)
        doubt = constants.edge_doubt * (1 - say) * (1 - finding.facing)
        prior -= doubt * _near_the_edge(*moved.shape) * (1 - moved)
        lap("subject/colours")
        return self._looked_at(finding, constants.closeup, say, cast(Floats, prior))

    def _looked_at(
        self, finding: Glance, closer: CloseupSettings, say: float, prior: Floats | float
    ) -> Floats:
        """The network's two looks and the `prior`. As motion gains `say`, the whole frame loses it."""
        constants = self._settings.net
        cap = 1 / (say / constants.travelling_cap + (1 - say) / constants.resting_cap)
        odds = np.clip(finding.log_odds, -cap, cap) * (1 - say * constants.distrust)
        if closeup := closeup_of(closer, finding.frame, odds + prior):
            weight = closeup.worth * (closer.weight + (1 - closer.weight) * say)
            odds += weight * (np.clip(closeup.log_odds, -cap, cap) - odds)
        lap("subject/closeup")
        return logistic(odds + prior)


@lru_cache(4)
def _near_the_edge(height: int, width: int) -> Floats:
    """Along the sides and the top, where a room's furniture is. Subjects stand on the bottom edge."""
    nearness = ramp(off_centre(height, width), 0.55, 0.9)
    nearness[height // 2 :] = nearness[height // 2]
    return nearness
