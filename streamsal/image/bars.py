"""Finding the black bars around a letterboxed or pillarboxed picture."""

from typing import NamedTuple

import cv2
import numpy as np

from streamsal.image.picture import Box, Encoding, Picture
from streamsal.kernels.arrays import Floats, buffer
from streamsal.kernels.bars import lit_shares

_SAMPLES = 48
"""Pixels read along each row or column."""
_BLACK, _ABOVE_THE_BAR = 14, 6
"""Levels above black that a bar may have, and by which a picture must be lighter than its bar."""
_WIDEST = 0.39
"""One bar's greatest share of the frame: a 2.39:1 picture in a 9:16 frame needs 0.382."""
_LEAST_AREA = 0.4
"""With black on all four sides, less than this share of the frame is a thing on a black ground."""
_RINGING = 3
"""Lines over which compression smears an edge."""
_CLEAR_STEP, _FAINT_STEP = 0.5, 0.15
"""The share of a line that turns from black to lit at a bar's edge, to find bars and to find them again."""


class _Lines(NamedTuple):
    """Rows or columns."""

    lit: Floats
    """The share of each that is lighter than the outermost ones, if those are black. Otherwise 1."""

    def edges(self) -> tuple[int, int]:
        """How many dark lines at either end lie outside a straight edge. Letters may light part of them."""
        if self.lit[0] == 1:
            return 0, 0
        return _edge(self.lit), _edge(self.lit[::-1])

    def bars(self, earlier: tuple[int, int]) -> tuple[int, int]:
        """Bars are centred. Those of the `earlier` shot need less proof."""
        first, last = self.edges()
        if min(first, last) and abs(first - last) <= len(self.lit) // 50 + 2:
            return first + first % 2, last + last % 2
        ends = [*zip((self.lit, self.lit[::-1]), earlier, strict=True)]
        if (
            any(earlier)
            and not self.overrun(earlier)
            and any(_steps(lit)[width] > _FAINT_STEP for lit, width in ends)
        ):
            return earlier
        return 0, 0

    def overrun(self, bars: tuple[int, int]) -> bool:
        """Whether the picture has spread over both bars. A box behind subtitles can fill one."""
        ends = zip((self.lit, self.lit[::-1]), bars, strict=True)
        return all(width and lit[:width].mean() > 0.5 for lit, width in ends)


def _steps(lit: Floats) -> Floats:
    """For each line, how much more is lit just inside it than just outside."""
    padded = np.pad(lit, _RINGING, "edge")
    return np.asarray(padded[2 * _RINGING :] - padded[: -2 * _RINGING])


def _edge(lit: Floats) -> int:
    reach = int(len(lit) * _WIDEST) + 1
    inside = cv2.erode(lit[None], np.ones((1, max(len(lit) // 12, 1)), np.uint8), anchor=(0, 0))[0, :reach]
    # A line of letters ends again, and a picture does not.
    edge = int(np.argmax(inside > _CLEAR_STEP * 0.8))
    return edge if edge and _steps(lit)[edge] > _CLEAR_STEP and lit[:edge].mean() < 0.25 else 0


def _lines(picture: Picture, start: int, steps: tuple[int, int], count: int, length: int) -> _Lines:
    """So many lines of that length from a flat offset, with `steps` between lines and along one."""
    planes, black = (picture.planes, 0) if picture.encoding is Encoding.BGR else (picture.planes[:1] * 3, 16)
    first, second, third = (plane.reshape(-1) for plane in planes)
    lit, stride = buffer(count), max(length // _SAMPLES, 1)
    lines = start, steps[0], steps[1] * stride, -(-length // stride)
    if count < 32 or not lit_shares((first, second, third), lines, (black + _BLACK, _ABOVE_THE_BAR), lit):
        lit.fill(1)
    return _Lines(lit)


def _rows_and_columns(picture: Picture, content: Box) -> tuple[_Lines, _Lines]:
    """Each is measured between the other's bars."""
    pitch = picture.planes[0].shape[1]
    return (
        _lines(picture, content.x, (pitch, 1), picture.height, content.width),
        _lines(picture, content.y * pitch, (1, pitch), picture.width, content.height),
    )


def _bars_of(content: Box, picture: Picture) -> tuple[tuple[int, int], tuple[int, int]]:
    x, y, width, height = content
    return (y, picture.height - y - height), (x, picture.width - x - width)


def content_of(picture: Picture, earlier: Box) -> Box:
    """The part of `picture` between its bars, with even corners. `earlier` is that of the last shot."""
    content, (earlier_rows, earlier_columns) = picture.whole, _bars_of(earlier, picture)
    for _ in range(2):  # Bars on one axis dim the lines of the other.
        rows, columns = _rows_and_columns(picture, content)
        (top, bottom), (left, right) = rows.bars(earlier_rows), columns.bars(earlier_columns)
        content = Box(left, top, picture.width - left - right, picture.height - top - bottom)
        if content == picture.whole:
            return content
    surrounded = all(rows.edges()) and all(columns.edges())
    area = (picture.height - sum(rows.edges())) * (picture.width - sum(columns.edges()))
    return picture.whole if surrounded and area < _LEAST_AREA * picture.width * picture.height else content


def is_overrun(picture: Picture, content: Box) -> bool:
    """Whether what were taken for bars around `content` now hold picture."""
    if content == picture.whole:
        return False
    pairs = zip(_rows_and_columns(picture, content), _bars_of(content, picture), strict=True)
    return any(lines.overrun(bars) for lines, bars in pairs)
