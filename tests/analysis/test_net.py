"""The network, and the stage that weighs its answer against motion."""

import json
from importlib.resources import files
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import SAMPLES, backdrop, disc_mask, disc_scene, noisy, overlap, read_video, write_video

import streamsal
from streamsal.analysis.methods import net
from streamsal.image.planes import planar

ASTRONAUT = cv2.imread(str(SAMPLES / "astronaut.jpg"))
HAIR, FACE, SUIT, FLAG = (
    np.s_[25:55, 195:255],
    np.s_[90:160, 195:255],
    np.s_[290:400, 110:280],
    np.s_[20:150, 10:70],
)


def maps_of(images, **options):
    detector = streamsal.Detector("net", **options)
    return [detector(image) for image in images]


def test_the_file_is_small():
    assert len((files(net.__package__) / "net.npz").read_bytes()) <= 3_000_000


@given(st.integers(47, 850), st.integers(47, 850))
def test_the_input_keeps_its_area_and_nearly_its_shape(width, height):
    across, down = net.input_size(width, height)
    assert across % 32 == down % 32 == 0
    assert 25_000 < across * down < 31_000
    assert 2 / 3 <= across / down / np.clip(width / height, 1 / 6, 6) <= 3 / 2


@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("light", [1, 0.3])
def test_a_person_is_whole(raw, light):
    saliency = streamsal.saliency(cv2.convertScaleAbs(ASTRONAUT, alpha=light), streamsal.Net(), raw)
    assert min(saliency[part].mean() for part in (HAIR, FACE, SUIT)) > 230
    assert saliency[FLAG].mean() < 25


def test_faces_are_found_on_people_only():
    person, cup = (
        cv2.resize(net.log_odds(planar(image), (192, 192))[net.FACES], (512, 512)) > 0
        for image in (ASTRONAUT, cv2.imread(str(SAMPLES / "coffee.jpg")))
    )
    assert person[FACE].mean() > 0.9
    assert person.mean() < 0.05
    assert not cup.any()


def test_motion_chooses_among_things():
    """The camera follows one disc past another."""
    wide = disc_scene(
        (0.65, 0.75), size=(420, 180), behind=backdrop((420, 180), contrast=25), colour=(200, 90, 20)
    )
    maps = maps_of(
        noisy(disc_scene((0.25, 0.3), behind=wide[:, 4 * index :][:, :320]) for index in range(20))
    )
    assert maps[0][135, 273] > 200
    assert overlap(maps[-1], disc_mask((0.25, 0.3))) > 0.8


def test_a_bare_surface_is_no_subject():
    road = noisy([backdrop(colour=(110, 112, 115), contrast=4)], 3)[0]
    road[:6, 200:250] = 20
    assert (streamsal.saliency(road, "net") >= 128).mean() < 0.02


def test_a_shaking_camera_does_not_lose_a_person_who_sits_still():
    offsets = [
        (round(20 + 18 * np.sin(index / 4)), round(12 + 10 * np.cos(index / 3))) for index in range(25)
    ]
    last = maps_of(noisy(ASTRONAUT[y : y + 480, x : x + 470] for x, y in offsets))[-1]
    x, y = offsets[-1]
    assert min(np.pad(last, ((y, 0), (x, 0)))[part].mean() for part in (FACE, SUIT)) > 230


def test_a_crop_sharpens_a_small_subject():
    size, place = (960, 540), (0.6, 0.45)
    images, mask = noisy([disc_scene(place, size=size, radius=0.05)] * 8), disc_mask(place, size, 0.05)
    raw, staged = (maps_of(images, raw=raw)[-1] for raw in (True, False))
    assert overlap(staged, mask) > 0.9
    assert cv2.absdiff(staged, mask * np.uint8(255)).sum() < cv2.absdiff(raw, mask * np.uint8(255)).sum() / 2


def test_a_still_person_does_not_shimmer():
    maps = np.int16(maps_of(noisy([ASTRONAUT[:341]] * 15, 6)))
    assert np.abs(np.diff(maps[5:], axis=0)).mean() < 0.005 * 255


@pytest.mark.parametrize("bars", [((60, 60), (0, 0)), ((0, 0), (160, 160))])
def test_the_crop_allows_for_black_bars(bars):
    images = noisy([disc_scene((0.3 + 0.01 * index, 0.6)) for index in range(4)])
    barred = maps_of([np.pad(image, (*bars, (0, 0))) for image in images])
    assert np.array_equal(barred[-1], np.pad(maps_of(images)[-1], bars))


def test_maps_do_not_depend_on_any_thread_count():
    def maps(ours, opencvs):
        cv2.setNumThreads(opencvs)
        return [
            frame.saliency
            for frame in streamsal.stream(SAMPLES / "saucer.mp4", "net", threads=ours, max_frames=15)
        ]

    before = cv2.getNumThreads()
    try:
        assert np.array_equal(maps(1, 1), maps(4, 3))
    finally:
        cv2.setNumThreads(before)


def test_a_cutout_takes_net_unless_a_method_is_named(cli):
    picture = SAMPLES / "astronaut.jpg"
    assert "Method: net" in cli("run", picture, "--view", "cutout", "-o", "net.png")
    assert "Method: fpisa" in cli("run", picture, "--view", "cutout", "--method", "fpisa", "-o", "named.png")
    assert "Method: fpisa" in cli("run", picture, "-o", "overlay.png")
    streamsal.run(picture, "python.png", view="cutout")
    assert Path("python.png").read_bytes() == Path("net.png").read_bytes()

    alpha = cv2.imread("net.png", cv2.IMREAD_UNCHANGED)[..., 3]
    assert min(alpha[part].mean() for part in (HAIR, FACE, SUIT)) > 250
    inside = np.uint8(alpha >= 128)
    outline = cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    assert ((alpha[outline] > 0) & (alpha[outline] < 255)).mean() > 0.5
    beside_the_head = np.s_[:170, 100:330]
    far = cv2.distanceTransform(1 - inside, cv2.DIST_L2, 3) > 8
    assert alpha[beside_the_head][far[beside_the_head]].mean() < 1


def test_every_command_takes_net(cli, clip):
    cli("retarget", clip, "--aspect", "1:1", "--method", "net", "-o", "square.mp4")
    assert read_video("square.mp4")[1][0].shape == (180, 180, 3)
    assert (
        "net"
        in json.loads(cli("bench", clip, "--max-frames", "3", "--method", "net", "--json", "-", "-q"))[
            "methods"
        ]
    )
    Path("in").mkdir()
    write_video("in/a.mp4", [ASTRONAUT] * 2)
    assert "Method: net" in cli("batch", "in", "-o", "out", "--view", "cutout", "--jobs", "1")
    assert "1 up to date" in cli("batch", "in", "-o", "out", "--view", "cutout", "--method", "net")
