"""Where the cues for a rough method meet. Other files measure each cue, and this one weighs them.

    the method's map ─┐
    enclosure ────────┴─▶ appearance ─┐
    motion ───────────────────────────┴─▶ evidence ─┐
    colour, learnt from the evidence ───────────────┼─▶ log odds ─▶ next belief
    nearness to the evidence, and the last belief ──┘

Every array is a map on the stage's grid.
"""

from typing import cast

from streamsal.analysis.subject.curves import rescaled
from streamsal.analysis.subject.settings import SubjectSettings
from streamsal.kernels.arrays import Floats


def appearance(settings: SubjectSettings, method_map: Floats, enclosure: Floats) -> Floats:
    """What one frame says by itself. Each cue counts alone, and more where both agree."""
    weights = settings.appearance
    method = (method_map + 1e-6) ** weights.method_power
    return cast(
        Floats, method + (weights.enclosure_alone + weights.enclosure_with_method * method) * enclosure
    )


def evidence(
    settings: SubjectSettings, appearance: Floats, moved: Floats, conviction: float, pursuit: float
) -> Floats:
    """Appearance and motion together.

    `conviction`, from 0 to 1, is how certain it is that something has moved. `pursuit` is above 1 when
    the camera or the whole subject travels, and then motion replaces appearance. Before a resting camera
    a person moves only in parts, so there motion is added to appearance.
    """
    weights = settings.motion
    dominance = conviction * (weights.resting_dominance + pursuit) / (1 + pursuit)
    motion = rescaled(moved * (1 + weights.appearance_bonus * appearance), weights.scaling)
    return (1 - dominance) * appearance + max(dominance, conviction * weights.resting_weight) * motion


def log_odds(
    settings: SubjectSettings, evidence: Floats, colour: Floats, nearness: Floats, belief: Floats | None
) -> Floats:
    """For each cell being subject. `colour` is in log odds, and `belief` is the last frame's, if any."""
    odds = settings.colour_weight * colour
    odds += settings.evidence_weight * evidence + settings.nearness_weight * nearness - settings.bias
    if belief is not None:
        odds += settings.belief_weight * (belief - 0.5)
    return odds
