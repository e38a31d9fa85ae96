"""What part of a frame is shown, and drawing it at the output's size."""

from math import ceil
from typing import NamedTuple

import numpy as np

from streamsal.image.drawing import YELLOW, Rendered, blurred, draw_box, side_by_side
from streamsal.image.picture import Box, Picture, fitted_box
from streamsal.kernels import resample
from streamsal.kernels.arrays import Bytes, Doubles, buffer, floats, rounded_up
from streamsal.kernels.vectors import LANES
from streamsal.sources.description import SourceFrame

_UNSEEN = 0.01
"""A shift or a squeeze of so many pixels is not worth resampling for."""
ACROSS, DOWN = 0, 1


class Warp(NamedTuple):
    axis: int
    shares: Doubles
    """The share of the output that each equal strip of the window gets along that axis."""
    aspect: float
    """The shape of the warped picture."""


class Framing(NamedTuple):
    """A window on the frame, in pixels that need not be whole."""

    x: float
    y: float
    width: float
    height: float
    warp: Warp | None = None
    second: Framing | None = None
    """In a stack, the lower window."""

    @classmethod
    def around(cls, content: Box, middle: Doubles, size: Doubles) -> Framing:
        """From shares of `content`. It is moved in, if it would reach beyond that."""
        corner = np.clip(middle - size / 2, 0, 1 - size) * content[2:] + content[:2]
        return cls(*corner.tolist(), *(size * content[2:]).tolist())

    @classmethod
    def along(cls, content: Box, axis: int, start: float, length: float) -> Framing:
        """A window that spans `content` one way. `start` and `length` are shares of it the other way."""
        x, y, width, height = content
        if axis == ACROSS:
            return cls(x + start * width, y, length * width, height)
        return cls(x, y + start * height, width, length * height)

    def snapped(self) -> Framing:
        """Moved back to an even pixel, where a held window needs no resampling."""
        return self._replace(x=self.x // 2 * 2, y=self.y // 2 * 2)

    @property
    def windows(self) -> list[Framing]:
        return [self, self.second] if self.second else [self]

    @property
    def shape(self) -> float:
        """Width over height, as it is drawn."""
        return self.warp.aspect if self.warp else self.width / self.height

    @property
    def box(self) -> Box:
        return Box(int(self.x), int(self.y), max(int(self.width), 1), max(int(self.height), 1))

    def edges(self, axis: int, count: int) -> Doubles:
        """Where in the frame the edges of `count` output pixels lie."""
        start, length = (self.x, self.width) if axis == ACROSS else (self.y, self.height)
        steps = np.linspace(0, 1, count + 1)
        if self.warp and self.warp.axis == axis:
            shares = self.warp.shares
            steps = np.interp(steps, np.r_[0, shares.cumsum()], np.linspace(0, 1, len(shares) + 1))
        return start + length * steps


class Choice(NamedTuple):
    """How a shot is framed."""

    shot: int
    """Its number, from 1."""
    mode: str
    """A mode's name, or "edited"."""
    doubtful: bool = False
    """Something that was left out had nearly as good a claim."""


class Framed(NamedTuple):
    source: SourceFrame
    framing: Framing
    choice: Choice


def squeezed_axis(content: Box, aspect: float) -> tuple[int, float]:
    """The axis along which `content` is too long for `aspect`, and the share of it that fits."""
    width, height = natural_size(content, aspect)
    if content.width / content.height >= aspect:
        return ACROSS, min(width / content.width, 1)
    return DOWN, min(height / content.height, 1)


def largest_window(content: Box, aspect: float) -> Doubles:
    """Its width and height, as shares of `content`."""
    axis, share = squeezed_axis(content, aspect)
    return np.array([share, 1] if axis == ACROSS else [1, share], float)


def natural_size(content: Box, aspect: float) -> tuple[int, int]:
    """The largest window of that shape in `content`, to the nearest even size, as codecs need."""
    exact = min(content.height * aspect, content.width), min(content.width / aspect, content.height)
    width, height = (
        max(min(round(side / 2), whole // 2) * 2, 2) for side, whole in zip(exact, content[2:], strict=True)
    )
    return width, height


def reframed(
    picture: Picture, framing: Framing, size: tuple[int, int], fill_brightness: float = 0.7
) -> Picture:
    """The window at `size`. If it has another shape, a blurred copy fills the rest."""
    if framing.second and size[1] >= 4:
        result, upper = Picture.blank(*size, picture.encoding), (size[1] + 2) // 4 * 2
        for window, top, bottom in (
            (framing._replace(second=None), 0, upper),
            (framing.second, upper, size[1]),
        ):
            result.paste(reframed(picture, window, (size[0], bottom - top), fill_brightness), 0, top)
        return result
    box = fitted_box(framing.shape, *size)
    inner = Picture.blank(box.width, box.height, picture.encoding)
    for plane, view, out, step in zip(
        picture.planes, picture.views(), inner.planes, picture.encoding.steps, strict=True
    ):
        columns, rows = framing.edges(ACROSS, out.shape[1]) / step, framing.edges(DOWN, out.shape[0]) / step
        _resample(plane, view.shape[1], columns, rows, out)
    if box[2:] == size:
        return inner
    result = blurred(inner, size, fill_brightness, fitted_box(size[0] / size[1], inner.width, inner.height))
    result.paste(inner, box.x, box.y)
    return result


def source_point(framing: Framing, size: tuple[int, int], point: Doubles) -> Doubles:
    """Where in the frame a point of the reframed picture lies."""
    if framing.second:
        half = size[1] // 2
        lower = bool(point[1] >= half)
        window = framing.windows[lower]._replace(second=None)
        return source_point(window, (size[0], half), point - (0, half * lower))
    box = fitted_box(framing.shape, *size)
    return np.array(
        [
            np.interp(point[axis] - box[axis], np.arange(count + 1), framing.edges(axis, count))
            for axis, count in enumerate(box[2:])
        ]
    )


def beside_source(picture: Picture, framing: Framing, result: Picture) -> Picture:
    """The frame with its window drawn on, and the result to its right."""
    both = side_by_side(picture, result)
    for window in framing.windows:
        draw_box(Rendered(both), window.box, YELLOW)
    return both


def _starts_on_a_pixel(edges: Doubles) -> bool:
    return bool(abs(edges[0] - round(edges[0])) < _UNSEEN)


def _is_unscaled(edges: Doubles) -> bool:
    return bool(np.abs(edges - edges[0] - np.arange(len(edges))).max() < _UNSEEN)


def _resample(plane: Bytes, width: int, columns: Doubles, rows: Doubles, out: Bytes) -> None:
    shifted = _is_unscaled(columns)
    if shifted and _starts_on_a_pixel(columns) and _starts_on_a_pixel(rows) and _is_unscaled(rows):
        out[:] = plane[round(rows[0]) : round(rows[-1]), round(columns[0]) : round(columns[-1])]
        return
    starts, weights, _ = across = _taps(columns[:2] if shifted else columns)
    first = int(starts.min())
    end = (first + out.shape[1] if shifted else int(starts.max())) + len(weights) * resample.TAPS
    line = floats(end - first + resample.STRIP)
    resample.resample(plane, width, (first, end), across, _taps(rows), shifted, line, out)


def _taps(edges: Doubles) -> resample.Taps:
    count, groups = rounded_up(len(edges) - 1, LANES), ceil(np.diff(edges).max(initial=1) - _UNSEEN)
    taps = (
        buffer(count, dtype=np.int32),
        buffer(groups, count, resample.TAPS),
        buffer(count // LANES, dtype=np.int32),
    )
    resample.weigh_taps(edges, *taps)
    return taps
