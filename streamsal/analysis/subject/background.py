"""The camera's own share of the flow, judged from a sparse sample of the background."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from streamsal.analysis.subject.curves import off_centre
from streamsal.image.flow import pulled
from streamsal.kernels import camera
from streamsal.kernels.arrays import Bytes, Floats, buffer, floats, rounded_up
from streamsal.kernels.camera import SPACING, TERMS
from streamsal.kernels.vectors import RUN

_REST_MARGIN = 1.03
"""A camera is at rest unless moving explains the frame better by this factor."""


class CameraMove(NamedTuple):
    field: Floats
    """Its flow, as (2, H, W)."""
    guess: Floats
    """The earlier frame, pulled along the field."""
    exposure: float
    """The factor by which the frame has grown brighter."""
    speed: float


class BackgroundMotion:
    def __init__(self, height: int, width: int) -> None:
        self._terms, self._periphery = _terms(height, width), _periphery(height, width)
        count = self._terms.shape[1]
        self._trust, self._judged = floats(count), floats(6, count)
        self._samples, self._weighted = floats(2, TERMS + 2, count)
        self._samples[:TERMS] = self._terms
        self._system, self._fit = floats(TERMS + 2, TERMS + 2), floats(2, TERMS)

    def move(self, flow: Floats, grey: Bytes, earlier: Bytes, subject: Floats) -> CameraMove:
        """The quadratic field that fits most of the flow outside the subject, or none if it is noise."""
        camera.weigh_trust(grey, subject, self._periphery, self._trust)
        camera.fit_field(flow, self._trust, self._samples, self._weighted, self._system, self._fit)
        field = buffer(*flow.shape)
        camera.draw_field(self._fit, field)
        guess = pulled(earlier, field)
        exposure, at_rest, moving, speed = camera.judge_field(
            grey, earlier, guess, field, self._trust, self._judged
        )
        if at_rest <= moving * _REST_MARGIN:
            field[:], guess[:], speed = 0, earlier, 0
        return CameraMove(field, guess, float(exposure), speed)


@lru_cache(8)
def _periphery(height: int, width: int) -> Floats:
    return off_centre(height, width) + np.float32(0.1)


@lru_cache(8)
def _terms(height: int, width: int) -> Floats:
    """At each sample, as (TERMS, N)."""
    rows, columns = np.mgrid[SPACING // 2 : height : SPACING, SPACING // 2 : width : SPACING].reshape(2, -1)
    x, y = (columns + 0.5) / width * 2 - 1, (rows + 0.5) / height * 2 - 1
    terms = floats(TERMS, rounded_up(len(x), RUN))
    terms[:, : len(x)] = np.ones_like(x), x, y, x * x, x * y, y * y
    return terms
