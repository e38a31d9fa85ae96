"""What one frame says of the subject, given the map of a rough method."""

from dataclasses import dataclass

from streamsal.analysis.subject.colours import colour_codes
from streamsal.analysis.subject.curves import ramp_of_one, scale_of
from streamsal.analysis.subject.edges import EdgeFilter
from streamsal.analysis.subject.enclosure import barriers_of
from streamsal.analysis.subject.settings import AppearanceSettings
from streamsal.kernels import cues, maths
from streamsal.kernels.arrays import Bytes, Floats, Halves, buffer


@dataclass(frozen=True)
class Appearance:
    evidence: Floats
    """Near 0.35 at a subject's edge, and 0 everywhere in an empty scene."""
    codes: Halves
    broad: EdgeFilter
    fine: EdgeFilter


def appearance_of(constants: AppearanceSettings, lab: Bytes, method_map: Floats) -> Appearance:
    """From a frame's grid in Lab, and the method's map of the same size."""
    barriers = barriers_of(lab, constants.centre_falloff)
    _, highest, mean = maths.extremes_and_mean(barriers)
    highest = max(highest, 1)
    # In a dull or grey picture even a clear subject has faint edges, and smoothing would run over them.
    clearness = ramp_of_one(highest / (mean + 1), *constants.clear_barrier)
    faintness = 1 - clearness * (1 - min(highest / constants.full_contrast, 1) ** 2)
    broad, fine = (
        EdgeFilter(lab, reach._replace(lightness=reach.lightness * faintness))
        for reach in (constants.broad, constants.fine)
    )
    evidence = buffer(*barriers.shape)
    weights = constants.enclosure_alone / highest, constants.enclosure_with_method / highest
    cues.appearance(method_map, barriers, (constants.method_power, *weights), evidence)
    broad.smooth(evidence)
    # Every other step is relative. Only the barrier's real height tells a subject from an empty scene.
    presence = ramp_of_one(cues.mean_at_peaks(barriers, evidence), *constants.barrier)
    evidence *= presence * scale_of(evidence, constants.scaling)
    return Appearance(evidence, colour_codes(lab), broad, fine)
