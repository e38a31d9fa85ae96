"""Saliency for images that the caller already has."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Unpack

import cv2
import numpy as np

from streamsal.analysis.analyser import Analyser
from streamsal.analysis.enlarge import Estimate
from streamsal.analysis.following.follower import Follower
from streamsal.analysis.methods import Method
from streamsal.errors import UsageError, require
from streamsal.image.bars import content_of
from streamsal.image.picture import Picture
from streamsal.image.shots import Shot, ShotWatcher
from streamsal.kernels.arrays import Bytes, buffer
from streamsal.limits import MOST_PIXELS
from streamsal.options import table
from streamsal.options.convert import job_settings, listing_keywords
from streamsal.options.parsing import Places, parse_places
from streamsal.settings import AnalysisSettings
from streamsal.tracking.objects import Sightings, TrackedObject
from streamsal.tracking.tracker import Tracker

_ASSUMED_INTERVAL = 1 / 25


@dataclass
class _Latest:
    picture: Picture
    estimate: Estimate
    sightings: Sightings | None = None

    @cached_property
    def objects(self) -> list[TrackedObject]:
        """From a map of their own, since the caller may have drawn on the one that it was given."""
        return self.sightings.objects(self.estimate.enlarged(self.picture)) if self.sightings else []


class Detector:
    """Finds the subject in successive frames. It remembers earlier ones, and serves one thread at a time.

    `method` is "fpisa", "pisa", "sbd", "net" or a `Method`. With `raw`, each map is the method's own and
    nothing is remembered. The keywords mean what the options of the same names do.
    """

    @listing_keywords(table.DetectorKeywords)
    def __init__(
        self,
        method: str | Method = AnalysisSettings.method,
        raw: bool = False,
        **options: Unpack[table.DetectorKeywords],
    ) -> None:
        self._settings = job_settings(table.DetectorOptions, "", {"method": method, "raw": raw, **options})
        self.reset()

    def reset(self) -> None:
        """Forget all earlier frames, and follow again from the places that were given."""
        steering = self._settings.steering
        self._follower = Follower(steering.follow, lambda note: warnings.warn(note, stacklevel=6))
        self._analyser = Analyser(self._settings.analysis, ignore=steering.ignore, follower=self._follower)
        self._shots = ShotWatcher()
        self._shape = (0, 0)
        self._time = 0.0
        self._given: float | None = None
        self._tracker: Tracker | None = None
        self._latest: _Latest | None = None

    def follow(self, places: Places) -> None:
        """Follow what is at these places too, from their times or from the next frame."""
        steering = replace(self._settings.steering, follow=parse_places(places))
        if self._latest:
            steering.check(self._latest.picture.width, self._latest.picture.height)
        self._follower.add(steering.follow)

    def let_go(self) -> None:
        """Stop following, from the next frame on. Places whose time has not come are dropped."""
        self._follower.take_due(math.inf)
        self._follower.order(None)

    @property
    def objects(self) -> list[TrackedObject]:
        """Those of the latest frame, best first. They are tracked from the first time that this is read."""
        if self._latest is None:
            return []
        if self._tracker is None:
            self._tracker = Tracker(self._settings.annotation, self._follower.numbers_given)
            self._track(self._tracker, self._latest)
        return self._latest.objects

    def _track(self, tracker: Tracker, latest: _Latest) -> None:
        latest.sightings = tracker.sightings(latest.estimate, latest.picture, self._time)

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
        if shape != self._shape or (time is not None and self._given is not None and time < self._given):
            self._settings.steering.check(picture.width, picture.height)
            if self._latest:
                self.reset()
            self._follower.refuse_places_outside(picture.width, picture.height)
        elapsed = time - self._given if time is not None and self._given is not None else _ASSUMED_INTERVAL
        if self._latest:
            self._time += max(float(elapsed), 1e-3)
        else:
            self._time = float(time or 0)
        self._shape, self._given = shape, time
        if self._settings.analysis.raw and not (self._tracker or self._follower.numbers_given):
            shot = Shot(0, content_of(picture, picture.whole))
        else:
            shot = self._shots.shot_of(picture, self._time)
        # How long the frame will show is not known, so a place falls due at the first frame from its time on.
        estimate = self._analyser.estimate(
            self._analyser.observe(picture, shot), self._time, self._time + 1e-3
        )
        self._latest = _Latest(picture, estimate)
        if self._tracker:
            self._track(self._tracker, self._latest)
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
    if image.dtype != np.uint8:
        raise UsageError(f"The image must be uint8, not {image.dtype}.")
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
        colours = buffer(*image.shape[:2], 3, dtype=np.uint8)
        cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if channels == 1 else cv2.COLOR_BGRA2BGR, colours)
        image = colours
    return Picture.from_bgr(image)
