"""Objects, their masks and their identities."""

import cv2
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools import mask as coco_mask
from scenes import backdrop, disc_mask, disc_place, disc_scene, moving_disc, overlap, write_video

import streamsal
from streamsal.tracking.rle import run_length_encoding


def identities(images):
    return [
        [one.id for one in sorted(frame.objects, key=lambda one: one.box)]
        for frame in streamsal.stream(write_video("in.mp4", images))
    ]


@settings(max_examples=200)
@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(1, 900), st.sampled_from([0.02, 0.5, 0.98]))
def test_run_lengths_are_those_of_pycocotools(seed, height, width, density):
    random = np.random.default_rng(seed)
    x, y = random.integers(width), random.integers(height) * random.integers(2)
    mask = np.zeros((height, width), np.uint8)
    patch = mask[y:, x : x + 30]
    patch[:] = random.random(patch.shape) < density
    assert (
        run_length_encoding(patch, (x, y), mask.shape)["counts"].encode()
        == coco_mask.encode(np.asfortranarray(mask))["counts"]
    )


def test_one_object_has_one_identity_from_its_first_frame(clip):
    for frame in streamsal.stream(clip):
        [found] = frame.objects
        assert (found.id, found.box) == (1, cv2.boundingRect(np.uint8(found.mask)))
        assert 0.5 < found.score <= 1
        assert overlap(found.mask * 255, disc_mask(disc_place(frame.index))) > 0.8


def test_two_objects_never_share_an_identity():
    seen = identities(
        [disc_scene((0.2 + 0.005 * index, 0.3), (0.8 - 0.005 * index, 0.7)) for index in range(25)]
    )
    assert len(set(seen[0])) == 2
    assert seen == seen[:1] * 25


def test_objects_that_part_get_an_identity_each():
    seen = identities(
        [disc_scene((0.46 - 0.008 * index, 0.5), (0.54 + 0.008 * index, 0.5)) for index in range(30)]
    )
    assert seen[0] == [1]
    assert sorted(seen[-1]) == [1, 2]


def test_an_identity_survives_a_brief_loss():
    images = moving_disc(30)
    images[12:17] = [disc_scene()] * 5
    seen = identities(images)
    assert seen[15] == []
    assert seen[10] == seen[-1] == [1]


def test_an_identity_survives_a_split_into_parts():
    images = [disc_scene(disc_place(index), radius=0.25) for index in range(30)]
    for image in images:
        image[:, 150:162] = backdrop()[:, 150:162]
    assert identities(images) == [[1]] * 30


def test_an_identity_ends_at_a_cut():
    other = disc_scene(
        disc_place(10), behind=backdrop(seed=3, colour=(170, 120, 60), contrast=30), colour=(30, 220, 230)
    )
    seen = identities(moving_disc(10) + [other] * 10)
    assert seen[9] == [1]
    assert seen[10]
    assert 1 not in seen[10]


def test_specks_and_blips_are_not_objects():
    images = [disc_scene((0.8, 0.8), radius=0.02, behind=image) for image in moving_disc(20)]
    images[10] = disc_scene((0.8, 0.3), behind=images[10])
    assert identities(images) == [[1]] * 20


def test_an_identity_ends_after_a_long_loss():
    here = [disc_scene((0.5, 0.5))] * 6
    seen = identities([*here, *[disc_scene()] * 45, *here])
    assert (seen[0], seen[-1]) == ([1], [2])


def test_the_best_object_comes_first():
    image = disc_scene((0.7, 0.5), behind=disc_scene((0.25, 0.5), radius=0.08), radius=0.2)
    cv2.imwrite("in.png", image)
    large, small = next(streamsal.stream("in.png")).objects
    assert large.score > small.score
    assert large.area > small.area


def test_a_detector_tracks_objects_as_a_stream_does():
    images = moving_disc(5) + [disc_scene(disc_place(index), (0.75, 0.7)) for index in range(5, 15)]
    detector = streamsal.Detector()
    assert detector.objects == []
    for frame in streamsal.stream(write_video("in.mkv", images, "ffv1", "bgr0")):
        detector(frame.image)[:] = 0
        theirs, ours = (
            [(one.id, one.box, one.score) for one in owner.objects] for owner in (frame, detector)
        )
        assert ours[:1] == theirs[:1] != []
    assert len(ours) == len(theirs)


def test_a_whole_subject_scores_higher_than_a_scrap_of_background():
    class Marking:
        def __init__(self, place):
            self.place = place

        def prepare(self, height, width):
            return lambda image: np.float32(disc_mask(self.place, (width, height)))

    scores = []
    for place in ((0.3, 0.5), (0.75, 0.5)):
        detector = streamsal.Detector(Marking(place))
        detector(disc_scene((0.3, 0.5)))
        scores.append(detector.objects[0].score)
    assert scores[0] > 0.8 > 0.2 > scores[1]
