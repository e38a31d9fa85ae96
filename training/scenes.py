"""Training scenes: photographs reframed, subjects on other backdrops, layouts, and empty places."""

from dataclasses import dataclass, replace
from itertools import pairwise
from string import ascii_letters

import cv2
import numpy as np
from numpy.typing import NDArray

from training.camera import filmed, lit
from training.drawings import drawn_subject, painted_ground
from training.photographs import Bytes, Layer, Photograph, Photographs

Matrix = NDArray[np.float64]


@dataclass(frozen=True)
class Scene(Layer):
    origin: tuple[Photograph, Matrix] | None = None
    """If the scene is a view of one photograph: that, and the transform from its pixels."""


class Composer:
    """Composes scenes of one size."""

    def __init__(
        self, photographs: Photographs, random: np.random.Generator, height: int, width: int
    ) -> None:
        self._photographs, self._random = photographs, random
        self._size = np.array([width, height])

    def scene(self, *, second_round: bool) -> Scene:
        kinds = {
            self._whole: 0.5,
            self._close: 0.14,
            self._pasted: 0.25,
            self._layout: 0.04,
            self._empty: 0.07,
        }
        if second_round:
            kinds = {kind: 0.82 * share for kind, share in kinds.items()} | {
                self._drawn: 0.08,
                self._surface: 0.1,
            }
        scene = self._random.choice(list(kinds), p=list(kinds.values()))()
        if second_round and scene.subject.mean() > 0.88 * 255 and not scene.faces.any():
            scene.subject[:] = 0  # What fills the frame is a surface, not a subject.
        if self._chance(0.1):
            self._add_caption(scene)
        return replace(scene, image=filmed(scene.image, self._random))

    def _whole(self) -> Scene:
        """Most of a photograph: of a few, the one whose shape is nearest to the scene's."""
        first = self._photographs.any(self._random)
        others = (self._photographs.any(self._random) for _ in range(0 if first.portrait else 2))
        photograph = min(
            [first, *(one for one in others if not one.portrait)],
            key=lambda one: abs(np.diff(np.log(self._size / _size_of(one)))[0]),
        )
        size = _size_of(photograph)
        scales = self._size / size
        scales = np.maximum(scales, scales.max() / 1.25) * (0.95 + 0.55 * self._random.random() ** 2)
        slack = np.abs(size - self._size / scales) / 2
        lowest = 0.2 if photograph.portrait else 1  # A camera keeps the head in view.
        return self._view(photograph, size / 2 + slack * self._random.uniform(-1, [1, lowest]), scales)

    def _close(self) -> Scene:
        """A crop around the subject, as the subject stage takes."""
        photograph = self._photographs.any(self._random)
        corner, extent = np.reshape(cv2.boundingRect(photograph.subject), (2, 2))
        window = np.minimum(np.maximum(extent * self._random.uniform(1.1, 1.8), 48), _size_of(photograph))
        scales = self._size / window
        centre = corner + extent / 2 + extent * self._random.normal(0, 0.08, 2)
        centre = np.clip(centre, window / 2, _size_of(photograph) - window / 2)
        return self._view(photograph, centre, np.maximum(scales, scales.max() / 1.4))

    def _view(self, photograph: Photograph, centre: Matrix, scales: Matrix) -> Scene:
        matrix = self._placing(centre, self._size / 2, scales)
        view = self._warped(photograph, matrix, cv2.BORDER_REFLECT)
        return Scene(view.image, view.subject, view.faces, (photograph, matrix))

    def _pasted(self) -> Scene:
        """One or two subjects, cut out and stood on a backdrop."""
        scene, people = self._empty(), self._chance(0.4)
        count = 2 if self._chance(0.2) else 1
        for place in range(count):
            photograph = (self._photographs.portrait if people else self._photographs.any)(self._random)
            left, top, width, height = cv2.boundingRect(photograph.subject)
            cut_off = photograph.subject[-2].mean() > 25
            share = self._random.uniform(0.5, 1.05) if cut_off else 0.2 + 0.7 * self._random.random() ** 1.5
            scale = share * min(self._size[1] / height, self._size[0] * 1.3 / count / width)
            x = (place + self._random.uniform(0.2, 0.8)) / count * self._size[0]
            lowest = self._size[1] - scale * height / 2
            y = (
                lowest + 0.06 * scale * height
                if cut_off
                else self._random.uniform(scale * height / 2, lowest)
            )
            centre = np.array([left + width / 2, top + height / 2])
            matrix = self._placing(centre, np.array([x, y]), np.full(2, scale))
            layer = self._warped(photograph, matrix, cv2.BORDER_CONSTANT)
            _cover(scene, Layer(lit(layer.image, self._random), layer.subject, layer.faces), layer.subject)
        return scene

    def _layout(self) -> Scene:
        """People in panels beside graphics, as in a call or a talk with slides."""
        scene = self._empty()
        if self._chance(0.7):
            scene.image[:] = self._colour()
        for _ in range(self._random.integers(4)):
            self._add_caption(scene)
        count = self._random.integers(1, 4)
        for place in range(count):
            photograph = self._photographs.portrait(self._random)
            size = _size_of(photograph)
            scale = self._random.uniform(0.25, 1) * self._size[1] / size[1]
            position = self._size * [
                (place + self._random.uniform(0.2, 0.8)) / count,
                self._random.uniform(0.25, 0.8),
            ]
            matrix = self._placing(size / 2, position, np.full(2, scale), tilt=0)
            panel = cv2.warpAffine(np.full_like(photograph.subject, 255), matrix, self._size)
            _cover(scene, self._warped(photograph, matrix, cv2.BORDER_CONSTANT), panel)
        return scene

    def _surface(self) -> Scene:
        """A detail of a photograph, with little or no outline in it, like a road or a wall."""
        while True:
            photograph = self._photographs.any(self._random)
            scales, size = np.full(2, self._random.uniform(1.2, 4)), _size_of(photograph)
            view = self._view(photograph, size * self._random.uniform(0.15, 0.85, 2), scales)
            if not view.faces.any() and abs(view.subject.mean() / 255 - 0.45) > 0.44:
                return Scene(view.image, np.zeros_like(view.subject), view.faces)

    def _drawn(self) -> Scene:
        scene = self._empty()
        if self._chance(0.75):
            scene.image[:] = painted_ground(self._random, *scene.subject.shape)
        for _ in range(self._random.choice(3, p=[0.12, 0.7, 0.18])):
            layer = drawn_subject(self._photographs, self._random, scene.image)
            _cover(scene, layer, layer.subject)
        return scene

    def _empty(self) -> Scene:
        """Up to six empty parts of photographs. Their seams stand in for corners, doors and shelves."""
        width, height = self._size
        image = np.empty((height, width, 3), np.uint8)
        for left, right in pairwise(self._cuts(width, 3)):
            for top, bottom in pairwise(self._cuts(height, 2)):
                plate = self._photographs.plate(self._random)
                scale = max((right - left) / plate.shape[1], (bottom - top) / plate.shape[0], 0.6)
                plate = cv2.resize(plate, None, fx=scale * 1.02, fy=scale * 1.02)
                image[top:bottom, left:right] = plate[: bottom - top, : right - left]
        return Scene(image, *np.zeros((2, height, width), np.uint8))

    def _cuts(self, length: int, most_parts: int) -> list[int]:
        return sorted({0, length, *self._random.integers(length, size=self._random.integers(most_parts))})

    def _add_caption(self, scene: Layer) -> None:
        """A coloured box with letters: a name strap, a logo or a chart's bar. It is never the subject."""
        extent = (self._size * self._random.uniform([0.08, 0.05], [0.6, 0.22])).astype(int)
        left, top = self._random.integers(self._size - extent)
        box = np.s_[top : top + extent[1], left : left + extent[0]]
        caption = np.full_like(scene.image[box], self._colour())
        text = "".join(self._random.choice(list(ascii_letters + " " * 8), 20))
        scale = extent[1] / self._random.uniform(40, 80)
        cv2.putText(caption, text, (2, extent[1] * 2 // 3), cv2.FONT_HERSHEY_SIMPLEX, scale, self._colour())
        scene.image[box], scene.subject[box], scene.faces[box] = caption, 0, 0

    def _placing(self, centre: Matrix, position: Matrix, scales: Matrix, tilt: float = 5) -> Matrix:
        """Takes `centre` to `position`, mirrored half of the time and tilted by about `tilt` degrees."""
        scales = scales * np.exp(self._random.normal(0, 0.04, 2)) * [self._random.choice([-1, 1]), 1]
        linear = cv2.getRotationMatrix2D((0, 0), self._random.normal(0, tilt), 1)[:, :2] * scales
        return np.c_[linear, position - linear @ centre]

    def _warped(self, layer: Layer, matrix: Matrix, border: int) -> Layer:
        planes, scale = [layer.image, layer.subject, layer.faces], np.sqrt(abs(np.linalg.det(matrix[:, :2])))
        while scale < 0.5:  # Linear interpolation alone would skip pixels.
            planes, matrix, scale = list(map(cv2.pyrDown, planes)), matrix * [2, 2, 1], scale * 2
        return Layer(*(cv2.warpAffine(plane, matrix, self._size, borderMode=border) for plane in planes))

    def _colour(self) -> list[int]:
        return (
            self._random.integers(256, size=3).tolist()
            if self._chance(0.6)
            else [self._random.choice([20, 240]).item()] * 3
        )

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability


def _size_of(layer: Layer) -> Matrix:
    return np.array(layer.subject.shape[::-1], np.float64)


def _cover(scene: Layer, layer: Layer, alpha: Bytes) -> None:
    weights = cv2.GaussianBlur(alpha, (3, 3), 0.5) * np.float32(1 / 255)
    over = layer.image, layer.subject, layer.faces
    for below, above in zip((scene.image, scene.subject, scene.faces), over, strict=True):
        below[:] = cv2.blendLinear(above, below, weights, 1 - weights)
