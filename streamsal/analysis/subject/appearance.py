"""The part of the subject stage that needs no other frame, so that any thread can do it."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamsal.analysis.subject import cues
from streamsal.analysis.subject.colours import colour_codes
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
    constants, lab = settings.appearance, np.empty((3, *method_map.shape), np.uint8)
    cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2Lab), list(lab))
    broad, barriers = EdgeFilter(lab, constants.broad), barriers_of(lab, constants.centre_falloff)
    enclosure = barriers * (1 / max(float(barriers.max()), 1))
    evidence = rescaled(broad(cues.appearance(settings, method_map, enclosure)), constants.scaling)
    # Every step above is relative. Only the barrier's real height tells a subject from an empty scene.
    weights = np.square(np.square(evidence))
    evidence *= ramp_of_one(float((weights * barriers).sum() / (weights.sum() + 1e-9)), *constants.barrier)
    return Appearance(evidence, colour_codes(lab), broad, EdgeFilter(lab, constants.fine))
