"""Finding the black bars around a letterboxed or pillarboxed picture."""

import numpy as np

from streamsal.image.picture import Box, Encoding, Picture
from streamsal.kernels.arrays import Bytes

_SAMPLES = 48
"""Pixels read along each row or column."""
_BLACK = 14
"""Levels above black that a bar may reach, through noise and ringing."""
_WIDEST = 0.36
"""One bar's greatest share of the frame: a 9:16 picture in a 16:9 frame needs 0.342."""


class Bars:
    """Follows the bars through a video, so that a dark scene or a subtitle does not move them."""

    def __init__(self) -> None:
        self._size = (0, 0)
        self._rows = self._columns = (0, 0)

    def content(self, picture: Picture) -> Box:
        """The part of `picture` between its bars, with even corners."""
        if self._size != (picture.width, picture.height):
            self._size, self._rows, self._columns = (picture.width, picture.height), (0, 0), (0, 0)
        planes, black = picture.views(), _BLACK
        if picture.encoding is not Encoding.BGR:
            planes, black = planes[:1], black + 16
        top, bottom = self._rows = _margins(planes, black, self._rows)
        columns = [plane[top : picture.height - bottom].T for plane in planes]
        left, right = self._columns = _margins(columns, black, self._columns)
        return Box(left, top, picture.width - left - right, picture.height - top - bottom)


def _margins(planes: list[Bytes], black: int, known: tuple[int, int]) -> tuple[int, int]:
    """How many lines at either end of the planes' first axis are bars."""
    count, length = planes[0].shape
    sampled = [plane[:, :: max(length // _SAMPLES, 1)] for plane in planes]
    if count < 32 or any(lines[:: count - 1].max() > 3 * black for lines in sampled):
        return 0, 0
    lit = np.logical_or.reduce([lines > black for lines in sampled]).mean(axis=1)
    first, last = int(np.argmax(lit > 0)), int(np.argmax(lit[::-1] > 0))
    # Bars are centred and end in a straight edge, which a subject on a black ground does not.
    centred = abs(first - last) <= count // 50 + 2 and 0 < max(first, last) <= count * _WIDEST
    found = centred and min(lit[first : first + 4].max(), lit[count - last - 4 : count - last].max()) > 0.75
    wider = found and first + last > sum(known) + count // 50
    if any(known) and not wider:
        # A subtitle or a logo lights a little of a bar, and a picture most of it.
        brightest = max(lit[: known[0]].sum(), lit[count - known[1] :].sum())
        if brightest < 0.25 * max(known):
            return known
    return (first + first % 2, last + last % 2) if found else (0, 0)
