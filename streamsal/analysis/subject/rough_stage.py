"""The stage for a rough method: it builds a whole subject from contrast, enclosure, motion and colour."""

from streamsal.analysis.methods.protocol import Mapper, mapped
from streamsal.analysis.methods.scaling import logistic
from streamsal.analysis.shrinking import Scaled
from streamsal.analysis.subject import cues
from streamsal.analysis.subject.appearance import Appearance, appearance_of
from streamsal.analysis.subject.colours import ColourModel, nearness_to
from streamsal.analysis.subject.curves import ramp
from streamsal.analysis.subject.memory import MotionMemory
from streamsal.analysis.subject.settings import Steadying, SubjectSettings
from streamsal.analysis.subject.stage import Stage, Step
from streamsal.image.picture import resized
from streamsal.kernels.arrays import Floats
from streamsal.pipeline.timing import lap


class RoughStage(Stage[Appearance]):
    @staticmethod
    def finding(settings: SubjectSettings, frame: Scaled, mapper: Mapper) -> Appearance:
        method_map = resized(mapped(mapper, frame.image), frame.cells.shape[:2])
        appearance = appearance_of(settings, frame.cells, method_map)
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
        memory = self._memory
        memory.advance(step, finding.broad, ramp(step.carried, *self._steadying.edge))
        evidence = cues.evidence(
            self._settings, finding.evidence, memory.moved, memory.conviction, memory.pursuit
        )
        lap("subject/memory")
        return self._segmented(finding, evidence, step)

    def _segmented(self, appearance: Appearance, evidence: Floats, step: Step | None) -> Floats:
        """Fill the subject out by its colours, and smooth along the picture's edges."""
        settings = self._settings
        rough = ramp(evidence, *settings.colour.votes)
        nearness = nearness_to(rough, settings.nearness_cells)
        colour = self._colours.log_odds(appearance.codes, rough, nearness, step)
        odds = cues.log_odds(settings, evidence, colour, nearness, step.carried if step else None)
        segmented = appearance.fine(logistic(odds))
        lap("subject/colours")
        return segmented
