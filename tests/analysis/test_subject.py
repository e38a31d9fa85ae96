"""How the subject stage behaves over time."""

import cv2
import numpy as np
import pytest
from scenes import SAMPLES, SIZE, backdrop, disc_mask, disc_place, disc_scene, moving_disc, noisy, overlap

import streamsal
from streamsal import Detector

CLUTTER = backdrop(contrast=30)
RADIUS = 0.2


def camouflaged(place):
    """A disc that only its motion gives away, beside a red one that never moves."""
    image = disc_scene((0.5, 0.8), behind=CLUTTER, radius=0.08)
    skin = cv2.warpAffine(
        backdrop(seed=5, colour=(115, 110, 105), contrast=30),
        np.array([[1, 0, place[0] * SIZE[0]], [0, 1, 0]]),
        SIZE,
        borderMode=cv2.BORDER_WRAP,
    )
    return np.where(disc_mask(place, radius=RADIUS)[..., None], skin, image)


def maps_of(images, rate=25, **options):
    detector = Detector(**options)
    return [detector(image, index / rate) for index, image in enumerate(images)]


def walk(seconds, rate=25):
    return [(0.2 + 0.3 * index / rate, 0.4) for index in range(round(seconds * rate) + 1)]


def test_motion_finds_what_appearance_misses():
    places = walk(1)
    images, mask = noisy(map(camouflaged, places)), disc_mask(places[-1], radius=RADIUS)
    assert overlap(streamsal.saliency(images[-1]), mask) < 0.3
    assert overlap(maps_of(images)[-1], mask) > 0.7


def test_the_cameras_own_movement_is_not_a_subject():
    wide = backdrop((640, 180), contrast=25)
    images = [disc_scene((0.5, 0.5), behind=wide[:, 6 * index : 6 * index + 320]) for index in range(20)]
    assert overlap(maps_of(images)[-1], disc_mask((0.5, 0.5))) > 0.85


def test_a_slow_pan_over_a_bare_sky_is_not_taken_for_rest():
    frames = streamsal.stream(SAMPLES / "saucer.mp4", max_frames=50)
    assert [len(frame.objects) for frame in frames][-10:] == [1] * 10


@pytest.mark.parametrize("sigma", [0, 3])
def test_a_subject_that_stops_stays_marked(sigma):
    places = walk(1)
    maps = maps_of(noisy(map(camouflaged, places + places[-1:] * 75), sigma))
    mask = disc_mask(places[-1], radius=RADIUS)
    assert overlap(maps[-1], mask) >= 0.9 * overlap(maps[len(places) - 1], mask)


@pytest.mark.parametrize("sigma", [0, 2])
@pytest.mark.parametrize("way", ["walks out", "vanishes"])
def test_a_subject_that_leaves_is_gone_in_half_a_second(way, sigma):
    places = [(0.5 + 0.025 * index, 0.5) for index in range(24 if way == "walks out" else 12)]
    maps = maps_of(noisy([*map(disc_scene, places), *[disc_scene()] * 30], sigma))
    assert maps[10].max() == 255
    assert max((saliency >= 128).mean() for saliency in maps[len(places) + 12 :]) < 0.002


def test_a_cut_clears_all_memory_on_its_first_frame():
    other = disc_scene(
        (0.75, 0.6), behind=backdrop(seed=3, colour=(160, 120, 70), contrast=25), colour=(30, 220, 230)
    )
    assert np.array_equal(maps_of([*moving_disc(15), other])[-1], streamsal.saliency(other))


@pytest.mark.parametrize(
    ("gain", "lift", "frames"), [(1, 90, 1), (2.2, 0, 2), (1, 255, 2), (0.55, 0, 99), (1.4, 0, 99)]
)
def test_a_flash_or_a_change_of_exposure_does_not(gain, lift, frames):
    places = walk(1)
    images = noisy(map(camouflaged, places + places[-1:] * 20))
    images[32 : 32 + frames] = [
        cv2.convertScaleAbs(image, alpha=gain, beta=lift) for image in images[32 : 32 + frames]
    ]
    maps, mask = maps_of(images), disc_mask(places[-1], radius=RADIUS)
    assert min(overlap(saliency, mask) for saliency in maps[35:]) > 0.8 * overlap(maps[31], mask)


@pytest.mark.parametrize("sigma", [1, 6])
def test_a_blank_wall_and_its_noise_stay_dark(sigma):
    y, x = np.mgrid[:180, :320]
    wall = np.uint8(np.dstack([170 - 0.0006 * ((x - 160) ** 2 + (y - 90) ** 2)] * 3))
    assert max(saliency.mean() for saliency in maps_of(noisy([wall] * 30, sigma))) < 1


def test_two_subjects_are_both_marked_even_near_the_sides():
    places = [((0.1 + 0.002 * index, 0.5), (0.88, 0.3 + 0.01 * index)) for index in range(25)]
    saliency = maps_of([disc_scene(*pair) for pair in places])[-1]
    assert overlap(saliency, disc_mask(places[-1][0]) | disc_mask(places[-1][1])) > 0.8


@pytest.mark.parametrize(("rate", "filmed"), [(12, 12), (60, 60), (60, 24), (24, 12)])
def test_the_frame_rate_makes_little_difference(rate, filmed):
    def last_map(rate, filmed):
        images = noisy(map(camouflaged, walk(1.5, filmed)))
        return maps_of([images[index * filmed // rate] for index in range(round(1.5 * rate) + 1)], rate)[-1]

    assert overlap(last_map(rate, filmed), last_map(24, 24) >= 128) > 0.8


@pytest.mark.parametrize("bars", [((40, 40), (0, 0)), ((0, 0), (160, 160)), ((20, 20), (30, 30))])
def test_black_bars_are_neither_subject_nor_border(bars):
    images = moving_disc(6)
    barred = maps_of([np.pad(image, (*bars, (0, 0))) for image in images])
    assert np.array_equal(barred[-1], np.pad(maps_of(images)[-1], bars))


def test_a_subtitle_does_not_move_the_bars():
    images = [np.pad(image, ((40, 40), (0, 0), (0, 0))) for image in moving_disc(6)]
    plain = maps_of(images)[-1]
    cv2.putText(images[-1], "Hello there", (90, 246), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2)
    assert np.array_equal(maps_of(images)[-1], plain)


def test_soft_is_graded_and_agrees():
    soft, sharp = (maps_of(moving_disc(10), soft=soft)[-1] for soft in (True, False))
    assert ((soft > 10) & (soft < 245)).mean() > 3 * ((sharp > 10) & (sharp < 245)).mean()
    assert overlap(soft, disc_mask(disc_place(9))) > 0.8


def test_the_edge_follows_the_picture_at_1080p():
    size = (1920, 1080)
    assert (
        overlap(streamsal.saliency(disc_scene((0.6, 0.45), size=size)), disc_mask((0.6, 0.45), size)) > 0.98
    )


def test_reset_and_an_earlier_time_forget():
    detector, image = Detector(), camouflaged((0.5, 0.4))
    for restart in (detector.reset, lambda: None):
        for index, place in enumerate(walk(0.4)):
            detector(camouflaged(place), 5 + index / 25)
        restart()
        assert np.array_equal(detector(image, 0), streamsal.saliency(image))
