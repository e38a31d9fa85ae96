"""Cuts fall on their frame and nowhere else, and a shot has one set of bars."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from scenes import SAMPLES, backdrop, disc_mask, disc_scene, noisy, overlap, read_video, write_video

import streamsal
from streamsal.image.picture import Picture
from streamsal.image.shots import ShotWatcher

BLUE, WHOLE, LETTERBOXED = (200, 90, 20), (0, 0, 320, 180), (0, 22, 320, 136)


def plain(level):
    return np.full((180, 320, 3), level, np.uint8)


def shots_of(images, times=None):
    watcher = ShotWatcher()
    return [
        watcher.shot_of(Picture.from_bgr(image), times[index] if times else index / 25)
        for index, image in enumerate(images)
    ]


def cuts_in(images, times=None):
    numbers = [shot.number for shot in shots_of(images, times)]
    return [index for index, (before, after) in enumerate(pairwise(numbers), 1) if before != after]


def drift(x, behind, colour=(30, 30, 220), count=8):
    return [disc_scene((x + 0.005 * index, 0.5), behind=behind, colour=colour) for index in range(count)]


def barred(image, rows=22, columns=0):
    inner = image[rows : 180 - rows, columns : 320 - columns]
    return np.pad(inner, ((rows, rows), (columns, columns), (0, 0)))


@pytest.mark.parametrize("before", [None, 0, 240, 255])
@pytest.mark.parametrize("after", [0, 240, 255])
def test_cuts_to_and_between_plain_grounds(before, after):
    first = drift(0.2, backdrop(contrast=25) if before is None else plain(before))
    assert cuts_in(first + drift(0.75, plain(after), BLUE)) == [8]


def test_a_caption_or_a_fast_pan_is_no_cut():
    images = drift(0.5, backdrop(contrast=25), count=12)
    for image in images[6:]:
        image[140:165, 20:200] = 250
    wide = backdrop((1600, 180), contrast=30)
    assert cuts_in(images) == cuts_in([wide[:, x : x + 320] for x in np.cumsum(range(0, 60, 4))]) == []


def test_a_shot_survives_a_short_blank_and_not_a_long_one():
    images = [disc_scene((0.5, 0.5)), plain(0), disc_scene((0.5, 0.5))]
    assert [cuts_in(images, [0, seconds, seconds + 0.04]) for seconds in (0.3, 1)] == [[], [2]]


@pytest.mark.parametrize("place", [(90, 174), (280, 15)])
@pytest.mark.parametrize("frames", [range(4), range(4, 8), range(8)])
def test_letters_in_a_bar_change_nothing(place, frames):
    images = [barred(image) for image in drift(0.3, backdrop(contrast=25))]
    for index in frames:
        cv2.putText(
            images[index], "Hello there, friend", place, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1
        )
    assert {shot[:2] for shot in shots_of(images)} == {(0, LETTERBOXED)}


def test_bars_end_with_their_shot():
    images = [barred(image, 0, 108) for image in drift(0.5, backdrop(contrast=25))] + drift(0.2, plain(3))
    assert [shot.content for shot in shots_of(images)] == [(108, 0, 104, 180)] * 8 + [WHOLE] * 8
    detector = streamsal.Detector()
    assert overlap([detector(image) for image in images][8], disc_mask((0.2, 0.5))) > 0.9


def test_a_dark_shot_keeps_the_bars_of_its_film():
    dark = backdrop(seed=2, contrast=25) // 3
    dark[:, :200] = 0
    images = [barred(image) for image in drift(0.3, backdrop(contrast=25)) + drift(0.7, dark, BLUE)]
    assert [shot[:2] for shot in shots_of(images)] == [(0, LETTERBOXED)] * 8 + [(1, LETTERBOXED)] * 8


def test_bars_are_found_early_in_a_fade_from_black():
    images = [cv2.convertScaleAbs(barred(disc_scene((0.5, 0.5))), alpha=index / 20) for index in range(21)]
    assert {shot.content for shot in shots_of(images)[2:]} == {LETTERBOXED}


def test_a_thing_on_black_is_not_a_picture_between_bars():
    image, box = plain(0), np.s_[20:160, 100:220]
    image[box] = backdrop(colour=(40, 160, 230))[box]
    assert overlap(streamsal.saliency(image), image.any(axis=2)) > 0.9


def test_a_change_of_bars_ends_the_objects_too():
    images = drift(0.3, backdrop(contrast=25), count=12)
    write_video("in.mp4", [barred(image) for image in images[:6]] + images[6:])
    assert [frame.objects[0].id for frame in streamsal.stream("in.mp4")] == [1] * 6 + [2] * 6


@pytest.mark.parametrize("difference", [-50, 40])
def test_a_faint_subject_in_a_grey_picture_is_not_erased(difference):
    grey = backdrop(colour=(120,) * 3, contrast=2)
    [image] = noisy([disc_scene((0.25, 0.7), radius=0.07, behind=grey, colour=(120 + difference,) * 3)], 3)
    assert overlap(streamsal.saliency(image), disc_mask((0.25, 0.7), radius=0.07)) > 0.8


@pytest.mark.parametrize("mode", ["crop", "pad", "warp"])
@pytest.mark.parametrize("seconds", [0.3, 1, 2, 600])
def test_a_time_lapse_keeps_its_subject(seconds, mode):
    places = [0.5 + 0.38 * np.sin(index / 4) for index in range(40)]
    write_video(
        "in.mkv",
        [disc_scene((x, 0.5), behind=plain(90)) for x in places],
        times=[seconds * index for index in range(40)],
    )
    streamsal.retarget("in.mkv", "out.mp4", "9:16", mode)
    red = [((image[..., 2] > 180) & (image[..., 1] < 80)).sum() for image in read_video("out.mp4")[1]]
    assert min(red) > 0.7 * max(red) > 0


@pytest.mark.parametrize("repeats", [2, 5])
def test_repeated_frames_make_no_cuts(repeats):
    images = read_video(SAMPLES / "saucer.mp4")[1][:60:2]
    assert cuts_in([image for image in images for _ in range(repeats)]) == []


def test_a_box_behind_subtitles_does_not_end_the_bars():
    images = [barred(image) for image in drift(0.3, backdrop(contrast=25))]
    for image in images[4:]:
        image[160:178, 30:290] = 128
    assert {shot[:2] for shot in shots_of(images)} == {(0, LETTERBOXED)}
