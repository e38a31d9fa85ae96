"""The one form that pixels take inside the product: three upright 8-bit planes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from streamsal.image.planes import packed, scale_plane
from streamsal.kernels import colour
from streamsal.kernels.arrays import Bytes, Floats, buffer


class Box(NamedTuple):
    """A rectangle of pixels."""

    x: int
    y: int
    width: int
    height: int

    @property
    def slices(self) -> tuple[slice, slice]:
        """To index an array with."""
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)


class Encoding(Enum):
    """What the planes hold: blue, green and red, or limited-range 4:2:0 YCbCr."""

    BGR = None
    BT601 = (0.114, 0.299)
    BT709 = (0.0722, 0.2126)

    @cached_property
    def from_bgr(self) -> Floats:
        """The 4 × 4 matrix that takes (blue, green, red, 1) to the planes' values."""
        if self.value is None:
            return np.eye(4, dtype=np.float32)
        blue, red = self.value
        luma = np.array([blue, 1 - blue - red, red])
        matrix = np.eye(4, dtype=np.float32)
        matrix[0, :3] = luma * 219 / 255
        matrix[1, :3] = ((1, 0, 0) - luma) / (1 - blue) * 112 / 255
        matrix[2, :3] = ((0, 0, 1) - luma) / (1 - red) * 112 / 255
        matrix[:3, 3] = 16, 128, 128
        return matrix

    @cached_property
    def to_bgr(self) -> Floats:
        """The inverse of `from_bgr`."""
        return np.linalg.inv(self.from_bgr).astype(np.float32)

    @property
    def steps(self) -> tuple[int, int, int]:
        """How many pixels one sample of each plane spans, across and down."""
        return (1, 1, 1) if self is Encoding.BGR else (1, 2, 2)

    def values(self, colours: Bytes | tuple[int, int, int]) -> Bytes:
        """The planes' values for BGR `colours`, which lie along the last axis."""
        values = np.asarray(colours) @ self.from_bgr[:3, :3].T + self.from_bgr[:3, 3]
        return np.asarray(np.rint(values), np.uint8)


@dataclass(frozen=True, eq=False)
class Picture:
    """Planes that nobody draws on, since a decoder may still predict from them.

    Each plane is contiguous, for the kernels' sake, and so may end in padding beyond `width`.
    """

    planes: tuple[Bytes, Bytes, Bytes]
    width: int
    height: int
    encoding: Encoding

    @classmethod
    def blank(cls, width: int, height: int, encoding: Encoding) -> Picture:
        """A picture with fresh planes, to be filled."""
        a, b, c = (buffer(-(-height // step), -(-width // step), dtype=np.uint8) for step in encoding.steps)
        return cls((a, b, c), width, height, encoding)

    @classmethod
    def black(cls, width: int, height: int, encoding: Encoding) -> Picture:
        picture = cls.blank(width, height, encoding)
        for plane, value in zip(picture.planes, encoding.values((0, 0, 0)), strict=True):
            plane.fill(value)
        return picture

    @classmethod
    def from_bgr(cls, image: Bytes) -> Picture:
        picture = cls.blank(image.shape[1], image.shape[0], Encoding.BGR)
        cv2.split(image, picture.planes)
        return picture

    @property
    def whole(self) -> Box:
        return Box(0, 0, self.width, self.height)

    def _boxes(self, box: Box | None) -> list[tuple[int, int, int, int]]:
        """Each plane's samples within `box`, by default all but the padding."""
        x, y, width, height = box or self.whole
        return [
            (x // step, y // step, -(-(x + width) // step) - x // step, -(-(y + height) // step) - y // step)
            for step in self.encoding.steps
        ]

    def views(self, box: Box | None = None) -> list[Bytes]:
        """Each plane's part within `box`, by default all but the padding."""
        return [
            plane[y : y + height, x : x + width]
            for plane, (x, y, width, height) in zip(self.planes, self._boxes(box), strict=True)
        ]

    def _scale_into(self, targets: Iterable[Bytes], box: Box | None, *, rough: bool = False) -> None:
        for plane, part, target in zip(self.planes, self._boxes(box), targets, strict=True):
            scale_plane(plane, part, target, rough=rough)

    def resized(self, width: int, height: int, box: Box | None = None) -> Picture:
        """The picture, or its part within `box`, at another size."""
        result = Picture.blank(width, height, self.encoding)
        self._scale_into(result.planes, box)
        return result

    def scaled(self, size: tuple[int, int], box: Box | None = None, *, rough: bool = False) -> Bytes:
        """New planes (3, H, W) of the picture or its part within `box`, all of that `size`."""
        planes = buffer(3, size[1], size[0], dtype=np.uint8)
        self._scale_into(planes, box, rough=rough)
        return planes

    def brightness(self, size: tuple[int, int], box: Box | None = None, *, rough: bool = False) -> Bytes:
        """As `scaled`, for one plane: luma, or green."""
        index, plane = int(self.encoding is Encoding.BGR), buffer(size[1], size[0], dtype=np.uint8)
        scale_plane(self.planes[index], self._boxes(box)[index], plane, rough=rough)
        return plane

    def bgr(self, size: tuple[int, int], box: Box | None = None, *, rough: bool = False) -> Bytes:
        """As `scaled`, in blue, green and red."""
        planes = self.scaled(size, box, rough=rough)
        if self.encoding is not Encoding.BGR:
            colour.mix(planes, self.encoding.to_bgr, planes)
        return planes

    def packed(self, size: tuple[int, int] | None = None, box: Box | None = None) -> Bytes:
        """As `bgr`, in an image (H, W, 3), and by default at the picture's own size."""
        return packed(self.bgr(size or (self.width, self.height), box))

    def mapped(self, change: Callable[[Bytes], Bytes]) -> Picture:
        """The picture with each plane replaced by a new contiguous one."""
        first, second, third = map(change, self.views())
        return Picture((first, second, third), first.shape[1], first.shape[0], self.encoding)

    def copy(self) -> Picture:
        """A picture that may be drawn on."""
        return self.mapped(np.copy)

    def paste(self, other: Picture, x: int, y: int) -> None:
        """Draw `other` with its corner at an even `x` and `y`."""
        targets = self.views(Box(x, y, other.width, other.height))
        for target, source in zip(targets, other.views(), strict=True):
            target[:] = source


def scaled_size(width: int, height: int, scale: float) -> tuple[int, int]:
    return max(round(width * scale), 1), max(round(height * scale), 1)


def size_within(width: int, height: int, longest: float) -> tuple[int, int]:
    """Scaled down, if need be, so that no side is longer than that."""
    return scaled_size(width, height, min(longest / max(width, height), 1))


def fitted_box(aspect: float, width: int, height: int) -> Box:
    """The largest centred box of a shape within a size. Margins under 1% are not left."""
    spare_x, spare_y = max(width - height * aspect, 0), max(height - width / aspect, 0)
    x, y = (
        int(spare / 4) * 2 if spare > side / 100 else 0
        for spare, side in ((spare_x, width), (spare_y, height))
    )
    return Box(x, y, width - 2 * x, height - 2 * y)
