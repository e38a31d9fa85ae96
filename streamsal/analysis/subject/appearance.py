"""What one frame says of the subject, given the map of a rough method."""

from dataclasses import dataclass

import numpy as np

from streamsal.analysis.subject import cues
from streamsal.analysis.subject.colours import colour_codes, lab_planes
from streamsal.analysis.subject.curves import ramp_of_one, rescaled
from streamsal.analysis.subject.edges import EdgeFilter
from streamsal.analysis.subject.enclosure import barriers_of
from streamsal.analysis.subject.settings import SubjectSettings
from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.votes import Codes


@dataclass(frozen=True)
class Appearance:
    evidence: Floats
    """Near 0.35 at a subject's edge, and 0 everywhere in an empty scene."""
    codes: Codes
    broad: EdgeFilter
    fine: EdgeFilter


def appearance_of(settings: SubjectSettings, image: Bytes, method_map: Floats) -> Appearance:
    """From a small BGR `image` and the method's map of the same size."""
    constants, lab = settings.appearance, lab_planes(image)
    barriers = barriers_of(lab, constants.centre_falloff)
    highest = max(float(barriers.max()), 1)
    # In a dull or grey picture even a clear subject has faint edges, and smoothing would run over them.
    clearness = ramp_of_one(highest / (float(barriers.mean()) + 1), *constants.clear_barrier)
    faintness = 1 - clearness * (1 - min(highest / constants.full_contrast, 1) ** 2)
    broad, fine = (
        EdgeFilter(lab, reach._replace(lightness=reach.lightness * faintness))
        for reach in (constants.broad, constants.fine)
    )
    enclosure = barriers * (1 / highest)
    evidence = rescaled(broad(cues.appearance(settings, method_map, enclosure)), constants.scaling)
    # Every step above is relative. Only the barrier's real height tells a subject from an empty scene.
    weights = np.square(np.square(evidence))
    evidence *= ramp_of_one(float((weights * barriers).sum() / (weights.sum() + 1e-9)), *constants.barrier)
    return Appearance(evidence, colour_codes(lab), broad, fine)
