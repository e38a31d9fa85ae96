"""What a saliency method has to provide."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Integral, Real
from typing import Protocol, runtime_checkable

import numpy as np

from streamsal.analysis.shrinking import CELL, Scaled, shrunk
from streamsal.errors import UsageError, require
from streamsal.image.picture import Picture
from streamsal.image.planes import packed, resized
from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.vectors import LANES
from streamsal.pipeline.timing import lap

Mapper = Callable[[Bytes], Floats]
"""Takes a BGR working picture and returns its saliency from 0 to 1, at that size or a smaller one.

The result may be a buffer that the next call overwrites. It must not depend on earlier calls.
"""


@runtime_checkable
class Method(Protocol):
    """A saliency method with its settings.

    The subject stage trusts a method's map, and only steadies it. A method whose map is mere contrast
    says so with an attribute `rough = True`, and the stage then builds a whole subject from it.
    """

    def prepare(self, height: int, width: int) -> Mapper:
        """Allocate what pictures of this size need. Each thread prepares a mapper of its own."""
        ...


def require_between(low: float, high: float, **settings: float) -> None:
    """Refuse settings outside the range that a method's kernels are built for."""
    for name, value in settings.items():
        require(
            isinstance(value, Real) and low <= value <= high,
            f"{name} must be between {low} and {high}, not {value!r}.",
        )


def require_whole(low: int, high: int, **settings: int) -> None:
    """As `require_between`, for counts and lengths."""
    for name, value in settings.items():
        require(isinstance(value, Integral), f"{name} must be a whole number, not {value!r}.")
    require_between(low, high, **settings)


class OwnMapper(ABC):
    """A built-in mapper. It works on a frame's planes as they are, and takes an image only from callers."""

    def __init__(self, shape: tuple[int, int], map_shape: tuple[int, int]) -> None:
        self._shape, self._map_shape = shape, map_shape

    @abstractmethod
    def of(self, frame: Scaled) -> Floats:
        """The map, as a grid."""

    def __call__(self, image: Bytes) -> Floats:
        if np.shape(image) != (*self._shape, 3) or image.dtype != np.uint8:
            raise UsageError(f"This mapper takes uint8 pictures of shape {(*self._shape, 3)}.")
        picture = Picture.from_bgr(image)
        frame = shrunk(picture, picture.whole, grid_within(*self._shape))
        return np.clip(resized(self.of(frame), self._map_shape), 0, 1)


def grid_within(height: int, width: int) -> tuple[int, int]:
    """The grid of a mapper for pictures of this size. That of a working picture is exactly a third of it."""
    rows, columns = (max(round(side / CELL / LANES), 2) * LANES for side in (height, width))
    return rows, columns


def mapped(mapper: Mapper, frame: Scaled) -> Floats:
    """The map of a frame. A caller's method may return anything, so its map is checked."""
    saliency = mapper.of(frame) if isinstance(mapper, OwnMapper) else _checked(mapper(packed(frame.planes)))
    lap("method")
    return saliency


def _checked(result: object) -> Floats:
    saliency = np.asarray(result)
    require(
        saliency.ndim == 2
        and saliency.size
        and saliency.dtype.kind in "fb"
        and 0 <= saliency.min() <= saliency.max() <= 1.001,
        "A method must return a two-dimensional array of floats from 0 to 1.",
    )
    return np.array(saliency, np.float32, order="C")
