"""What a saliency method has to provide."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Protocol, runtime_checkable

import numpy as np

from streamsal.errors import UsageError, require
from streamsal.kernels.arrays import Bytes, Floats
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


def guarded(mapper: Mapper, height: int, width: int) -> Mapper:
    """`mapper`, refusing any other picture than it was prepared for: kernels check no index."""

    def checking(image: Bytes) -> Floats:
        if np.shape(image) != (height, width, 3) or image.dtype != np.uint8:
            raise UsageError(f"This mapper takes uint8 pictures of shape {(height, width, 3)}.")
        return mapper(image)

    return checking


def mapped(mapper: Mapper, image: Bytes) -> Floats:
    """The map of `image`, checked, since a caller's method may return anything."""
    saliency = np.asarray(mapper(image))
    require(
        saliency.ndim == 2
        and saliency.size
        and saliency.dtype.kind in "fb"
        and 0 <= saliency.min() <= saliency.max() <= 1.001,
        "A method must return a two-dimensional array of floats from 0 to 1.",
    )
    lap("method")
    return saliency.astype(np.float32, copy=False)
