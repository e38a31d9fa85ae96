"""Reframing: where the window goes, and what is drawn."""

import json
import subprocess
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import COMMAND, backdrop, disc_scene, moving_disc, read_video, write_video

import streamsal
from streamsal.reframing.path import calm_path, knot_of


def windows(path="crops.jsonl"):
    return np.array(
        [[line[name] for name in "xywh"] for line in map(json.loads, Path(path).read_text().splitlines())]
    )


def planned(images, aspect="9:16", mode="crop"):
    streamsal.retarget(
        write_video("in.mp4", images),
        "out.mp4",
        aspect,
        mode,
        crops="crops.jsonl" if mode != "warp" else None,
    )
    return read_video("out.mp4")[1]


def red_box(image):
    return cv2.boundingRect(np.uint8((image[..., 2] > 170) & (image[..., 1] < 80)))


def crossing(count=75):
    return [0.2 + 0.6 * np.clip((index - 20) / 35, 0, 1) for index in range(count)]


def test_a_swaying_subject_gets_a_window_that_holds_still():
    images = planned([disc_scene((0.7 + 0.03 * np.sin(index / 4), 0.5)) for index in range(40)])
    assert images[0].shape == (180, 102, 3)
    assert np.ptp(windows(), axis=0).max() == 0
    assert min(red_box(image)[2] for image in images) >= 48


def test_a_travelling_subject_is_followed_with_ease():
    images = planned([disc_scene((x, 0.5)) for x in crossing()])
    speeds = np.diff(windows()[:, 0]) / 320
    assert min(red_box(image)[2] for image in images) >= 46
    assert speeds.min() > -1e-4
    assert np.abs(np.diff(speeds)).max() < 0.004
    assert speeds[[0, -1]] == pytest.approx(0, abs=5e-4)


def test_it_jumps_only_at_a_cut():
    other = disc_scene((0.8, 0.5), behind=backdrop(seed=3, colour=(170, 120, 60), contrast=20))
    planned([disc_scene((0.2, 0.5))] * 15 + [other] * 15)
    assert np.flatnonzero(np.diff(windows()[:, 0])).tolist() == [14]


@pytest.mark.parametrize("apart", [0.15, 0.3])
def test_of_two_subjects_it_stays_with_one(apart):
    def scene(index):
        swell = 0.015 * np.sin(index / 8)
        return disc_scene(
            (0.5 - apart, 0.5),
            radius=0.16 + swell,
            behind=disc_scene((0.5 + apart, 0.5), radius=0.16 - swell),
        )

    images = planned([scene(index) for index in range(75)])
    assert np.ptp(windows()[:, 0]) == 0
    assert all(50 <= red_box(image)[2] <= 66 for image in images)


def test_with_no_subject_it_stays_in_the_middle():
    planned([np.full((180, 320, 3), 90, np.uint8)] * 5)
    assert windows()[:, 0] == pytest.approx(109, abs=1)


def test_a_wide_crop_keeps_the_head():
    person = cv2.ellipse(
        disc_scene((0.5, 0.25), size=(180, 320)), (90, 220), (55, 120), 0, 0, 360, (30, 30, 220), -1
    )
    assert 2 < red_box(planned([person] * 5, "16:9")[0])[1] < 30


def test_black_bars_are_left_out():
    [image, *_] = planned([np.pad(image, ((40, 40), (0, 0), (0, 0))) for image in moving_disc(5)], "1:1")
    assert image.shape == (180, 180, 3)
    assert image[[0, -1]].min() > 40


def test_pad_keeps_both_subjects_whole():
    [image, *_] = planned([disc_scene((0.3, 0.5), (0.7, 0.5))] * 5, mode="pad")
    x, _, width, height = red_box(image[60:120])
    assert image.shape == (180, 102, 3)
    assert 0 < x < x + width < 102
    assert width / height == pytest.approx(178 / 50, rel=0.08)
    assert windows()[0, 2] < 260
    assert image[:10].mean() > 40


@pytest.mark.parametrize(
    ("aspect", "radius", "scale"), [("4:3", 0.2, 1), ("7:3", 0.15, 1), ("9:16", 0.35, 0.52)]
)
def test_warp_keeps_the_whole_picture_and_the_subjects_shape(aspect, radius, scale):
    marked = backdrop()
    marked[:, :8] = marked[:, -8:] = 150
    [*_, image] = planned([disc_scene((0.4, 0.5), radius=radius, behind=marked)] * 8, aspect, "warp")
    width = red_box(image)[2]
    spread = np.argwhere((image[..., 2] > 170) & (image[..., 1] < 80)).std(axis=0)
    assert spread[1] / spread[0] == pytest.approx(1, abs=0.05)
    assert width == pytest.approx(360 * radius * scale, rel=0.15)
    assert image[len(image) // 2, [0, -1]].astype(int) == pytest.approx(150, abs=12)


def test_a_picture_at_a_chosen_size(cli):
    cv2.imwrite("a.png", disc_scene((0.8, 0.5)))
    cli("retarget", "a.png", "--size", "65x65")
    assert cv2.imread("a.retarget.png").shape == (65, 65, 3)
    assert red_box(cv2.imread("a.retarget.png"))[2:] == pytest.approx((18, 18), abs=2)


def test_sound_timestamps_and_the_split_view(cli):
    times = [0, 0.04, 0.2, 0.24, 0.5]
    cli(
        "retarget",
        write_video("in.mkv", moving_disc(5), times=times, sounds=["aac"]),
        "--aspect",
        1,
        "--view",
        "split",
        "-o",
        "out.mp4",
    )
    written, images = read_video("out.mp4")
    assert (written, images[0].shape) == (pytest.approx(times), (180, 500, 3))
    with av.open("out.mp4") as container:
        assert len(container.streams.audio) == 1


def test_crops_alone_render_the_same_later(cli, clip):
    cli("retarget", clip, "--aspect", "9:16", "--crops", "crops.jsonl")
    assert not list(Path().glob("*.retarget.*"))
    cli("retarget", clip, "--from-crops", "crops.jsonl", "-o", "later.mp4", "--crf", 0)
    cli("retarget", clip, "--aspect", "9:16", "-o", "now.mp4", "--crf", 0)
    assert np.abs(np.int16(read_video("later.mp4")[1]) - read_video("now.mp4")[1]).mean() < 0.5


def test_an_edited_path_pans_by_fractions_of_a_pixel_and_is_kept_inside(cli):
    keys = [
        {"frame": frame, "x": x, "y": 0, "w": 180, "h": 180} for frame, x in [(10, 73), (0, 70), (11, 900)]
    ]
    Path("edited.jsonl").write_text("\r\n\r\n".join(map(json.dumps, keys)), encoding="utf-8-sig")
    write_video("in.mkv", [disc_scene((0.5, 0.5))] * 12, "ffv1")
    cli(
        "retarget",
        "in.mkv",
        "--from-crops",
        "edited.jsonl",
        "-o",
        "out.mkv",
        "--codec",
        "ffv1",
        "--crops",
        "crops.jsonl",
    )
    redness = [
        np.clip(image[..., 2].astype(int) - image[..., 1], 0, None).sum(axis=0)
        for image in read_video("out.mkv")[1][:11]
    ]
    assert np.diff([np.average(np.arange(180), weights=row) for row in redness]) == pytest.approx(
        -0.3, abs=0.08
    )
    assert windows()[11, 0] == 140


@pytest.mark.parametrize(
    "line",
    [
        "nonsense",
        '{"frame": 1}',
        '{"frame": 1, "x": NaN, "y": 0, "w": 9, "h": 9}',
        '{"frame": 0, "x": 1, "y": 0, "w": 9, "h": 9}',
    ],
)
def test_a_bad_line_is_named(cli, clip, line):
    Path("edited.jsonl").write_text('{"frame": 0, "x": 0, "y": 0, "w": 9, "h": 9}\n' + line)
    assert "line 2" in cli("retarget", clip, "--from-crops", "edited.jsonl", status=1)


@pytest.mark.parametrize("mode", ["crop", "pad", "warp"])
def test_the_causal_camera_catches_up(mode):
    data = write_video("in.mkv", [disc_scene((x, 0.5)) for x in crossing(100)]).read_bytes()
    subprocess.run(
        [*COMMAND, "retarget", "-", "--aspect", "1:1", "--mode", mode, "-o", "out.mp4"],
        input=data,
        check=True,
    )
    for image in read_video("out.mp4")[1][::99]:
        _, _, width, height = red_box(image)
        assert 20 < width == pytest.approx(height, rel=0.1)


@pytest.mark.parametrize(
    ("mode", "zoom"), [("crop", 1), ("crop", 3), ("pad", 1), ("warp", 1), ("stack", 1), ("auto", 2)]
)
@settings(max_examples=8)
@given(
    st.tuples(st.integers(1, 70), st.integers(1, 70)), st.sampled_from(["1:9", "9:16", "1", "2.39", "9:1"])
)
def test_any_size_and_ratio(mode, zoom, size, aspect):
    write_video("in.mkv", [disc_scene((0.2, 0.4), (0.8, 0.6), size=size)] * 3, "ffv1", options={"level": "1"})
    streamsal.retarget("in.mkv", "out.mp4", aspect, mode, zoom=zoom, overwrite=True)
    assert len(read_video("out.mp4")[0]) == 3


@settings(max_examples=6)
@given(st.integers(0, 1000), st.sampled_from([12, 24, 60]))
def test_a_long_path_is_calm_whatever_the_corridor(seed, rate):
    times = np.arange(40 * rate) / rate
    middles = np.random.default_rng(seed).random(40).repeat(7)[: knot_of(times)[-1] + 1] * 0.7
    path = calm_path(times, middles - 0.02, middles + 0.02, 0.7)
    assert 0 <= path.min() < path.max() <= 0.7
    assert np.abs(np.diff(path, 2)).max() < 0.005


def test_black_frames_before_a_shot_take_its_window():
    write_video("in.mp4", [np.zeros((180, 320, 3), np.uint8)] * 4 + [disc_scene((0.8, 0.5))] * 40)
    streamsal.retarget("in.mp4", aspect="9:16", crops="crops.jsonl")
    lefts = [json.loads(line)["x"] for line in Path("crops.jsonl").read_text().splitlines()]
    assert lefts == [pytest.approx(0.8 * 320 - 51, abs=12)] * 44
