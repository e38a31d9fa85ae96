"""The stage for a method that is trusted: its map is steadied, and nothing is added to it."""

from streamsal.analysis.methods.protocol import Mapper, mapped
from streamsal.analysis.shrinking import Scaled
from streamsal.analysis.subject.settings import Steadying, SubjectSettings
from streamsal.analysis.subject.stage import Stage, Step
from streamsal.image.planes import resized
from streamsal.kernels.arrays import Floats


class TrustingStage(Stage[Floats]):
    @staticmethod
    def finding(settings: SubjectSettings, frame: Scaled, mapper: Mapper) -> Floats:
        # The mapper may overwrite its result.
        return resized(mapped(mapper, frame), frame.shape).copy()

    @property
    def _steadying(self) -> Steadying:
        return self._settings.trusted

    def _first_belief(self, finding: Floats) -> Floats:
        return finding.copy()

    def _fresh_belief(self, finding: Floats, step: Step) -> Floats:
        return finding
