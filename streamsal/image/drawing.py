"""Drawing on pictures: mirrors, pairs, blurred backdrops and boxes."""

from typing import NamedTuple, cast

import cv2

from streamsal.image.picture import Box, Picture, size_within
from streamsal.kernels.arrays import Bytes

Colour = tuple[int, int, int]

BLACK, WHITE, YELLOW = (0, 0, 0), (255, 255, 255), (33, 249, 240)


class Rendered(NamedTuple):
    picture: Picture
    alpha: Bytes | None = None


def side_by_side_size(left: tuple[int, int], right: tuple[int, int]) -> tuple[int, int]:
    return left[0] + left[0] % 2 + right[0], max(left[1], right[1])


def mirrored(picture: Picture) -> Picture:
    return picture.mapped(flipped)


def flipped(plane: Bytes) -> Bytes:
    return cast(Bytes, cv2.flip(plane, 1))


def side_by_side(left: Picture, right: Picture) -> Picture:
    """Two pictures on black, each starting at an even column."""
    width, height = side_by_side_size((left.width, left.height), (right.width, right.height))
    gapless = width == left.width + right.width and left.height == right.height
    result = (Picture.blank if gapless else Picture.black)(width, height, left.encoding)
    result.paste(left, 0, 0)
    result.paste(right, result.width - right.width, (result.height - right.height) // 4 * 2)
    return result


def blurred(picture: Picture, size: tuple[int, int], brightness: float, box: Box | None = None) -> Picture:
    """A dimmed backdrop of `size`, blurred at a small size where that is cheap."""
    small = picture.resized(*size_within(*size, 96), box)
    for plane, black, step in zip(
        small.planes, picture.encoding.values(BLACK), picture.encoding.steps, strict=True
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
