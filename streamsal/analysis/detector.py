"""Saliency for images that the caller already has."""

import math

import cv2
import numpy as np

from streamsal.analysis.analyser import Analyser
from streamsal.analysis.methods import Method
from streamsal.errors import UsageError, require
from streamsal.image.bars import content_of
from streamsal.image.picture import Picture
from streamsal.image.shots import Shot, ShotWatcher
from streamsal.kernels.arrays import Bytes
from streamsal.settings import MOST_PIXELS, AnalysisSettings

_ASSUMED_INTERVAL = 1 / 25


class Detector:
    """Finds the subject in successive frames. It remembers earlier ones, and serves one thread at a time.

    `method` is "fpisa", "pisa", "sbd", "net" or a `Method`. With `raw`, each map is the method's own and
    nothing is remembered. With `soft`, the steady map is graded instead of nearly binary.
    """

    def __init__(
        self, method: str | Method = AnalysisSettings.method, raw: bool = False, *, soft: bool = False
    ) -> None:
        self._raw = raw
        self._analyser = Analyser(AnalysisSettings(method, raw, soft))
        self.reset()

    def reset(self) -> None:
        """Forget all earlier frames."""
        self._analyser.reset()
        self._shots = ShotWatcher()
        self._shape = (0, 0)
        self._time = 0.0
        self._given: float | None = None

    def __call__(self, image: Bytes, time: float | None = None, out: Bytes | None = None) -> Bytes:
        """Return the `uint8` map of a `uint8` BGR, BGRA or grey image, as a new array or in `out`.

        `time` is in seconds. Without it frames are taken to come 25 a second. A time earlier than
        the last, or another size of image, starts afresh.
        """
        picture = _picture(image)
        shape = picture.height, picture.width
        if out is not None:
            fits = (
                isinstance(out, np.ndarray)
                and out.shape == shape
                and out.dtype == np.uint8
                and out.flags.writeable
            )
            require(fits, f"`out` must be a writable uint8 array of shape {shape}.")
        require(time is None or math.isfinite(time), "`time` must be a finite number of seconds.")
        if (
            self._raw
            or shape != self._shape
            or (time is not None and self._given is not None and time < self._given)
        ):
            self.reset()
        elapsed = time - self._given if time is not None and self._given is not None else _ASSUMED_INTERVAL
        self._shape, self._given, self._time = shape, time, self._time + max(float(elapsed), 1e-3)
        shot = (
            Shot(0, content_of(picture, picture.whole))
            if self._raw
            else self._shots.shot_of(picture, self._time)
        )
        estimate = self._analyser.estimate(self._analyser.observe(picture, shot), self._time)
        if out is None or out.flags.c_contiguous:
            return estimate.enlarged(picture, out)
        out[:] = estimate.enlarged(picture)
        return out


def saliency(
    image: Bytes, method: str | Method = AnalysisSettings.method, raw: bool = False, *, soft: bool = False
) -> Bytes:
    """The `uint8` map of one picture. For frames of a video, use a `Detector`."""
    return Detector(method, raw, soft=soft)(image)


def _picture(image: Bytes) -> Picture:
    if not isinstance(image, np.ndarray):
        hint = " cv2.imread returns None for a file that it cannot read." if image is None else ""
        raise UsageError(f"The image must be a numpy array, not {type(image).__name__}.{hint}")
    require(image.dtype == np.uint8, f"The image must be uint8, not {image.dtype}.")
    channels = image.shape[2] if image.ndim == 3 else 1
    require(
        image.ndim in (2, 3) and channels in (1, 3, 4),
        f"The image must be grey, BGR or BGRA, not of shape {image.shape}.",
    )
    require(image.size, f"The image is empty: its shape is {image.shape}.")
    require(
        image.size <= MOST_PIXELS * channels,
        f"The image is over the limit of {MOST_PIXELS // 10**6} megapixels.",
    )
    if channels != 3:
        image = np.asarray(
            cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if channels == 1 else cv2.COLOR_BGRA2BGR), np.uint8
        )
    return Picture.from_bgr(image)
