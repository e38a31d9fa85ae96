"""Each method's scores on photographs whose true masks are known, because the subjects were pasted in.

Max F, MAE and J are pinned both ways: a change of the algorithm should be seen here, and then be meant.
"""

from functools import cache

import cv2
import numpy as np
import pytest
from scenes import SAMPLES, read_video

import streamsal
from streamsal.evaluation.measures import Scores, score

WIDTH, HEIGHT = 400, 300


def cut_out(name, centre, radii):
    image = cv2.imread(str(SAMPLES / name))
    (x, y), (across, down) = centre, radii
    return image[y - down : y + down, x - across : x + across]


@cache
def subjects():
    return cut_out("coffee.jpg", (280, 205), (200, 185)), cut_out("astronaut.jpg", (225, 115), (70, 95))


@cache
def backgrounds():
    pad = read_video(SAMPLES / "saucer.mp4")[1][0][:, 260:]
    return (
        pad,
        cv2.imread(str(SAMPLES / "astronaut.jpg"))[:260, 310:],
        cv2.imread(str(SAMPLES / "coffee.jpg"))[:, 480:],
    )


def pasted(subject, background, centre, size):
    """The picture, with the oval inside `subject` on it, and the true mask."""
    image, mask = cv2.resize(background, (WIDTH, HEIGHT)), np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.ellipse(mask, centre, (size[0] // 2 - 1, size[1] // 2 - 1), 0, 0, 360, 1, cv2.FILLED)
    layer, (left, top) = image.copy(), np.subtract(centre, np.floor_divide(size, 2))
    layer[top : top + size[1], left : left + size[0]] = cv2.resize(
        subject, size, interpolation=cv2.INTER_AREA
    )
    return np.where(mask[..., None], layer, image), mask > 0


@cache
def pictures():
    placings = [((190, 160), (170, 150)), ((260, 130), (100, 120))]
    return [
        pasted(one, behind, *placing)
        for one in subjects()
        for behind in backgrounds()
        for placing in placings
    ]


def clip(pan):
    """The face drifts over the launch pad, under a camera that pans by `pan` pixels a frame."""
    wide = cv2.resize(backgrounds()[0], (WIDTH + 80, HEIGHT))
    return [
        pasted(subjects()[1], wide[:, pan * index :][:, :WIDTH], (120 + 4 * index, 150), (90, 120))
        for index in range(20)
    ]


def scores_of(detect, cases):
    scores = Scores.mean([score(detect(image), mask) for image, mask in cases])
    return scores.max_f, scores.mae, scores.j


@pytest.mark.parametrize(
    ("method", "raw", "expected"),
    [
        ("fpisa", True, (0.859, 0.05, 0.751)),
        ("fpisa", False, (0.824, 0.041, 0.768)),
        ("pisa", True, (0.848, 0.055, 0.719)),
        ("pisa", False, (0.814, 0.045, 0.749)),
        ("sbd", True, (0.864, 0.049, 0.775)),
        ("sbd", False, (0.83, 0.041, 0.777)),
        ("net", True, (0.917, 0.047, 0.777)),
        ("net", False, (0.925, 0.025, 0.864)),
    ],
)
def test_pictures(method, raw, expected):
    scores = scores_of(lambda image: streamsal.saliency(image, method, raw), pictures())
    assert scores == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize(("pan", "expected"), [(0, (0.719, 0.095, 0.508)), (3, (0.956, 0.053, 0.806))])
def test_clips(pan, expected):
    assert scores_of(streamsal.Detector(soft=True), clip(pan)) == pytest.approx(expected, abs=0.003)
