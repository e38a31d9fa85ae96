"""Scenes of people, made from the one sample photograph of a face."""

import json
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from scenes import SAMPLES, backdrop, noisy, write_video

import streamsal

STUDIO = (480, 270)
_MIDDLE, _SIDE = np.array([224, 122]), 100
"""Of the face in the photograph."""


@cache
def _bust():
    outline = cv2.ellipse(np.zeros((512, 512), np.uint8), (224, 112), (72, 96), 0, 0, 360, 255, -1)
    outline = cv2.ellipse(outline, (210, 470), (150, 290), 0, 0, 360, 255, -1)
    return np.dstack([cv2.imread(str(SAMPLES / "astronaut.jpg")), outline])


def with_person(image, place, side=70, speech=0.0):
    """Her face, `side` pixels large, has its middle at `place`. `speech` moves her jaw."""
    height, width = image.shape[:2]
    y, x = np.mgrid[:height, :width].astype(np.float32)
    x, y = (x - place[0] * width) * _SIDE / side, (y - place[1] * height) * _SIDE / side
    y -= 9 * np.sin(speech) * np.exp(-(x**2 + (y - 26) ** 2) / 500)
    layer = cv2.remap(_bust(), np.float32(np.dstack([x, y]) + _MIDDLE), None, cv2.INTER_LINEAR)
    return np.uint8(image + (layer[..., :3] - np.float32(image)) * layer[..., 3:] / 255)


def talk(*places, count=40, behind=None, side=70):
    """People who speak. A place may be a function of the frame's number."""
    images = []
    for index in range(count):
        image = backdrop(STUDIO) if behind is None else behind(index)
        for place in places:
            image = with_person(image, place(index) if callable(place) else place, side, 0.9 * index)
        images.append(image)
    return noisy(images)


def with_slide(image, box):
    x, y, width, height = box
    image[y : y + height, x : x + width] = 245
    for row in range(y + 30, y + height - 10, 30):
        cv2.putText(image, "Results of the whole year", (x + 15, row), 0, width / 480, (30, 30, 30), 2)
    return image


def path_of(images, aspect="9:16", **options):
    """The lines of the crop path. No `images` means the last ones."""
    source = write_video("in.mp4", images) if images else "in.mp4"
    streamsal.retarget(source, aspect=aspect, crops="crops.jsonl", overwrite=True, **options)
    return [json.loads(line) for line in Path("crops.jsonl").read_text().splitlines()]


def share_held(window, place, side=70, size=STUDIO):
    """How much of a face the window holds."""
    corner, sides = np.array([window[name] for name in "xywh"]).reshape(2, 2)
    first = np.multiply(place, size) - side / 2
    shared = np.minimum(first + side, corner + sides) - np.maximum(first, corner)
    return round(np.clip(shared / side, 0, 1).prod(), 2)
