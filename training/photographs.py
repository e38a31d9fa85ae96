"""The labelled photographs, held in memory."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

_PORTRAIT_SHARE = 0.2
_PEOPLE_WEIGHT = 2
"""How much more often a general photograph is drawn if it shows a face."""
_LEAST_FACE_SCORE = 0.7
"""In general photographs, most boxes with a lower score are fruit, balls and dogs."""
_LEAST_PLATE = 64
"""The shortest side, in pixels, of an empty part that is worth using as a backdrop."""
_PLATE_TRIES = 400


@dataclass(frozen=True)
class Layer:
    """A picture with its labels, which run from 0 to 255."""

    image: Bytes
    subject: Bytes
    faces: Bytes


@dataclass(frozen=True)
class Photograph(Layer):
    number: int
    """Its place in `Photographs.all`."""
    portrait: bool


class Photographs:
    """The sets `duts` and `portraits` in `folder`, each with images/, masks/ and faces.json."""

    def __init__(self, folder: Path) -> None:
        general = _read(folder / "duts", 0, portrait=False)
        portraits = _read(folder / "portraits", len(general), portrait=True)
        self.all = general + portraits
        weights = np.array([_PEOPLE_WEIGHT if one.faces.any() else 1 for one in general])
        self._odds = np.r_[
            weights / weights.sum() * (1 - _PORTRAIT_SHARE),
            np.full(len(portraits), _PORTRAIT_SHARE / len(portraits)),
        ].cumsum()
        self._portraits = portraits
        self._plates = [plate for one in self.all if (plate := _empty_part(one)) is not None]
        # Most empty parts are sky or blur. Large, busy ones teach more.
        self._plate_odds = np.cumsum(
            [plate.size * (cv2.meanStdDev(plate)[1].mean() + 1) for plate in self._plates]
        )

    def any(self, random: np.random.Generator) -> Photograph:
        return self.all[_drawn(self._odds, random)]

    def portrait(self, random: np.random.Generator) -> Photograph:
        return self._portraits[random.integers(len(self._portraits))]

    def plate(self, random: np.random.Generator) -> Bytes:
        """A part of a photograph that holds no subject and no face."""
        return self._plates[_drawn(self._plate_odds, random)]


def _drawn(summed_odds: NDArray[np.float64], random: np.random.Generator) -> int:
    return int(np.searchsorted(summed_odds, random.uniform(0, summed_odds[-1])))


def _read(folder: Path, first_number: int, *, portrait: bool) -> list[Photograph]:
    boxes, photographs = json.loads((folder / "faces.json").read_text("utf-8")), []
    for path in sorted((folder / "images").iterdir()):
        subject = cv2.imread(str(folder / "masks" / f"{path.stem}.png"), cv2.IMREAD_GRAYSCALE)
        faces, (height, width) = np.zeros(subject.shape, np.uint8), subject.shape
        for x, y, across, down, score in boxes[path.stem]:
            if portrait or score >= _LEAST_FACE_SCORE:
                centre = (x + across / 2) * width, (y + down / 2) * height
                cv2.ellipse(faces, (centre, (across * width, down * height), 0), 255, cv2.FILLED)
        if subject.any():
            number = first_number + len(photographs)
            photographs.append(Photograph(cv2.imread(str(path)), subject, faces, number, portrait))
    return photographs


def _empty_part(photograph: Photograph) -> Bytes | None:
    """The largest of many rectangles, from the picture's corners, that hold nothing labelled."""
    taken = cv2.integral(cv2.dilate(photograph.subject | photograph.faces, np.ones((7, 7), np.uint8)))
    random, (height, width) = np.random.default_rng(0), photograph.subject.shape
    (top, bottom), (left, right) = (
        np.sort(
            [side * random.integers(2, size=_PLATE_TRIES), random.integers(side + 1, size=_PLATE_TRIES)], 0
        )
        for side in (height, width)
    )
    empty = taken[bottom, right] - taken[top, right] - taken[bottom, left] + taken[top, left] == 0
    areas = (bottom - top) * (right - left) * empty * (np.minimum(bottom - top, right - left) >= _LEAST_PLATE)
    best = areas.argmax()
    return photograph.image[top[best] : bottom[best], left[best] : right[best]] if areas[best] else None
