"""Steps of the analysis whose effect is too small to show in a whole picture's score."""

import cv2
import numpy as np
from scenes import backdrop, disc_scene

from streamsal import Detector
from streamsal.analysis.subject.motion import MotionMeter
from streamsal.analysis.subject.settings import MotionSettings
from streamsal.kernels import votes


def test_what_a_pan_brings_into_view_is_not_motion():
    wide = cv2.cvtColor(backdrop((200, 88), contrast=30), cv2.COLOR_BGR2GRAY)
    before, after = wide[:, :152].copy(), wide[:, 6:158].copy()
    motion = MotionMeter(MotionSettings(), before, 0, (1, 2, 2)).measure(
        after, 0.04, np.zeros((88, 152), np.float32), relit=False
    )
    assert motion.evidence[:, -4:].max() == 0


def test_colours_are_learnt_again_when_the_light_changes(monkeypatch):
    uptakes, add_votes = [], votes.add_votes
    monkeypatch.setattr(votes, "add_votes", lambda *given: uptakes.append(given[4]) or add_votes(*given))
    detector, images = Detector(), [disc_scene((0.3 + 0.01 * index, 0.5)) for index in range(21)]
    for image in [*images[:-1], cv2.convertScaleAbs(images[-1], alpha=0.6)]:
        detector(image)
    assert uptakes[-2] < 0.1 < 0.5 <= uptakes[-1]
