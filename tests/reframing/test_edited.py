"""Crop paths that someone has edited."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from people import path_of
from scenes import COMMAND, backdrop, disc_scene, read_video, write_video

import streamsal


def three_shots(size=(320, 180), each=20):
    shots = (0.2, (105, 120, 95)), (0.8, (170, 120, 60)), (0.5, (60, 150, 150))
    return [
        disc_scene((x, 0.5), size=size, behind=backdrop(size, seed, colour, 20))
        for seed, (x, colour) in enumerate(shots)
        for _ in range(each)
    ]


def save(*keys):
    Path("edited.jsonl").write_text("\n".join(map(json.dumps, keys)))


def edited(*keys, **options):
    save(*keys)
    return path_of(None, from_crops="edited.jsonl", **options)


def lefts(lines):
    return [line["x"] for line in lines]


@pytest.fixture
def automatic():
    return path_of(three_shots())


@pytest.mark.parametrize("when", [{"frame": 25}, {"time": 1.01}, {"time": "0:01"}, {"shot": 2}])
def test_one_line_mends_one_shot(automatic, when):
    mended = [line | {"x": 10} if line["shot"] == 2 else line for line in automatic]
    assert edited(when | {"x": 10}) == mended


def test_nothing_is_interpolated_across_a_cut(automatic):
    keys = {"frame": 5, "x": 0}, {"frame": 15, "x": 20}, {"frame": 50, "x": 200}
    first = [0] * 5 + [*range(0, 20, 2)] + [20] * 5
    assert lefts(edited(*keys)) == pytest.approx([*first, *lefts(automatic[20:40]), *[200] * 20])


def test_a_line_gives_only_what_changes(automatic):
    lines = edited({"frame": 0, "x": 40, "y": 20, "h": 90}, {"frame": 10, "y": 60})
    assert [[line[name] for name in "xywh"] for line in lines[0:15:5]] == [
        [40, y, 51, 90] for y in (20, 40, 60)
    ]


def test_a_width_beyond_the_results_shape_is_padded(automatic):
    assert [edited({"shot": 2, "x": 0, "w": 320})[30][name] for name in "xywh"] == [0, 0, 320, 180]


@pytest.mark.parametrize("count", [10, 60])
def test_lines_that_overrule_pointing_are_said_to(automatic, count):
    with pytest.warns(UserWarning, match="overrule --follow"):
        edited(*automatic[:count], follow="20%,50%")


def test_a_part_is_framed_as_it_is_in_the_whole(automatic):
    keys = {"frame": 20, "x": 0}, {"frame": 38, "x": 90}
    assert edited(*keys, start=1, max_frames=5) == edited(*keys)[25:30]


def test_a_shots_number_is_refused_where_it_could_mean_two_shots(automatic):
    assert lefts(edited({"shot": 2, "x": 10}, duration=1))[-1] == 10
    with pytest.raises(streamsal.SourceError, match="with --start"):
        edited({"shot": 2, "x": 10}, start=1)


@pytest.mark.parametrize("rate", [25, 50])
def test_a_path_from_a_proxy_is_scaled_to_the_master(automatic, rate):
    write_video("in.mp4", three_shots((640, 360), 20 * rate // 25), rate=rate)
    lines = edited(*automatic, aspect=None, output="out.mp4")
    assert lefts(lines) == pytest.approx(2 * np.repeat(lefts(automatic), rate // 25))
    assert read_video("out.mp4")[1][0].shape == (360, 204, 3)


def test_a_path_for_another_shape_is_refused(automatic):
    write_video("in.mp4", three_shots((240, 180)))
    with pytest.raises(streamsal.SourceError, match="made for 320x180"):
        edited(*automatic)


def test_a_whole_path_of_release_0_1_renders_as_it_says(automatic):
    old = [
        {"frame": at, "time": at / 25, "x": 3.0 * at, "y": 0.0, "w": 102.0, "h": 180.0} for at in range(60)
    ]
    lines = edited(*old, aspect=None, output="out.mp4")
    assert [{name: line[name] for name in old[0]} for line in lines] == old
    assert read_video("out.mp4")[1][0].shape == (180, 102, 3)


def test_a_line_makes_a_stack(automatic):
    upper, lower = ({"x": x, "y": 40, "w": 102, "h": 90} for x in (10, 200))
    lines = edited({"shot": 3, **upper, "second": lower})
    assert [line.get("second") for line in lines] == [None] * 40 + [lower] * 20


@pytest.mark.parametrize("when", [{"frame": 900}, {"time": 30}, {"shot": 4}, {"shot": 0}])
def test_a_line_beyond_the_video_is_named(automatic, when):
    with pytest.warns(UserWarning, match="line 1: the video has no such"):
        assert edited(when | {"x": 10}) == automatic


def test_a_source_that_is_read_once_needs_whole_lines():
    save({"time": 0, "x": 10})
    command = [*COMMAND, "retarget", "-", "--aspect", "1", "--from-crops", "edited.jsonl", "-o", "out.mp4"]
    data = write_video("in.mkv", three_shots(each=2)).read_bytes()
    assert b"read only once" in subprocess.run(command, input=data, capture_output=True).stderr
