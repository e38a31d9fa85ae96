"""Transparent pictures are analysed over grey, so that hidden colours stay hidden."""

from typing import cast

import cv2
import numpy as np

from streamsal.image.picture import Encoding, Picture
from streamsal.kernels.arrays import Bytes

_GROUND = 128
"""Both black and white artwork shows against it."""


def over_grey(image: Bytes) -> tuple[Picture, Bytes | None]:
    """A BGRA image laid over the ground, and its alpha unless it is opaque."""
    blue, green, red, alpha = cast(list[Bytes], cv2.split(image))
    picture = Picture((blue, green, red), image.shape[1], image.shape[0], Encoding.BGR)
    if alpha.min() == 255:
        return picture, None
    ground = cv2.convertScaleAbs(255 - alpha, alpha=_GROUND / 255)
    return picture.mapped(
        lambda plane: cast(Bytes, cv2.add(cv2.multiply(plane, alpha, scale=1 / 255), ground))
    ), alpha


def without_grey(picture: Picture, alpha: Bytes) -> Picture:
    """The colours that `over_grey` was given, wherever they show."""
    gain = 255 / np.maximum(alpha, 1, dtype=np.float32)
    return picture.mapped(
        lambda plane: np.clip((plane - np.float32(_GROUND)) * gain + _GROUND + 0.5, 0, 255).astype(np.uint8)
    )


def as_picture(alpha: Bytes) -> Picture:
    """Alpha as a grey picture, so that it can go through the same steps as the colours."""
    return Picture((alpha, alpha, alpha), alpha.shape[1], alpha.shape[0], Encoding.BGR)
