"""Each annotation format as its consumer reads it."""

import json
import os
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from pycocotools.coco import COCO
from scenes import disc_scene, write_video

import streamsal

LABEL = 'a "b" <c> & d\'é'


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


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
    assert len(keys) < len(boxes) / 2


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


@pytest.mark.parametrize(("options", "last"), [((), ("24", "0")), (("--max-frames", 10), ("10", "1"))])
def test_a_cvat_track_is_closed_unless_the_video_ends_there(cli, clip, options, last):
    cli("run", clip, "--annotations", "a.xml", *options)
    box = ElementTree.parse("a.xml").findall("track/box")[-1]
    assert (box.get("frame"), box.get("outside")) == last


def test_thinning_can_be_turned_off(clip):
    for name in ("a.xml", "label-studio.json", "a.jsonl"):
        streamsal.run(clip, annotations=name, all_keyframes=True)
    boxes = [json.loads(line)["objects"][0]["box"] for line in Path("a.jsonl").read_text().splitlines()]
    assert [int(one.get("xtl")) for one in ElementTree.parse("a.xml").iter("box")] == [
        box[0] for box in boxes
    ]
    [task] = json.loads(Path("label-studio.json").read_text())
    assert [key["frame"] for key in task["predictions"][0]["result"][0]["value"]["sequence"]] == [
        *range(1, 26)
    ]
