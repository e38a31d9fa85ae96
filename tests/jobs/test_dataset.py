"""YOLO labels, and a batch's data set, read back by other projects' loaders."""

import json
import os
import shutil
import threading
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO
from scenes import disc_mask, disc_place, disc_scene, moving_disc, overlap, write_video

import streamsal
from streamsal.tracking.polygons import polygon_of

AREA = disc_mask((0.5, 0.5)).sum()
NAMES = ["a.mp4", "a.mov", "deep/a.mp4", "b c.mp4", "d.mp4"]


@pytest.fixture
def videos():
    Path("in/deep").mkdir(parents=True)
    for count, name in enumerate(NAMES, 6):
        write_video(f"in/{name}", moving_disc(count))


def made(**options):
    return {
        one.state for one in streamsal.batch("in", "out", write="dataset", **{"every": 3} | options).values()
    }


def files(pattern="*"):
    found = (path for path in Path("out").rglob(pattern) if path.is_file() and ".streamsal" not in path.parts)
    return {path: path.stat().st_mtime_ns for path in found}


def true_box(name):
    x, y, width, height = cv2.boundingRect(np.uint8(disc_mask(disc_place(int(name[-12:-4])))))
    return [x, y, x + width, y + height]


@pytest.mark.parametrize("format", ["yolo", "yolo-seg"])
def test_supervision_reads_a_yolo_data_set(videos, consumer, format):
    assert made(format=format, label='a "disc": é') == {"done"}
    parts = {}
    for part in ("train", "val"):
        classes, parts[part] = consumer(
            "supervision", "yolo", f"out/images/{part}", f"out/labels/{part}", "out/data.yaml"
        )
        assert classes == ['a "disc": é']
    assert len(parts["train"] | parts["val"]) == len(files("*.jpg")) == 2 + 3 + 3 + 3 + 4
    train, val = ({name[:-13] for name in part} for part in parts.values())
    assert (len(train), len(val), train & val) == (4, 1, set())
    for name, (boxes, areas) in (parts["train"] | parts["val"]).items():
        assert boxes == [pytest.approx(true_box(name), abs=4)]
        assert areas == (None if format == "yolo" else [pytest.approx(AREA, rel=0.15)])


def test_a_coco_data_set_is_one_file(videos, consumer):
    made(format="coco")
    coco = COCO("out/coco.json")
    assert {Path("out/images", one["file_name"]) for one in coco.imgs.values()} | {Path("out/coco.json")} == {
        *files()
    }
    assert len({(one["source"], one["split"]) for one in coco.imgs.values()}) == len(NAMES)
    for one in coco.anns.values():
        assert (
            overlap(255 * coco.annToMask(one), disc_mask(disc_place(coco.imgs[one["image_id"]]["frame_id"])))
            > 0.8
        )
    assert len(consumer("supervision", "coco", "out/images", "out/coco.json")[1]) == len(coco.anns) == 15


def test_a_rerun_adds_what_is_new_and_keeps_corrections(videos):
    made()
    corrected, lost = sorted(files("*.txt"))[0], sorted(files("*.jpg"))[1]
    corrected.write_text("0 0.5 0.5 0.1 0.1\n")
    before = files()
    assert (made(), files()) == ({"skipped"}, before)

    lost.unlink()
    write_video("in/new.mp4", moving_disc(2))
    assert made() == {"done", "skipped"}
    assert files().keys() > before.keys()
    assert "failed" in made(every=2)
    assert corrected.read_text() == "0 0.5 0.5 0.1 0.1\n"

    made(every=20, overwrite=True)
    assert len(files("*.jpg")) == len(files("*.txt")) == 6
    assert corrected.read_text() != "0 0.5 0.5 0.1 0.1\n"


def test_a_change_of_format_leaves_nothing_of_the_last(videos):
    for format, endings in (
        ("coco", {".jpg", ".json"}),
        ("yolo", {".jpg", ".txt", ".yaml"}),
        ("coco", {".jpg", ".json"}),
    ):
        made(format=format)
        assert {path.suffix for path in files()} == endings


def test_a_stopped_batch_leaves_a_whole_data_set_and_resumes_on_a_cluster(videos, scheduler):
    stop = threading.Event()
    with pytest.raises(streamsal.StoppedError):
        made(format="coco", jobs=1, stop=stop, progress=lambda news: news.files_done == 2 and stop.set())
    assert 0 < len(COCO("out/coco.json").imgs) == len(files("*.jpg")) < 15
    assert made(format="coco", scheduler=scheduler) == {"done", "skipped"}
    assert len(COCO("out/coco.json").imgs) == len(files("*.jpg")) == 15


def test_copies_of_a_video_stay_in_one_part():
    Path("in").mkdir()
    write_video("in/a.mp4", moving_disc(2))
    shutil.copy("in/a.mp4", "in/b.mp4")
    with pytest.warns(UserWarning, match="no validation part"):
        made()
    assert {path.parent.name for path in files("*.jpg")} == {"train"}


def test_a_renamed_video_stays_in_its_part(videos):
    made()
    for number, name in enumerate(NAMES):
        Path("in", name).rename(f"in/{number}.mp4")
    made()
    assert len(files("val/*.jpg")) == 2 * len({path.read_bytes() for path in files("val/*.jpg")})
    assert Counter(path.parent.name for path in files("*-00000000.jpg")) == {"train": 8, "val": 2}


@pytest.mark.parametrize("product", ["dataset", "overlay"])
def test_another_folders_video_of_the_same_name_replaces_nothing(cli, product):
    for day, count in (("first", 3), ("second", 4)):
        Path(day).mkdir()
        write_video(f"{day}/clip.mp4", moving_disc(count))
    options = ["-o", "out", "--write", product]
    cli("batch", "first", *options)
    before = files()
    assert "Rename one of the two" in cli("batch", "second", *options, status=1)
    assert files() == before
    shutil.copytree("first", "copy", copy_function=shutil.copy)
    cli("batch", "copy", *options)
    assert "1 done" in cli("batch", "second", *options, "--overwrite")


def test_a_copied_data_set_can_be_carried_on(videos):
    made()
    Path("out").rename("original")
    shutil.copytree("original", "out", copy_function=shutil.copy)
    assert (made(), made(every=20)) == ({"skipped"}, {"done"})


def test_a_corrected_data_set_takes_a_new_label_and_refuses_a_new_format(videos):
    made()
    min(files("*.txt")).write_text("")
    assert made(label="disc") == {"skipped"}
    assert "disc" in Path("out/data.yaml").read_text()
    before = files()
    with pytest.raises(streamsal.OutputError, match="has been edited"):
        made(format="yolo-seg")
    Path("in/a.mp4").unlink()
    with pytest.raises(streamsal.OutputError, match="not among the inputs"):
        made(format="coco")
    assert files() == before
    made(format="coco", overwrite=True)
    assert (len(files("*.jpg")), files("*.txt")) == (13, {})


def test_objects_under_the_lowest_score_are_left_out(videos):
    with pytest.warns(UserWarning, match="no objects"):
        made(min_score=1)
    assert {path.read_text() for path in files("*.txt")} == {""}
    made(min_score=0.3)
    assert all(path.read_text() for path in files("*.txt"))


def test_someone_elses_description_is_not_replaced(cli, videos):
    Path("out").mkdir()
    Path("out/data.yaml").write_text("mine")
    assert "--overwrite" in cli("batch", "in", "-o", "out", "--write", "dataset", status=1)
    assert [*files()] == [Path("out/data.yaml")]
    made(overwrite=True)
    Path("out/data.yaml").write_text("corrected")
    assert (made(), Path("out/data.yaml").read_text()) == ({"skipped"}, "corrected")


def test_a_batchs_coco_names_pictures_that_exist_and_are_no_inputs(videos):
    options = {"write": ["annotations", "dataset"], "format": "coco", "every": 4}
    streamsal.batch("in", "in/out", **options)
    shutil.rmtree("in/out/a.mp4.frames")
    assert streamsal.batch("in", "in/out", **options)[Path("a.mp4")].state == "done"
    for name in NAMES:
        path = Path(f"in/out/{name}.annotations.coco.json")
        named = [path.parent / one["file_name"] for one in json.loads(path.read_text())["images"]]
        assert named == sorted(Path(f"in/out/{name}.frames").iterdir())
    assert {*streamsal.batch("in", "other", write="annotations", max_frames=1)} == {*map(Path, NAMES)}


@pytest.mark.parametrize("options", ["dataset --format cvat", "annotations --format yolo"])
def test_formats_that_do_not_suit_a_product(cli, videos, options):
    assert "yolo" in cli("batch", "in", "-o", "out", "--write", *options.split(), status=2)


def test_run_writes_a_label_for_each_picture(cli, clip):
    cli("run", clip, "--annotations", "labels", "--format", "yolo", "--frames", "images", "--every", 10)
    assert sorted(os.listdir("labels")) == [
        name.replace("jpg", "txt") for name in sorted(os.listdir("images"))
    ]
    assert np.loadtxt("labels/00000020.txt") == pytest.approx(
        [0, *disc_place(20), 0.28 * 9 / 16, 0.28], abs=0.02
    )
    assert "Name a folder" in cli("run", clip, "--annotations", "a.txt", "--format", "yolo", status=2)


def test_labels_of_pictures_take_their_names(cli):
    Path("in").mkdir()
    for name in ("shot1", "shot2"):
        cv2.imwrite(f"in/{name}.png", disc_scene((0.7, 0.4)))
    cli("run", "in/shot1.png", "--annotations", "one.txt", "--format", "yolo")
    cli("run", "in", "--annotations", "labels", "--format", "yolo")
    assert Path("labels/shot1.txt").read_text() == Path("one.txt").read_text() != ""
    assert "--overwrite" in cli("run", "in", "--annotations", "labels", "--format", "yolo", status=1)


@given(
    st.lists(st.tuples(st.integers(0, 199), st.integers(0, 99), st.integers(0, 30)), min_size=1, max_size=5)
)
def test_a_polygon_covers_all_parts_of_a_mask_and_little_else(discs):
    mask = np.zeros((100, 200), np.uint8)
    for x, y, radius in discs:
        cv2.circle(mask, (x, y), radius, 1, -1)
    polygon = polygon_of(mask)
    drawn = cv2.fillPoly(np.zeros_like(mask), [polygon], 1)
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    wrong = drawn ^ cv2.drawContours(mask, outlines, -1, 1, -1)
    assert len(polygon) >= 3
    assert not cv2.erode(wrong, np.ones((4, 4), np.uint8), borderValue=0).any()
