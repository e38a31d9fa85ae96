"""Subjects in one flat colour, as in cartoons. Without them, all flat shapes pass for captions."""

import cv2
import numpy as np

from training.photographs import Bytes, Layer, Photographs

_LEAST_CONTRAST = 60
"""Levels by which the subject differs from its ground, in some channel."""


def painted_ground(random: np.random.Generator, height: int, width: int) -> Bytes:
    """One colour, or soft clouds of several."""
    cells = random.integers(2, 16)
    clouds = random.normal(0, random.choice([0, 10, 35]), (cells, cells * width // height + 1, 3))
    image = (
        random.uniform(30, 225)
        + random.normal(0, 25, 3)
        + cv2.resize(clouds, (width, height), interpolation=cv2.INTER_CUBIC)
    )
    return np.clip(image, 0, 255).astype(np.uint8)


def drawn_subject(photographs: Photographs, random: np.random.Generator, ground: Bytes) -> Layer:
    """An oval, a block or a photographed subject's silhouette, somewhere within the ground."""
    size = np.array(ground.shape[1::-1])
    extent = (size.min() * 0.1 * 6 ** random.random() * random.uniform(0.85, 1.2, 2)).astype(int)
    shape = [
        cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (128, 128)) * 255,
        np.full((128, 128), 255, np.uint8),
        photographs.any(random).subject,
    ][random.choice(3, p=[0.45, 0.2, 0.35])]
    left, top = random.integers(size - extent)
    box, subject = np.s_[top : top + extent[1], left : left + extent[0]], np.zeros(ground.shape[:2], np.uint8)
    subject[box] = cv2.resize(shape, extent, interpolation=cv2.INTER_AREA)
    behind = colour = ground[box].mean((0, 1))
    while np.abs(colour - behind).max() < _LEAST_CONTRAST:
        colour = random.integers(256, size=3)
    return Layer(np.full_like(ground, colour), subject, np.zeros_like(subject))
