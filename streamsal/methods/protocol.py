"""What a saliency method has to provide."""

from collections.abc import Callable
from typing import Protocol, runtime_checkable

from streamsal.arrays import Bytes, Floats

Mapper = Callable[[Bytes], Floats]
"""Takes a BGR working picture and returns its saliency from 0 to 1, at that size or a smaller one.

The result may be a buffer that the next call overwrites. It must not depend on earlier calls.
"""


@runtime_checkable
class Method(Protocol):
    """A saliency method with its settings."""

    def prepare(self, height: int, width: int) -> Mapper:
        """Allocate what pictures of this size need. Each thread prepares a mapper of its own."""
        ...


def require_between(low: float, high: float, **settings: float) -> None:
    """Refuse settings outside the range that a method's kernels are built for."""
    for name, value in settings.items():
        if not low <= value <= high:
            raise ValueError(f"{name} must be between {low} and {high}, not {value}.")
