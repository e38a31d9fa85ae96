"""The stage for a rough method: it builds a whole subject from contrast, enclosure, motion and colour.

the method's map ─┐
enclosure ────────┴─▶ appearance ─┐
motion ───────────────────────────┴─▶ evidence ─┐
colour, learnt from the evidence ───────────────┼─▶ log odds ─▶ next belief
nearness to the evidence, and the last belief ──┘
"""

import cv2

from streamsal.analysis.methods.protocol import Mapper, mapped
from streamsal.analysis.shrinking import Scaled
from streamsal.analysis.subject.appearance import Appearance, appearance_of
from streamsal.analysis.subject.colours import ColourModel, nearness_to
from streamsal.analysis.subject.curves import ramp, scale_of
from streamsal.analysis.subject.memory import MotionMemory
from streamsal.analysis.subject.settings import Steadying, SubjectSettings
from streamsal.analysis.subject.stage import Stage, Step
from streamsal.image.planes import resized
from streamsal.kernels import cues
from streamsal.kernels.arrays import Floats, buffer
from streamsal.pipeline.timing import lap


class RoughStage(Stage[Appearance]):
    @staticmethod
    def finding(settings: SubjectSettings, frame: Scaled, mapper: Mapper) -> Appearance:
        method_map = resized(mapped(mapper, frame), frame.shape)
        appearance = appearance_of(settings.appearance, frame.lab, method_map)
        lap("subject/enclosure")
        return appearance

    @property
    def _steadying(self) -> Steadying:
        return self._settings.rough

    def _first_belief(self, finding: Appearance) -> Floats:
        self._memory = MotionMemory(self._settings.motion, *finding.evidence.shape)
        self._colours = ColourModel(self._settings.colour)
        return self._segmented(finding, finding.evidence, None)

    def _fresh_belief(self, finding: Appearance, step: Step) -> Floats:
        self._memory.advance(step, finding.broad, ramp(step.carried, *self._steadying.edge))
        evidence = self._with_motion(finding.evidence)
        lap("subject/memory")
        return self._segmented(finding, evidence, step)

    def _with_motion(self, appearance: Floats) -> Floats:
        """When the camera or the whole subject travels, motion replaces appearance.

        Before a resting camera a person moves only in parts, so there motion is added to appearance.
        """
        weights, memory, evidence = self._settings.motion, self._memory, buffer(*appearance.shape)
        dominance = memory.conviction * (weights.resting_dominance + memory.pursuit) / (1 + memory.pursuit)
        cues.favour(memory.moved, appearance, weights.appearance_bonus, evidence)
        weight = max(dominance, memory.conviction * weights.resting_weight) * scale_of(
            evidence, weights.scaling
        )
        cv2.addWeighted(appearance, 1 - dominance, evidence, weight, 0, evidence)
        return evidence

    def _segmented(self, appearance: Appearance, evidence: Floats, step: Step | None) -> Floats:
        """Fill the subject out by its colours, and smooth along the picture's edges."""
        settings = self._settings
        rough = ramp(evidence, *settings.colour.votes)
        nearness = nearness_to(rough, settings.nearness_cells)
        colour = self._colours.log_odds(appearance.codes, rough, nearness, step)
        carried, carried_weight = (step.carried, settings.belief_weight) if step else (rough, 0.0)
        belief = buffer(*rough.shape)
        cues.believe(
            (colour, evidence, nearness, carried),
            (settings.colour_weight, settings.evidence_weight, settings.nearness_weight, carried_weight),
            settings.bias + carried_weight / 2,
            belief,
        )
        appearance.fine.smooth(belief)
        lap("subject/colours")
        return belief
