"""`--view blur` and `--background`."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from people import STUDIO, talk
from PIL import ExifTags, Image
from scenes import backdrop, disc_mask, disc_scene, moving_disc, noisy, read_video, write_video

import streamsal


def detail(image):
    return np.abs(cv2.Laplacian(image[..., 1], cv2.CV_32F)).mean()


def chequered(size=(320, 180)):
    y, x = np.mgrid[: size[1], : size[0]] // 3
    return np.uint8(backdrop(size, contrast=0) + 12 * ((x + y) % 2)[..., None])


def blurred(images, **options):
    streamsal.run(write_video("in.mp4", images), "out.mp4", view="blur", crf=0, **options)
    return read_video("out.mp4")[1]


def test_a_person_stays_sharp_before_a_blur(cli):
    images = talk((0.5, 0.4), count=5, behind=lambda _: chequered(STUDIO))
    assert "Method: net" in cli(
        "run", write_video("in.mp4", images), "--view", "blur", "-o", "out.mp4", "--crf", 0
    )
    original, result = (read_video(name)[1][-1] for name in ("in.mp4", "out.mp4"))
    assert np.array_equal(result[80:140, 215:265], original[80:140, 215:265])
    assert detail(result[:, :100]) < detail(original[:, :100]) / 10


@pytest.mark.parametrize("opacity", [0, 1])
def test_the_subject_does_not_smear_into_the_blur(opacity):
    image = blurred([disc_scene((0.5, 0.5), radius=0.3, behind=chequered())] * 3, opacity=opacity)[-1]
    outside = image[~disc_mask((0.5, 0.5), radius=0.32)].astype(int)
    assert (outside[:, 2] - outside[:, 1]).max() < -15
    assert image[90, 160, 2] > 200


def test_with_nobody_in_view_furniture_is_blurred_too():
    room = disc_scene((0.5, 0.5), behind=chequered())
    assert streamsal.saliency(room, "net")[90, 160] == 255
    assert (
        max(np.abs(np.diff(image[90, :, 2].astype(int))).max() for image in blurred(noisy([room] * 15))) < 30
    )


def test_a_background_hides_furniture_too():
    write_video("in.mp4", noisy([disc_scene((0.5, 0.5))] * 5))
    streamsal.run("in.mp4", "out.mp4", background="black")
    assert np.max(read_video("out.mp4")[1]) < 5


@pytest.mark.parametrize("case", ["moving", "followed", "picture"])
def test_a_small_subject_is_not_furniture(case):
    if case == "picture":
        cv2.imwrite("in.png", disc_scene((0.5, 0.45)))
        image = cv2.imread(streamsal.run("in.png", "out.png", view="blur")[0])
    elif case == "followed":
        image = blurred([disc_scene((0.5, 0.45))] * 3, follow="50%,45%")[-1]
    else:
        image = blurred(moving_disc(15))[-1]
    assert np.abs(np.diff(image[81, :, 2].astype(int))).max() > 45


@pytest.mark.parametrize("colour", ["blue", "#00f", "rgb(0, 0, 255)"])
@pytest.mark.parametrize("name", ["out.mp4", "out.webm"])
def test_a_colour_behind_a_cutout(clip, colour, name):
    streamsal.run(clip, name, background=colour, max_frames=2, follow="30%,45%")
    image = read_video(name)[1][0]
    assert np.int16([image[10, 10], image[81, 96]]) == pytest.approx(
        np.array([(255, 0, 0), (30, 30, 220)]), abs=9
    )


def test_a_picture_fills_the_frame_upright(cli, clip):
    stored, exif = np.zeros((200, 200, 3), np.uint8), Image.Exif()
    stored[:, :100], exif[ExifTags.Base.Orientation] = 255, 6
    Image.fromarray(stored).save("wall.jpg", exif=exif)
    cli("run", clip, "--background", "wall.jpg", "-o", "out.png", "--max-frames", 1)
    assert cv2.imread("out.png")[[0, 0, -1, -1], [0, -1, 0, -1], 0] == pytest.approx([255, 255, 0, 0], abs=3)
    options = ["--background", "wall.jpg", "-o", "wall.jpg", "--max-frames", 1, "--overwrite"]
    assert "is the input" in cli("run", clip, *options, status=1)


def test_a_batch_notices_a_new_background():
    Path("in").mkdir()
    write_video("in/a.mp4", moving_disc(2))
    cv2.imwrite("wall.png", backdrop())
    for state, changed in (("done", 1), ("skipped", 1), ("done", 2)):
        os.utime("wall.png", (changed, changed))
        assert streamsal.batch("in", "out", background="wall.png")[Path("a.mp4")].state == state
    assert Path("out/a.mp4.overlay.mp4").exists()


def test_backgrounds_that_cannot_be(cli, clip):
    assert "neither a file nor a colour" in cli("run", clip, "--background", "beach.jpg", status=2)
    assert "--view cutout" in cli("run", clip, "--background", "red", "--view", "map", status=2)
    Path("beach.jpg").write_text("text")
    assert "beach.jpg" in cli("run", clip, "--background", "beach.jpg", status=1)
    assert {*Path().iterdir()} == {clip, Path("beach.jpg")}


@settings(max_examples=10)
@given(
    st.tuples(st.integers(1, 200), st.integers(1, 200)),
    st.sampled_from([{"view": "blur"}, {"background": "wall.png"}]),
)
def test_any_size(size, options):
    cv2.imwrite("wall.png", backdrop((31, 7)))
    write_video("in.mkv", [disc_scene((0.4, 0.4), size=size)] * 2, "ffv1", options={"level": "1"})
    streamsal.run("in.mkv", "out.mkv", codec="ffv1", overwrite=True, **options)
    assert read_video("out.mkv")[1][1].shape[:2] == size[::-1]
