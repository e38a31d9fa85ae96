"""The stage for the network: motion chooses among the things that it finds, and a crop sharpens small ones.

    the network on the whole frame ─┬─▶ rough subject ─▶ the network on a crop ─┐
    motion, colour, the last belief ┴───────────────────────────────────────────┴─▶ next belief

All are added as log odds. Motion has a say only while the camera or the subject travels, and no face is near.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from streamsal.analysis.methods import net
from streamsal.analysis.methods.protocol import Mapper
from streamsal.analysis.shrinking import Scaled, grid_shape, working_size
from streamsal.analysis.subject.closeup import closeup_of
from streamsal.analysis.subject.colours import ColourModel, colour_codes, nearness_to
from streamsal.analysis.subject.curves import logistic, off_centre, ramp, ramp_of_one, scale_of
from streamsal.analysis.subject.edges import EdgeFilter
from streamsal.analysis.subject.memory import MotionMemory
from streamsal.analysis.subject.settings import CloseupSettings, Steadying, SubjectSettings
from streamsal.analysis.subject.stage import Stage, Step
from streamsal.image.picture import Box, Picture
from streamsal.image.planes import resized, scaled_planes
from streamsal.kernels import cues
from streamsal.kernels.arrays import Floats, Halves, buffer, floats
from streamsal.pipeline.timing import lap


@dataclass(frozen=True)
class Glance:
    """What the network makes of a whole frame."""

    frame: Scaled
    log_odds: Floats
    facing: float
    """1 if faces are large enough to leave no doubt that their people are the subject."""
    codes: Halves
    broad: EdgeFilter


class NetStage(Stage[Glance]):
    @staticmethod
    def scaled(picture: Picture, content: Box) -> Scaled:
        """The network has a smaller size of its own, and going by the working size would only cost time."""
        planes = picture.bgr(net.input_size(*working_size(content.width, content.height)), content)
        return Scaled(
            picture, content, planes, scaled_planes(planes, grid_shape(content.width, content.height))
        )

    @staticmethod
    def finding(settings: SubjectSettings, frame: Scaled, mapper: Mapper) -> Glance:
        subject, faces = net.log_odds(frame.planes, (frame.planes.shape[2], frame.planes.shape[1]))
        lap("method")
        facing = ramp_of_one(np.count_nonzero(faces > 0) / faces.size, *settings.net.face_share)
        edges = EdgeFilter(frame.lab, settings.appearance.broad)
        glance = Glance(frame, resized(subject, frame.shape), facing, colour_codes(frame.lab), edges)
        lap("subject/colours")
        return glance

    @property
    def _steadying(self) -> Steadying:
        return self._settings.net.steadying

    def _first_belief(self, finding: Glance) -> Floats:
        self._memory = MotionMemory(self._settings.motion, *finding.log_odds.shape)
        self._colours = ColourModel(self._settings.colour)
        belief = self._looked_at(finding, self._settings.net.first_closeup, 0.0, floats(*finding.frame.shape))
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
        scale = scale_of(memory.moved, self._settings.motion.scaling)
        moved = ramp(memory.moved, constants.moved.low / scale, constants.moved.high / scale)
        lap("subject/memory")
        nearness, rough = nearness_to(moved, constants.nearness_cells), buffer(*moved.shape)
        cues.rough_subject(moved, step.carried, nearness, rough)
        colour, prior = self._colours.log_odds(finding.codes, rough, nearness, step), buffer(*moved.shape)
        cues.prior(
            (moved, colour, step.carried),
            (say * constants.motion_weight, say * constants.colour_weight, constants.belief_weight),
            say * constants.bias + constants.belief_weight / 2,
            _near_the_edge(*moved.shape),
            constants.edge_doubt * (1 - say) * (1 - finding.facing),
            prior,
        )
        lap("subject/colours")
        return self._looked_at(finding, constants.closeup, say, prior)

    def _looked_at(self, finding: Glance, closer: CloseupSettings, say: float, prior: Floats) -> Floats:
        """The network's two looks and the `prior`. As motion gains `say`, the whole frame loses it."""
        constants, odds = self._settings.net, buffer(*prior.shape)
        cap = 1 / (say / constants.travelling_cap + (1 - say) / constants.resting_cap)
        trust = 1 - say * constants.distrust
        cues.add_capped(prior, finding.log_odds, cap, trust, odds)
        if closeup := closeup_of(closer, finding.frame, odds):
            weight = closeup.worth * (closer.weight + (1 - closer.weight) * say)
            cues.add_capped(odds, finding.log_odds, cap, -weight * trust, odds)
            cues.add_capped(odds, closeup.log_odds, cap, weight, odds)
        lap("subject/closeup")
        return logistic(odds)


@lru_cache(4)
def _near_the_edge(height: int, width: int) -> Floats:
    """Along the sides and the top, where a room's furniture is. Subjects stand on the bottom edge."""
    nearness = ramp(off_centre(height, width), 0.55, 0.9)
    nearness[height // 2 :] = nearness[height // 2]
    return nearness
