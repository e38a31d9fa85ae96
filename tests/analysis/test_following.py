"""`--follow` and `--ignore`, on scenes whose things are known."""

import json
import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest
from scenes import RED, SIZE, backdrop, disc_mask, disc_scene, moving_disc, noisy, overlap, write_video

import streamsal

BLUE, DULL = (200, 90, 30), (80, 100, 125)


def film(*things, count=40, wall=None):
    """Discs, each a colour and a place for each frame, with the first in front. Also their visible masks."""
    images, masks = [], []
    for index in range(count):
        image, taken, own = backdrop(), np.zeros(SIZE[::-1], bool), []
        if wall:
            taken[:, slice(*wall)] = True
            image[taken] = backdrop(seed=5, colour=(150, 150, 150))[taken]
        for colour, place in things:
            own.append(disc_mask(place(index)) & ~taken)
            image[own[-1]], taken = colour, taken | own[-1]
        images.append(image)
        masks.append(own)
    return noisy(images), masks


def objects_in(images, **options):
    """For each frame, the masks by identity."""
    frames = streamsal.stream(write_video("in.mp4", images), **options)
    return [{one.id: one.mask for one in frame.objects} for frame in frames]


@pytest.mark.parametrize("place", ["25%,70%", "52,98,56,56", (80, 126), ["16%,54%,18%,32%@0"]])
@pytest.mark.parametrize("method", ["fpisa", "net"])
def test_a_dull_thing_is_followed_beside_a_striking_one(place, method):
    images, masks = film(
        (RED, lambda at: (0.7 - at / 200, 0.3)), (DULL, lambda at: (0.25 + at / 200, 0.7)), count=20
    )
    frames = [*streamsal.stream(write_video("in.mp4", images), method, follow=place)]
    assert min(overlap(frame.saliency, own[1]) for frame, own in zip(frames, masks, strict=True)) > 0.8
    assert {one.id for frame in frames for one in frame.objects} == {1}


def test_two_things_keep_their_identities_while_they_cross():
    images, masks = film((RED, lambda at: (0.2 + at / 65, 0.42)), (BLUE, lambda at: (0.8 - at / 65, 0.58)))
    for found, own in zip(objects_in(images, follow=["20%,42%", "80%,58%"]), masks, strict=True):
        assert min(overlap(255 * found[number], own[number - 1]) for number in (1, 2)) > 0.7
        assert not (found[1] & found[2]).any()


def test_two_things_that_touch_from_the_start():
    images, masks = film((RED, lambda _: (0.43, 0.5)), (BLUE, lambda _: (0.56, 0.5)), count=10)
    found = objects_in(images, follow=["43%,50%", "56%,50%"])[-1]
    assert min(overlap(255 * found[number], masks[-1][number - 1]) for number in (1, 2)) > 0.75


@pytest.mark.parametrize("bystander", [BLUE, RED])
def test_a_hidden_thing_is_absent_and_is_picked_up_again(bystander):
    things = (RED, lambda at: (0.15 + at / 100, 0.3)), (bystander, lambda _: (0.22, 0.8))
    images, masks = film(*things, count=75, wall=(110, 230))
    found = objects_in(images, follow="15%,30%")
    hidden = [index for index, own in enumerate(masks) if not own[0].any()]
    assert len(hidden) > 15
    assert [index for index in hidden if found[index]] == []
    assert overlap(255 * found[-1][1], masks[-1][0]) > 0.8


def test_a_thing_that_leaves_is_not_found_in_a_bystander_with_some_of_its_colour():
    things = (RED, lambda at: (0.75 + at / 50, 0.3)), (BLUE, lambda at: (0.3 + at / 300, 0.6))
    images, _ = film(*things, count=60)
    for at, image in enumerate(images[25:], 25):
        cv2.circle(image, (round(320 * things[1][1](at)[0]), 108), 14, RED, -1)
    assert not any(objects_in(images, follow="75%,30%")[22:])


@pytest.mark.parametrize(("away", "returns"), [(45, True), (90, False)])
def test_a_thing_that_leaves_is_awaited_for_two_seconds(away, returns, recwarn):
    path = np.interp(np.arange(away + 40), [0, 15, 15 + away, 30 + away], [0.7, 1.1, 1.1, 0.7])
    images, masks = film((RED, lambda at: (path[at], 0.4)), (BLUE, lambda _: (0.3, 0.6)), count=len(path))
    found = objects_in(images, follow="70%,40%")
    assert not any(found[16 : 15 + away])
    assert overlap(255 * found[-1][1], masks[-1][0]) > 0.8 if returns else not found[-1]
    assert any("did not come back" in str(one.message) for one in recwarn) != returns


@pytest.mark.filterwarnings("ignore:Followed thing")
@pytest.mark.parametrize(("place", "identity"), [("70%,40%@4.9", 1), ("30%,60%@4.9", 2)])
def test_pointing_at_a_lost_thing_gives_it_its_identity_again(place, identity):
    path = np.interp(np.arange(130), [0, 15, 105, 120], [0.7, 1.1, 1.1, 0.7])
    images, _ = film((RED, lambda at: (path[at], 0.4)), (BLUE, lambda _: (0.3, 0.6)), count=len(path))
    assert [*objects_in(images, follow=["70%,40%", place])[-1]] == [identity]


def test_a_still_thing_keeps_its_thin_parts():
    image = backdrop()
    cv2.ellipse(image, (160, 50), (36, 14), 0, 0, 360, (230, 230, 230), -1)
    for start, end in (((160, 50), (160, 130)), ((160, 130), (140, 145)), ((160, 130), (180, 145))):
        cv2.line(image, start, end, (60, 70, 90), 4)
    detector = streamsal.Detector(follow="120,32,80,118")
    first, *_, last = map(detector, noisy([image] * 50))
    assert first[100:150].max() > 128
    assert overlap(last, first >= 128) > 0.9


def test_following_lasts_from_its_time_to_the_end_of_the_shot():
    first, _ = film((RED, lambda _: (0.7, 0.4)), (DULL, lambda _: (0.25, 0.7)), count=20)
    second = [disc_scene((0.5, 0.5), behind=backdrop(seed=3, colour=(170, 120, 60)))] * 10
    found = objects_in(first + second, follow="25%,70%@0.42")
    assert [index for index, masks in enumerate(found) if 1 in masks] == [*range(10, 20)]
    assert any(mask[72, 224] for mask in found[9].values())
    assert any(mask[90, 160] for mask in found[20].values())


def test_pointing_at_a_followed_thing_again_adds_no_other(clip):
    frames = streamsal.stream(clip, follow=["30%,45%", "42%,45%@0.4"])
    assert {one.id for frame in frames for one in frame.objects} == {1}


def test_maps_are_the_same_at_any_thread_count_and_in_a_detector():
    path = write_video("in.mkv", moving_disc(14), "ffv1", "bgr0")
    one, many = ([*streamsal.stream(path, follow="35%,45%@0.16", threads=count)] for count in (1, 4))
    detector = streamsal.Detector(follow="35%,45%@0.16")
    for first, second in zip(one, many, strict=True):
        assert np.array_equal(first.saliency, second.saliency)
        assert np.array_equal(first.saliency, detector(first.image))
    assert pickle.loads(pickle.dumps(one[-1])).objects[0].box == detector.objects[0].box


@pytest.mark.parametrize("raw", [False, True])
def test_a_detector_can_be_steered_while_it_runs(raw):
    images, masks = film((RED, lambda _: (0.7, 0.4)), (DULL, lambda _: (0.25, 0.7)), count=9)
    detector = streamsal.Detector(raw=raw)
    detector(images[0])
    detector.follow((80, 126))
    for image in images[1:8]:
        assert overlap(detector(image), masks[0][1]) > 0.8
    detector.let_go()
    assert detector(images[8])[72, 224] > 128


@pytest.mark.parametrize("frames_before", [0, 1])
def test_a_place_that_is_refused_or_let_go_leaves_no_trace(frames_before):
    image, detector = disc_scene((0.7, 0.4)), streamsal.Detector()
    for _ in range(frames_before):
        detector(image)
    with pytest.raises(streamsal.UsageError, match="outside the frame"):
        detector.follow((900, 10))
        assert not frames_before
        detector(image)
    detector.follow((20, 150))
    detector.let_go()
    assert detector(image)[72, 224] > 128


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--follow 321,10", "outside the frame, which is 320x180"),
        ("--follow 50%,101%", "outside the frame"),
        ("--follow 10,10@1.5", "past the end of what is read, at 1.00 s"),
        ("--follow 10,10@0.5 --duration 0.3", "past the end"),
        ("--follow 10,10@0.5 --max-frames 5", "past the end"),
        ("--follow 10,10@0.1 --start 0.5", "before the start"),
        ("--follow 10,10,5", "not a place"),
        ("--follow 0.69,0.72", "use %"),
        ("--ignore 0,0.9,1,0.1", "use %"),
        ("--follow nan,10", "not a place"),
        ("--follow 10,10,0,5", "not a place"),
        ("--follow 10,10@soon", "not a time"),
        ("--follow 10,10 --ignore 0,0,20,20", "--ignore"),
        ("--ignore 10,10", "X,Y,W,H"),
        ("--ignore 400,0,10,10", "outside the frame"),
    ],
)
def test_places_that_cannot_be_are_refused_before_any_work(cli, clip, options, cause):
    assert cause in cli("run", clip, "-o", "out.mp4", *options.split(), status=2)
    assert [*Path().iterdir()] == [clip]


def test_a_point_with_nothing_at_it_is_said_so(cli):
    write_video("in.mp4", [disc_scene((0.25, 0.5), behind=backdrop(contrast=0))] * 3)
    said = cli("run", "in.mp4", "--follow", "85%,20%", "--annotations", "a.jsonl", "--quiet")
    assert "Nothing was found to follow at 85%,20%" in said
    assert [json.loads(line)["objects"] for line in Path("a.jsonl").read_text().splitlines()] == [[]] * 3


@pytest.mark.parametrize("place", ["0,0", "100%,100%", "0,0,100%,100%", "-50,-50,51,51", "160,90,0.1,0.1"])
@pytest.mark.parametrize("size", [(320, 180), (2, 2), (400, 3)])
@pytest.mark.filterwarnings("ignore:Nothing was found")
def test_extreme_places_and_frames(place, size):
    detector = streamsal.Detector(follow=place.replace("160,90", "50%,50%"))
    for image in noisy([disc_scene((0.5, 0.5), size=size)] * 3):
        assert detector(image).shape == size[::-1]


def with_a_logo(images):
    return [
        cv2.rectangle(image.copy(), (250, 15), (300, 55), (0, 255, 255 * (at % 2)), -1)
        for at, image in enumerate(images)
    ]


@pytest.mark.parametrize(("method", "raw"), [("fpisa", False), ("fpisa", True), ("net", False)])
def test_an_ignored_logo_sways_nothing(method, raw):
    images, masks = film((DULL, lambda _: (0.35, 0.6)), count=8)
    plain, ignoring = streamsal.Detector(method, raw), streamsal.Detector(method, raw, ignore="245,10,60,50")
    for clean, marked in zip(images, with_a_logo(images), strict=True):
        expected, saliency = plain(clean), ignoring(marked)
    assert not saliency[10:60, 245:305].any()
    assert overlap(saliency, masks[0][0]) > overlap(expected, masks[0][0]) - 0.1 > 0.3


def test_ignoring_reaches_objects_crops_and_batches():
    Path("in").mkdir()
    write_video("in/a.mp4", with_a_logo(film((DULL, lambda _: (0.25, 0.6)), count=12)[0]))
    streamsal.retarget("in/a.mp4", aspect="9:16", crops="crops.jsonl", ignore=(245, 10, 60, 50))
    window = json.loads(Path("crops.jsonl").read_text().splitlines()[-1])
    assert window["x"] + window["w"] / 2 == pytest.approx(80, abs=15)
    for ignore, state in ((None, "done"), ("75%,0,25%,40%", "done"), ("75%,0,25%,40%", "skipped")):
        assert streamsal.batch("in", "out", write="annotations", ignore=ignore)[Path("a.mp4")].state == state
    lines = Path("out/a.mp4.annotations.jsonl").read_text().splitlines()
    assert max(one["box"][0] for line in lines for one in json.loads(line)["objects"]) < 100


def test_ignoring_part_of_the_subject_or_all_of_the_frame():
    image = disc_scene((0.5, 0.5))
    half = streamsal.Detector(ignore="50%,0,50%,100%")(image)
    assert (half[90, 150], half[:, 160:].max()) == (255, 0)
    assert not streamsal.Detector(ignore="0,0,100%,100%")(image).any()
