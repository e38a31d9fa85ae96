"""Find the subject of a video on a CPU, with nothing to download."""

import concurrent.futures.thread  # noqa: F401 - Python refuses this import once the main thread has ended.
from importlib import import_module
from typing import TYPE_CHECKING

from streamsal.errors import (
    DamagedInputWarning,
    OutputError,
    SourceError,
    StoppedError,
    StreamsalError,
    UsageError,
)

if TYPE_CHECKING:
    from streamsal.analysis.methods import FPisa, Method, Net, Pisa, Sbd
    from streamsal.api import batch, retarget, run, stream
    from streamsal.detector import Detector, saliency
    from streamsal.jobs.batch.tasks import Outcome
    from streamsal.pipeline.report import Progress
    from streamsal.tracking.frame import Frame
    from streamsal.tracking.objects import TrackedObject

__version__ = "0.1.0"
__all__ = [
    "DamagedInputWarning",
    "Detector",
    "FPisa",
    "Frame",
    "Method",
    "Net",
    "Outcome",
    "OutputError",
    "Pisa",
    "Progress",
    "Sbd",
    "SourceError",
    "StoppedError",
    "StreamsalError",
    "TrackedObject",
    "UsageError",
    "batch",
    "retarget",
    "run",
    "saliency",
    "stream",
]

_HOMES = {
    "Detector": "detector",
    "FPisa": "analysis.methods",
    "Frame": "tracking.frame",
    "Method": "analysis.methods",
    "Outcome": "jobs.batch.tasks",
    "Net": "analysis.methods",
    "Pisa": "analysis.methods",
    "Progress": "pipeline.report",
    "Sbd": "analysis.methods",
    "TrackedObject": "tracking.objects",
    "batch": "api",
    "retarget": "api",
    "run": "api",
    "saliency": "detector",
    "stream": "api",
}


def __getattr__(name: str) -> object:
    """Load numba, OpenCV and PyAV only when something that needs them is used."""
    if name not in _HOMES:
        raise AttributeError(f"module 'streamsal' has no attribute {name!r}")
    import_module("streamsal.image.opencv").load_opencv()
    globals()[name] = value = getattr(import_module(f"streamsal.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
