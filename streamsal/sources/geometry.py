"""From a stored picture to the one that a player shows: cropped, with square pixels, and upright."""

from fractions import Fraction
from typing import NamedTuple, cast

import av
import cv2
import numpy as np

from streamsal.errors import SourceError
from streamsal.image.picture import Box, Picture
from streamsal.kernels.arrays import Bytes
from streamsal.limits import MOST_PIXELS, TOO_LARGE
from streamsal.sources.ffmpeg.decoding import Decoded

_FLIP_CODES = {(True, False): 1, (False, True): 0, (True, True): -1}


class Geometry(NamedTuple):
    size: tuple[int, int]
    """As stored."""
    crop: Box
    pixel_aspect: Fraction
    transposed: bool
    flips: tuple[bool, bool]
    """Across and down, after any transposing."""

    def shown(self, picture: Picture) -> Picture:
        width = max(round(self.crop.width * self.pixel_aspect), 1)
        if width * self.crop.height > MOST_PIXELS:
            raise SourceError(f"Shown with square pixels, the video is {TOO_LARGE}.")
        if (width, self.crop.height) != self.size or self.crop != picture.whole:
            picture = picture.resized(width, self.crop.height, self.crop)
        return picture.mapped(self._turned) if self.transposed or any(self.flips) else picture

    def upright(self) -> tuple[tuple[int, int], Box]:
        """The stored size and the crop, turned as the picture is."""
        (width, height), (x, y, across, down) = self.size, self.crop
        if self.transposed:
            width, height, x, y, across, down = height, width, y, x, down, across
        x, y = width - x - across if self.flips[0] else x, height - y - down if self.flips[1] else y
        return (width, height), Box(x, y, across, down)

    def _turned(self, plane: Bytes) -> Bytes:
        result, code = cv2.transpose(plane) if self.transposed else plane, _FLIP_CODES.get(self.flips)
        return cast(
            Bytes, result if code is None else cv2.flip(result, code, result if self.transposed else None)
        )


def geometry_of(decoded: Decoded) -> Geometry:
    frame, (top, bottom, left, right) = decoded.frame, decoded.margins
    crop = Box(left, top, frame.width - left - right, frame.height - top - bottom)
    return Geometry((frame.width, frame.height), crop, decoded.pixel_aspect, *_orientation(frame))


def _orientation(frame: av.VideoFrame) -> tuple[bool, tuple[bool, bool]]:
    """The display matrix, which also carries EXIF orientation, to the nearest quarter turn."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, (False, False)
    # A stored (p, q) is shown at (a p + c q, b p + d q).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return (True, (c < 0, b < 0)) if abs(b) > abs(a) else (False, (a < 0, d < 0))
