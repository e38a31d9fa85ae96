"""Loading OpenCV, which has to happen before PyAV is loaded or `cv2.imshow` hangs on Linux."""

import os
from importlib import import_module

HEADLESS_FIX = (
    "pip uninstall -y opencv-python && pip install --force-reinstall --no-deps opencv-python-headless"
)


def load_opencv() -> None:
    """Import `cv2`, or raise an ImportError that says how to get one that works here."""
    try:
        import_module("cv2")
    except ImportError as error:
        raise ImportError(
            f"OpenCV cannot be loaded: {error}\nWithout libGL, use its headless build: {HEADLESS_FIX}",
            name="cv2",
        ) from None


def own_process() -> None:
    """Load the libraries for a process that is streamsal's own, where the pump does the threading."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    load_opencv()
    import_module("cv2").setNumThreads(1)
