"""A caller's method is steadied and not replaced, unless it says that it is rough."""

import numpy as np
from scenes import backdrop, disc_mask, disc_scene, noisy, overlap

import streamsal
from streamsal import Detector, FPisa


class Told:
    """Marks the disc that it is told to, in a buffer that it reuses."""

    def __init__(self, place):
        self.place, self.radius = place, 0.2

    def prepare(self, height, width):
        buffer = np.empty((height // 3, width // 3), np.float32)

        def mapper(image):
            buffer[:] = disc_mask(self.place, buffer.shape[::-1], self.radius)
            return buffer

        return mapper


def test_its_choice_stands_against_colour_and_motion():
    detector = Detector(Told((0.75, 0.6)))
    for image in noisy(disc_scene((0.1 + 0.015 * index, 0.4)) for index in range(20)):
        assert overlap(detector(image), disc_mask((0.75, 0.6), radius=0.2)) > 0.93


def test_a_fast_subject_leaves_no_trail():
    method = Told(None)
    detector = Detector(method)
    for index in range(12):
        method.place = 0.15 + 0.06 * index, 0.5
        saliency = detector(disc_scene(method.place, radius=0.2))
        assert overlap(saliency, disc_mask(method.place, radius=0.2)) > 0.93


def test_a_map_that_jitters_is_steadied():
    def change(raw):
        method, maps = Told((0.5, 0.5)), []
        detector = Detector(method, raw)
        for index, image in enumerate(noisy([backdrop()] * 20, 4)):
            method.radius = 0.2 + 0.03 * (index % 2)
            maps.append(detector(image))
        return np.abs(np.diff(np.int16(maps[5:]), axis=0)).mean()

    assert change(raw=False) < 0.6 * change(raw=True)


def test_a_method_that_says_it_is_rough_gets_the_papers_stage():
    class Wrapped:
        prepare = FPisa().prepare

    class Rough(Wrapped):
        rough = True

    image = disc_scene((0.6, 0.45))
    assert np.array_equal(streamsal.saliency(image, Rough()), streamsal.saliency(image))
    assert not np.array_equal(streamsal.saliency(image, Wrapped()), streamsal.saliency(image))
