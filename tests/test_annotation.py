"""Objects, their identities, and each format as its consumer reads it."""

import json
import os
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from scenes import backdrop, disc_mask, disc_place, disc_scene, moving_disc, overlap, write_video

import streamsal
from streamsal.rle import run_length_encoding

LABEL = 'a "b" <c> & d\'é'


def identities(images):
    return [
        [one.id for one in sorted(frame.objects, key=lambda one: one.box)]
        for frame in streamsal.stream(write_video("in.mp4", images))
    ]


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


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


def test_options(cli, clip):
    cli("run", clip, "--annotations", "all.jsonl")
    cli("run", clip, "--annotations", "some.jsonl", "--every", 10)
    cli("run", clip, "--annotations", "none.jsonl", "--min-area", 0.2, "--start", 0.8)
    cli("run", clip, "--annotations", "tight.jsonl", "--threshold", 0.99, "--soft")
    every = lines_of("all.jsonl")
    assert lines_of("some.jsonl") == every[::10]
    assert [(line["frame"], line["objects"]) for line in lines_of("none.jsonl")] == [
        (index, []) for index in range(20, 25)
    ]
    assert (
        sum(one["box"][2] for one in lines_of("tight.jsonl")[9]["objects"]) < every[9]["objects"][0]["box"][2]
    )


def test_pycocotools_reads_coco_and_its_frames(cli, clip):
    cli("run", clip, "--annotations", "coco.json", "--frames", "frames", "--every", 6, "--label", LABEL)
    coco, frames = COCO("coco.json"), list(streamsal.stream(clip))
    assert (coco.cats[1]["name"], len(coco.anns)) == (LABEL, 5)
    assert sorted(os.listdir("frames")) == [image["file_name"] for image in coco.imgs.values()]
    for annotation in coco.anns.values():
        [found] = frames[coco.imgs[annotation["image_id"]]["frame_id"]].objects
        assert np.array_equal(coco.annToMask(annotation), found.mask)
        assert (annotation["track_id"], annotation["area"]) == (1, found.mask.sum())


def test_a_picture_has_objects_under_its_own_name(cli):
    cv2.imwrite("a.png", disc_scene((0.5, 0.5)))
    cli("run", "a.png", "--annotations", "a.json", "--format", "coco")
    coco = COCO("a.json")
    assert (coco.imgs[1]["file_name"], len(coco.anns)) == ("a.png", 1)


@pytest.fixture
def swerving(cli):
    """A clip whose disc turns a corner and is gone for a while, and its box in each frame."""
    images = [disc_scene((0.2 + 0.012 * index, 0.3 + 0.015 * max(index - 28, 0))) for index in range(45)]
    images[14:19] = [disc_scene()] * 5
    path = write_video("a <&> b.mp4", images)
    return path, {frame.index: frame.objects[0].box for frame in streamsal.stream(path) if frame.objects}


def assert_interpolates_to(keys, boxes):
    """`keys` are (frame from 0, box, whether the box goes on to the next key)."""
    shown = {frame: box for frame, box, _ in keys}
    for (frame, box, goes_on), (end, last, _) in pairwise(keys):
        for between in range(frame, end * goes_on):
            shown[between] = np.add(box, np.subtract(last, box) * (between - frame) / (end - frame))
    assert shown.keys() == boxes.keys()
    assert max(np.abs(np.subtract(shown[frame], boxes[frame])).max() for frame in boxes) <= 4.5
    assert len(keys) < len(boxes) / 3


def test_cvat_keyframes_interpolate_to_every_box(cli, swerving):
    cli("run", swerving[0], "--annotations", "a.xml", "--label", LABEL)
    root = ElementTree.parse("a.xml")
    [track] = root.findall("track")
    assert (track.get("label"), root.findtext("meta/task/name")) == (LABEL, "a <&> b.mp4")
    keys = []
    for box, following in zip(track, [*track[1:], None], strict=True):
        left, top, right, bottom = (float(box.get(name)) for name in ("xtl", "ytl", "xbr", "ybr"))
        if box.get("outside") == "0":
            keys.append(
                (
                    int(box.get("frame")),
                    (left, top, right - left, bottom - top),
                    following is not None and following.get("outside") == "0",
                )
            )
    assert_interpolates_to(keys, swerving[1])
    assert (track[-1].get("frame"), track[-1].get("outside")) == ("44", "0")


def test_label_studio_keyframes_interpolate_to_every_box(cli, swerving):
    cli("run", swerving[0], "--annotations", "label-studio.json")
    [region] = json.loads(Path("label-studio.json").read_text())[0]["predictions"][0]["result"]
    keys = [
        (
            key["frame"] - 1,
            (key["x"] * 3.2, key["y"] * 1.8, key["width"] * 3.2, key["height"] * 1.8),
            key["enabled"],
        )
        for key in region["value"]["sequence"]
    ]
    assert_interpolates_to(keys, swerving[1])


def test_datumaro_imports_cvat_and_mot(cli, swerving, consumer):
    path, boxes = swerving
    Path("mot/gt").mkdir(parents=True)
    Path("mot/gt/labels.txt").write_text("subject\n")
    cli("run", path, "--annotations", "mot/gt/gt.txt")
    cli("run", path, "--annotations", "a.xml", "--label", LABEL)
    assert consumer("datumaro", "mot", "mot_seq") == [
        [frame + 1, 1, "subject", list(box)] for frame, box in boxes.items()
    ]
    imported = consumer("datumaro", "a.xml", "cvat")
    assert imported == [[frame, 1, LABEL, list(boxes[frame])] for frame, *_ in imported]
    assert (imported[0][0], imported[-1][0]) == (0, 44)


def test_the_label_studio_sdk_accepts_the_prediction(cli, swerving, consumer):
    cli("run", swerving[0], "--annotations", "a.json", "--format", "label-studio")
    assert consumer("label_studio", "a.json") == {"task": True, "prediction": True}
