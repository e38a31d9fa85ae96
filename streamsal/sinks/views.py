"""The views: a picture and its map drawn as one, straight on the picture's own planes."""

from functools import cache
from typing import cast

import cv2
import numpy as np

from streamsal.image.backdrops import blurred_around
from streamsal.image.drawing import (
    BLACK,
    WHITE,
    YELLOW,
    Colour,
    Rendered,
    blurred,
    draw_box,
    flipped,
    mirrored,
    side_by_side,
    side_by_side_size,
)
from streamsal.image.picture import Box, Encoding, Picture
from streamsal.image.transparency import without_grey
from streamsal.kernels import paint
from streamsal.kernels.arrays import Bytes, Floats
from streamsal.pipeline.timing import lap
from streamsal.settings import ViewSettings
from streamsal.sinks.background import background_of
from streamsal.tracking.frame import Frame

_ENDS = np.array([BLACK, WHITE], np.uint8)
_PLASMA = "plasma"
_ONSET = 1 / 3
"""The overlay begins at a quarter of the map's range, which leaves a raw map's background alone."""
_BOX_COLOURS = ((0, 159, 230), (233, 180, 86), (115, 158, 0), (167, 121, 204), (0, 94, 213))
"""From Okabe and Ito's palette, which colour-blind people can tell apart."""


def rendered_size(width: int, height: int, settings: ViewSettings) -> tuple[int, int]:
    size = width, height
    return side_by_side_size(size, size) if settings.view == "split" else size


def render(frame: Frame, settings: ViewSettings, *, transparent: bool = False) -> Rendered:
    """Draw a frame's view. A cutout gets real alpha if `transparent`, and a black ground if not."""
    picture, saliency = frame.source.picture, frame.shared_map
    objects = frame.objects if settings.boxes else []
    hides_the_room = settings.view == "blur" or (settings.view == "cutout" and settings.background)
    if hides_the_room and frame.estimate.presence < 1 and not frame.source.still:
        saliency = cast(Bytes, cv2.convertScaleAbs(saliency, alpha=frame.estimate.presence))
    if settings.mirror:
        picture, saliency = mirrored(picture), flipped(saliency)
    size, alpha = (picture.width, picture.height), None
    match settings.view:
        case "overlay":
            result = _tinted(picture, saliency, (-_ONSET * settings.opacity, settings.opacity), _PLASMA)
        case "map":
            result = _grey(picture, saliency)
        case "outline":
            result = _tinted(picture, _edge(saliency), (0, 1), (YELLOW, YELLOW))
        case "spotlight":
            result = _before(blurred(picture, size, 1 - settings.opacity), picture, saliency)
        case "blur":
            result = _before(blurred_around(picture, saliency, settings.opacity), picture, saliency)
        case "cutout" if settings.background:
            result = _before(
                background_of(settings.background, *size, picture.encoding).copy(), picture, saliency
            )
        case "cutout" if transparent:
            result, alpha = picture.copy(), saliency.copy()
            if (own := frame.source.alpha) is not None:
                own = flipped(own) if settings.mirror else own
                result, alpha = without_grey(picture, own), np.minimum(alpha, own)
        case "cutout":
            result = _tinted(picture, saliency, (1, 0), (BLACK, BLACK))
        case "split":
            result = side_by_side(picture, _grey(picture, saliency))
    for found in objects:
        box = Box(*found.box)
        if settings.mirror:
            box = box._replace(x=picture.width - box.x - box.width)
        draw_box(
            Rendered(result, alpha), box, _BOX_COLOURS[(found.id - 1) % len(_BOX_COLOURS)], str(found.id)
        )
    lap("draw")
    return Rendered(result, alpha)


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
        picture.planes, picture.encoding.steps, _cubics(colours, picture.encoding), result.planes, strict=True
    )
    for plane, step, cubic, out in layers:
        paint.tint(plane, saliency, step > 1, (float(cover[0]), float(cover[1])), cubic, out)
    return result


def _grey(picture: Picture, saliency: Bytes) -> Picture:
    result = Picture.blank(picture.width, picture.height, picture.encoding)
    for plane, (black, white) in zip(result.planes, picture.encoding.values(_ENDS).T.tolist(), strict=True):
        if black == white:
            plane.fill(black)
        else:
            cv2.convertScaleAbs(saliency, plane, (white - black) / 255, black)
    return result


def _edge(saliency: Bytes) -> Bytes:
    """A line where the map crosses one half."""
    side = 2 * max(round(min(saliency.shape) / 540), 1) + 1
    inside = cv2.threshold(saliency, 127, 255, cv2.THRESH_BINARY)[1]
    return cast(Bytes, cv2.morphologyEx(inside, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8)))


def _before(backdrop: Picture, picture: Picture, saliency: Bytes) -> Picture:
    """Draw the subject onto the backdrop."""
    for plane, step, out in zip(picture.planes, picture.encoding.steps, backdrop.planes, strict=True):
        paint.reveal(plane, saliency, step > 1, out)
    return backdrop
