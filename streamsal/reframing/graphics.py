"""Finding a slide or a title card: a rectangle of one colour, with marks on it."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from streamsal.analysis.shrinking import working_size
from streamsal.image.picture import Box, Picture
from streamsal.kernels.arrays import Bytes, Doubles
from streamsal.reframing.tracks import middles, sides

_GROUNDS, _TOLERANCE, _INK = 3, 12, 50
"""How many of the commonest colours are tried, the levels by which a ground may vary, and those of a mark."""
_LEAST_AREA, _LEAST_FILL, _LEAST_GROUND = 0.15, 0.93, 0.4
"""Shares: the rectangle's of the picture, and of that its outline's and the bare ground's."""
_LEAST_MARKS = 5
_LEAST_ROWS, _LEAST_LETTERS = 0.2, 20
"""Beside a face, marks that cover less of the rows, and are fewer in the upper part, are a name or a logo."""
_PERSON = np.array([-1.6, -1.4, 1.6, 100])
"""Around the middle of a face, in its sizes."""
_MARGIN = 0.04


def graphic_in(picture: Picture, content: Box, faces: Sequence[Doubles]) -> Doubles | None:
    """The edges of a slide. Of one that fills the picture, those of its marks."""
    image = picture.packed(working_size(content.width, content.height), content)
    people = np.zeros(image.shape[:2], bool)
    scale = np.array(people.shape[::-1] * 2)
    for face in faces:
        around = np.clip(np.tile(middles(face), 2) + _PERSON * np.tile(sides(face), 2), 0, 1)
        left, top, right, bottom = (around * scale).astype(int)
        people[top:bottom, left:right] = True
    found = [one for colour in _commonest_colours(image) if (one := _panel_of(colour, image, people))]
    if not found:
        return None
    panel, marks = min(found, key=lambda one: one[0].width * one[0].height)
    fills = panel.width * panel.height > _LEAST_FILL * people.size
    x, y, width, height = marks if fills else panel
    return np.clip(
        np.array([x, y, x + width, y + height]) / scale + fills * _MARGIN * np.array([-1, -1, 1, 1]), 0, 1
    )


def _commonest_colours(image: Bytes) -> list[Doubles]:
    samples = image[::4, ::4].reshape(-1, 3)
    codes = (samples >> 4).astype(int) @ (256, 16, 1)
    counts = np.bincount(codes)
    commonest = [code for code in np.argsort(-counts)[:_GROUNDS] if counts[code] > len(codes) / 25]
    return [np.median(samples[codes == code], axis=0) for code in commonest]


def _panel_of(colour: Doubles, image: Bytes, people: NDArray[np.bool_]) -> tuple[Box, Box] | None:
    """The rectangle with that ground, and the box around its marks."""
    ground, faint = (cv2.inRange(image, colour - levels, colour + levels) for levels in (_TOLERANCE, _INK))
    outline = max(
        cv2.findContours(ground, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0],
        key=cv2.contourArea,
        default=None,
    )
    if outline is None:
        return None
    panel = Box(*cv2.boundingRect(outline))
    within = cv2.drawContours(np.zeros_like(ground), [outline], 0, (1,), cv2.FILLED)[panel.slices] > 0
    free = ~people[panel.slices]
    if (
        free.sum() < _LEAST_AREA * people.size
        or within[free].mean() < _LEAST_FILL
        or (ground[panel.slices][free] > 0).mean() < _LEAST_GROUND
    ):
        return None
    marks = (within & free & (faint[panel.slices] == 0)).view(np.uint8)
    rows = marks.any(axis=1).sum() / len(image)
    upper = cv2.connectedComponents(marks[: 2 * len(marks) // 3 + 1])[0]
    is_a_caption = people.any() and rows < _LEAST_ROWS and upper < _LEAST_LETTERS
    if is_a_caption or cv2.connectedComponents(marks)[0] <= _LEAST_MARKS:
        return None
    x, y, width, height = cv2.boundingRect(marks)
    return panel, Box(panel.x + x, panel.y + y, width, height)
