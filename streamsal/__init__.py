"""Find the subject of a video on a CPU, with no weights to download."""

from importlib import import_module
from typing import TYPE_CHECKING

from streamsal.errors import DamagedInputWarning, OutputError, SourceError, StreamsalError, UsageError

if TYPE_CHECKING:
    from streamsal.api import retarget, stream
    from streamsal.detector import Detector, saliency
    from streamsal.frame import Frame
    from streamsal.methods import FPisa, Method, Pisa, Sbd
    from streamsal.objects import TrackedObject

__version__ = "0.1.0"
__all__ = [
    "DamagedInputWarning",
    "Detector",
    "FPisa",
    "Frame",
    "Method",
    "OutputError",
    "Pisa",
    "Sbd",
    "SourceError",
    "StreamsalError",
    "TrackedObject",
    "UsageError",
    "retarget",
    "saliency",
    "stream",
]

_HOMES = {
    "Detector": "detector",
    "FPisa": "methods",
    "Frame": "frame",
    "Method": "methods",
    "Pisa": "methods",
    "Sbd": "methods",
    "TrackedObject": "objects",
    "retarget": "api",
    "saliency": "detector",
    "stream": "api",
}


def __getattr__(name: str) -> object:
    """Load numba, OpenCV and PyAV only when something that needs them is used."""
    if name not in _HOMES:
        raise AttributeError(f"module 'streamsal' has no attribute {name!r}")
    import_module("streamsal.opencv").load_opencv()
    globals()[name] = value = getattr(import_module(f"streamsal.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
