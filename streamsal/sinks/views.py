"""The views: a picture and its map drawn as one, straight on the picture's own planes."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, cast

import cv2
import numpy as np

from streamsal.arrays import Bytes, Floats
from streamsal.frame import Frame
from streamsal.kernels import paint
from streamsal.options import Drawing
from streamsal.picture import Box, Encoding, Picture
from streamsal.timing import lap

Colour = tuple[int, int, int]

_PLASMA = "plasma"
_ONSET = 1 / 3
"""The overlay begins at a quarter of the map's range, which leaves a raw map's background alone."""
_BLACK, _WHITE, _YELLOW = (0, 0, 0), (255, 255, 255), (33, 249, 240)
_BOX_COLOURS = ((0, 159, 230), (233, 180, 86), (115, 158, 0), (167, 121, 204), (0, 94, 213))
"""From Okabe and Ito's palette, which colour-blind people can tell apart."""


class Rendered(NamedTuple):
    picture: Picture
    alpha: Bytes | None = None


def rendered_size(width: int, height: int, drawing: Drawing) -> tuple[int, int]:
    size = width, height
    return side_by_side_size(size, size) if drawing.view == "split" else size


def side_by_side_size(left: tuple[int, int], right: tuple[int, int]) -> tuple[int, int]:
    return left[0] + left[0] % 2 + right[0], max(left[1], right[1])


def render(frame: Frame, drawing: Drawing, *, transparent: bool = False) -> Rendered:
    """Draw a frame's view. A cutout gets real alpha if `transparent`, and a black ground if not."""
    picture, saliency = frame.source.picture, frame.shared_map
    objects = frame.objects if drawing.boxes else []
    if drawing.mirror:
        picture, saliency = mirrored(picture), _flipped(saliency)
    alpha = None
    match drawing.view:
        case "overlay":
            result = _tinted(picture, saliency, (-_ONSET * drawing.opacity, drawing.opacity), _PLASMA)
        case "map":
            result = _grey(picture, saliency)
        case "outline":
            result = _tinted(picture, _edge(saliency), (0, 1), (_YELLOW, _YELLOW))
        case "spotlight":
            result = _spotlit(picture, saliency, drawing.opacity)
        case "cutout" if transparent:
            result, alpha = picture.copy(), saliency.copy()
        case "cutout":
            result = _tinted(picture, saliency, (1, 0), (_BLACK, _BLACK))
        case "split":
            result = side_by_side(picture, _grey(picture, saliency))
    for found in objects:
        box = Box(*found.box)
        if drawing.mirror:
            box = box._replace(x=picture.width - box.x - box.width)
        draw_box(
            Rendered(result, alpha), box, _BOX_COLOURS[(found.id - 1) % len(_BOX_COLOURS)], str(found.id)
        )
    lap("draw")
    return Rendered(result, alpha)


def mirrored(picture: Picture) -> Picture:
    return picture.mapped(_flipped)


def _flipped(plane: Bytes) -> Bytes:
    return cast(Bytes, cv2.flip(plane, 1))


def side_by_side(left: Picture, right: Picture) -> Picture:
    """Two pictures on black, each starting at an even column."""
    result = Picture.black(
        *side_by_side_size((left.width, left.height), (right.width, right.height)), left.encoding
    )
    result.paste(left, 0, 0)
    result.paste(right, result.width - right.width, (result.height - right.height) // 4 * 2)
    return result


def blurred(picture: Picture, size: tuple[int, int], brightness: float, box: Box | None = None) -> Picture:
    """A dimmed backdrop of `size`, blurred at a small size where that is cheap."""
    scale = min(96 / max(size), 1)
    small = picture.resized(max(round(size[0] * scale), 1), max(round(size[1] * scale), 1), box)
    for plane, black, step in zip(
        small.planes, picture.encoding.values(_BLACK), picture.encoding.steps, strict=True
    ):
        cv2.GaussianBlur(plane, (0, 0), 1.5 / step, plane)
        cv2.convertScaleAbs(plane, plane, brightness, float(black) * (1 - brightness))
    return small.resized(*size)


def draw_box(target: Rendered, box: Box, colour: Colour, caption: str = "") -> None:
    picture = target.picture
    line = 2 * max(round(min(picture.width, picture.height) / 540), 1)
    layers = [
        *zip(picture.planes, picture.encoding.steps, picture.encoding.values(colour).tolist(), strict=True)
    ]
    for plane, step, value in layers + ([] if target.alpha is None else [(target.alpha, 1, 255)]):
        x, y, width, height = (side // step for side in box)
        cv2.rectangle(plane, (x, y, width, height), value, line // step)
        origin = (x + 2 * line // step, y + 10 * line // step)
        cv2.putText(
            plane,
            caption,
            origin,
            cv2.FONT_HERSHEY_SIMPLEX,
            0.35 * line / step,
            value,
            line // step,
            cv2.LINE_AA,
        )


def _maps_for(picture: Picture, saliency: Bytes) -> Sequence[Bytes]:
    """The map at each plane's size."""
    if picture.encoding is Encoding.BGR:
        return saliency, saliency, saliency
    halved = cast(Bytes, cv2.resize(saliency, picture.views()[1].shape[::-1]))
    return saliency, halved, halved


@cache
def _cubics(colours: str | tuple[Colour, Colour], encoding: Encoding) -> Floats:
    """Each plane's value along a colour map, or between two colours, as a cubic (3, 4)."""
    levels = np.linspace(0, 1, 256)
    if isinstance(colours, str):
        ramp = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[:, None], cv2.COLORMAP_PLASMA)[:, 0]
    else:
        ramp = np.linspace(colours[0], colours[1], 256)
    values = ramp @ encoding.from_bgr[:3, :3].T + encoding.from_bgr[:3, 3]
    return np.ascontiguousarray(np.polynomial.polynomial.polyfit(levels, values, 3).T, np.float32)


def _tinted(
    picture: Picture, saliency: Bytes, cover: tuple[float, float], colours: str | tuple[Colour, Colour]
) -> Picture:
    result = Picture.blank(picture.width, picture.height, picture.encoding)
    layers = zip(
        picture.planes,
        _maps_for(picture, saliency),
        _cubics(colours, picture.encoding),
        result.planes,
        strict=True,
    )
    for plane, levels, cubic, out in layers:
        paint.tint(plane, levels, (float(cover[0]), float(cover[1])), cubic, out)
    return result


def _grey(picture: Picture, saliency: Bytes) -> Picture:
    return _tinted(picture, saliency, (1, 1), (_BLACK, _WHITE))


def _edge(saliency: Bytes) -> Bytes:
    """A line where the map crosses one half."""
    side = 2 * max(round(min(saliency.shape) / 540), 1) + 1
    inside = cv2.threshold(saliency, 127, 255, cv2.THRESH_BINARY)[1]
    return cast(Bytes, cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8)))


def _spotlit(picture: Picture, saliency: Bytes, dimming: float) -> Picture:
    result = blurred(picture, (picture.width, picture.height), 1 - dimming)
    for plane, levels, out in zip(picture.planes, _maps_for(picture, saliency), result.planes, strict=True):
        paint.reveal(plane, levels, out)
    return result
