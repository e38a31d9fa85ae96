"""Faces, stacks, zoom, pointing and review sheets."""

import json
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from people import STUDIO, path_of, share_held, talk, with_person, with_slide
from scenes import COMMAND, backdrop, disc_scene, noisy, read_video, write_video

import streamsal

LEFT, RIGHT = (0.2, 0.4), (0.8, 0.4)


def shares(lines, place, **options):
    return {share_held(line, place, **options) for line in lines}


def with_a_strap(index):
    return cv2.rectangle(backdrop(STUDIO), (250 + index % 20, 140), (440, 230), (0, 0, 255), -1)


@pytest.mark.parametrize("method", ["fpisa", "sbd", "net"])
def test_a_face_outranks_a_graphic(method):
    lines = path_of(talk(LEFT, behind=with_a_strap), method=method)
    assert shares(lines, LEFT) == {1}
    assert len({line["x"] for line in lines}) == 1


def test_faces_can_be_turned_off_or_ignored():
    assert shares(path_of(talk(LEFT, behind=with_a_strap), no_faces=True), LEFT) == {0}
    assert shares(path_of(None, ignore="0,0,45%,100%"), LEFT) == {0}


def test_a_wide_crop_leaves_room_above_the_head():
    lines = path_of(talk((0.5, 0.3), behind=lambda _: backdrop(STUDIO[::-1])), "16:9")
    assert shares(lines, (0.5, 0.3), size=STUDIO[::-1]) == {1}
    assert max(line["y"] for line in lines) < 0.3 * 480 - 60


@pytest.mark.parametrize("apart", [0.24, 0.32])
def test_a_neighbour_is_in_or_out(apart):
    places = (0.4, 0.4), (0.4 + apart, 0.4)
    lines = path_of(talk(*places))
    assert sorted(share for place in places for share in shares(lines, place)) == [0, 1]


def test_a_poster_does_not_draw_the_window_from_a_person():
    poster = with_person(backdrop(STUDIO), RIGHT, 90)
    assert shares(path_of(talk(LEFT, behind=lambda _: poster, count=60)), LEFT) == {1}


def test_a_passer_by_does_not_either():
    def passing(index):
        return with_person(backdrop(STUDIO), (1.6 - index / 40, 0.45), 85, index)

    assert shares(path_of(talk(LEFT, behind=passing, count=90)), LEFT) == {1}


@pytest.mark.parametrize("mode", ["stack", "auto"])
def test_two_people_are_stacked_in_still_windows(mode):
    lines = path_of(talk(LEFT, RIGHT), mode=mode, output="out.mp4", crf=0)
    lower = [line["second"] for line in lines]
    assert (shares(lines, LEFT), shares(lines, RIGHT)) == ({1}, {0})
    assert (shares(lower, LEFT), shares(lower, RIGHT)) == ({0}, {1})
    assert lines[0]["x"] + lines[0]["w"] <= lower[0]["x"]
    assert len({(line["x"], line["w"], line["second"]["x"]) for line in lines}) == 1
    streamsal.retarget("in.mp4", "later.mp4", from_crops="crops.jsonl", crf=0)
    assert np.abs(np.int16(read_video("later.mp4")[1]) - read_video("out.mp4")[1]).mean() < 1


def test_auto_chooses_for_each_shot():
    def ground(seed, colour):
        return lambda _: backdrop(STUDIO, seed, colour, 25)

    def slides(_):
        return with_slide(ground(2, (60, 60, 160))(0), (190, 30, 280, 200))

    group = [(x, 0.4) for x in (0.15, 0.5, 0.85)]
    title = noisy([with_slide(backdrop(STUDIO), (0, 0, *STUDIO))] * 30)
    shots = [talk(RIGHT, count=30), talk(*group, count=30, behind=ground(3, (170, 120, 60)))]
    lines = path_of([*shots[0], *shots[1], *talk(LEFT, count=30, behind=slides), *title], mode="auto")
    one, three, presenter, card = lines[15::30]
    assert [line["shot"] for line in lines[::30]] == [1, 2, 3, 4]
    assert (one["w"], share_held(one, RIGHT)) == (152, 1)
    assert [share_held(three, place) for place in group] == [1, 1, 1]
    assert (presenter["w"], share_held(presenter["second"], LEFT)) == (pytest.approx(280, abs=12), 1)
    assert card["x"] < 15 < 380 < card["w"]


@pytest.mark.parametrize(("place", "meant"), [("80%,40%@1", RIGHT), ("20%,80%@0:00.2", LEFT)])
def test_pointing_names_the_subject_of_one_whole_shot(place, meant):
    other = talk((0.5, 0.4), count=20, behind=lambda _: backdrop(STUDIO, 3, (170, 120, 60), 25))
    lines = path_of(talk(LEFT, RIGHT) + other, follow=place)
    assert (shares(lines[:40], meant), shares(lines[40:], (0.5, 0.4))) == ({1}, {1})


def test_pointing_at_one_and_then_the_other_cuts_between_them():
    lines = path_of(talk(LEFT, RIGHT), follow=["20%,40%@0.2", "80%,40%@1"])
    assert (shares(lines[:25], LEFT), shares(lines[25:], RIGHT)) == ({1}, {1})


def test_the_window_jumps_within_a_dissolve():
    other = talk(RIGHT, count=50, behind=lambda _: backdrop(STUDIO, 3, (170, 120, 60), 25))
    shares_of_other = np.clip((np.arange(80) - 30) / 20, 0, 1)
    pairs = zip(talk(LEFT, count=80), other[:30] + other, shares_of_other, strict=True)
    lines = path_of([cv2.addWeighted(first, 1 - share, second, share, 0) for first, second, share in pairs])
    assert (shares(lines[:35], LEFT), shares(lines[45:], RIGHT)) == ({1}, {1})
    assert [line["frame"] for line in lines] == [*range(80)]
    assert len({line["x"] for line in lines}) == 2


def test_a_slide_with_two_lines_is_a_slide():
    slide = np.full((*STUDIO[::-1], 3), 250, np.uint8)
    for row, text in ((35, "Next steps for the whole of the team"), (80, "Open the office in Lisbon")):
        cv2.putText(slide, text, (15, row), 0, 0.7, (30, 30, 30), 1)
    [line, *_] = path_of(talk((0.8, 0.7), behind=lambda _: slide, side=50, count=15), mode="auto")
    assert (line["x"] < 15, share_held(line["second"], (0.8, 0.7), 50)) == (True, 1)


def test_a_thing_is_followed_back_from_its_time():
    path = [(0.15 + index / 200, 0.7) for index in range(60)]
    ground = disc_scene((0.85, 0.3), radius=0.2)
    images = [disc_scene(place, behind=ground, colour=(80, 100, 125)) for place in path]
    lines = path_of(noisy(images), follow="40%,70%@2")
    assert min(share_held(*pair, 40, (320, 180)) for pair in zip(lines, path, strict=True)) == 1


@pytest.mark.parametrize("aspect", [None, "9:16"])
def test_zoom_closes_in_on_a_small_subject_and_holds_still(aspect):
    lines = path_of(noisy([disc_scene((0.7, 0.4), radius=0.07)] * 30), aspect, zoom=2)
    assert shares(lines, (0.7, 0.4), side=26, size=(320, 180)) == {1}
    assert {line["h"] for line in lines} == {90}


@pytest.mark.parametrize("options", ["--aspect 9:16", "--zoom 1.5", "--aspect 9:16 --mode auto"])
def test_a_source_that_is_read_once(options):
    places = [LEFT, RIGHT] if "auto" in options else [LEFT]
    data = write_video("in.mkv", talk(*places, count=100, side=50)).read_bytes()
    subprocess.run(
        [*COMMAND, "retarget", "-", *options.split(), "--crops", "a.jsonl"], input=data, check=True
    )
    last = json.loads(Path("a.jsonl").read_text().splitlines()[-1])
    for window, place in zip([last, last.get("second")], places, strict=False):
        assert share_held(window, place, 50) == 1
    assert last["h"] < 200 or "zoom" not in options


def test_a_batch_zooms():
    Path("in").mkdir()
    write_video("in/a.mp4", [disc_scene((0.7, 0.4), radius=0.07)] * 5)
    assert streamsal.batch("in", "out", write="retarget", zoom=2)[Path("a.mp4")].state == "done"
    image = read_video("out/a.mp4.retarget.mp4")[1][0]
    assert ((image[..., 2] > 170) & (image[..., 1] < 80)).sum() == pytest.approx(np.pi * 25**2, rel=0.15)


def test_review_sheets_mark_close_choices(cli):
    colours = (170, 120, 60), (60, 130, 90)
    others = [
        disc_scene((0.5, 0.5), size=STUDIO, behind=backdrop(STUDIO, seed, colours[seed % 2], 25))
        for seed in range(1, 14)
    ]
    write_video("in.mp4", talk(LEFT, RIGHT) + [image for image in others for _ in range(15)])
    said = cli("retarget", "in.mp4", "--aspect", "9:16", "--review", "sheet.png")
    assert "14 shots, 1 doubtful" in said
    first, second = map(cv2.imread, ("sheet.png", "sheet-2.png"))
    assert len(first) == 6 * len(second)
    assert (first[10 :: len(second) // 2, 2, 2] > 200).tolist() == [True] + [False] * 11
    assert "--overwrite" in cli("retarget", "in.mp4", "--aspect", "1", "--review", "sheet.png", status=1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--zoom 0.5", "from 1 to 10"),
        ("--zoom 2 --mode pad", "--zoom"),
        ("--mode auto", "--aspect"),
        ("--aspect 1 --review a.mp4", "is a picture"),
        ("--aspect 1 --mode warp --review a.png", "no review"),
        ("--aspect 1 --follow 10,10@9", "past the end"),
    ],
)
def test_wrong_usage(cli, clip, options, cause):
    assert cause in cli("retarget", clip, *options.split(), status=2)
