"""Steps of the analysis whose effect is too small to show in a whole picture's score."""

from types import SimpleNamespace

import cv2
import numpy as np
from scenes import backdrop, disc_scene

from streamsal import Detector, Pisa
from streamsal.analysis.methods.pisa import _FusedContrast
from streamsal.analysis.subject.motion import MotionMeter
from streamsal.analysis.subject.settings import MotionSettings, Span
from streamsal.kernels import votes


def test_clusters_that_are_far_out_by_both_measures_lose_their_structure_contrast():
    radii = np.arange(64, dtype=np.float32)
    colour, structure = (SimpleNamespace(saliency=np.full(64, value), radii=radii) for value in (0.2, 1.0))
    fused = _FusedContrast(Pisa(), 30, 30)._fused(colour, structure)
    assert [fused[30, 63], fused[63, 30], fused[40, 50], fused[50, 40]] == [0.6, 0.6, 0.2, 0]


def test_what_a_pan_brings_into_view_is_not_motion():
    wide = cv2.cvtColor(backdrop((200, 90), contrast=30), cv2.COLOR_BGR2GRAY)
    before, after = wide[:, :150].copy(), wide[:, 6:156].copy()
    motion = MotionMeter(MotionSettings(), before, 0).measure(
        after, 0.04, np.zeros((90, 150), np.float32), relit=False
    )
    assert motion.evidence[:, -4:].max() == 0


def test_colours_are_learnt_again_when_the_light_changes(monkeypatch):
    uptakes, add_votes = [], votes.add_votes
    monkeypatch.setattr(votes, "add_votes", lambda *given: uptakes.append(given[3]) or add_votes(*given))
    detector, images = Detector(), [disc_scene((0.3 + 0.01 * index, 0.5)) for index in range(21)]
    for image in [*images[:-1], cv2.convertScaleAbs(images[-1], alpha=0.6)]:
        detector(image)
    assert uptakes[-2] < 0.1 < 0.5 <= uptakes[-1]


def test_motion_does_not_depend_on_where_its_arrays_are_allocated():
    subject, ungated = np.zeros((87, 153), np.float32), MotionSettings(gain=Span(-1e3, -999))
    for seed in range(8):
        before, after = (
            cv2.cvtColor(backdrop((153, 87), one), cv2.COLOR_BGR2GRAY) for one in (seed, seed + 1)
        )
        kept = [MotionMeter(ungated, before, 0).measure(after, 0.04, subject, relit=False) for _ in range(12)]
        assert len({motion.evidence.tobytes() for motion in kept}) == 1
