"""Motion that is the subject's own: optical flow, less the camera's, where the pixels bear it out."""

from collections import deque
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from streamsal.arrays import Bytes, Floats
from streamsal.subject.appearance import off_centre
from streamsal.subject.curves import ramp
from streamsal.subject.cuts import tone_matched
from streamsal.timing import lap

UNIT_SECONDS = 1 / 24
"""Speeds are in cells for each of these."""
_SHORTEST_BASELINE = 1 / 36
"""At high frame rates flow is taken from an older frame, so that slow motion stays above the noise."""
_SAMPLED = np.s_[2::4, 2::4]
_FIT_ROUNDS = 3
_CLEAR_TEXTURE, _GROSS_ERROR = 10, 5
"""In grey levels: the contrast at which flow is half trusted, and the error that counts half."""
_REST_MARGIN = 1.03
"""A camera is at rest unless moving explains the frame better by this factor."""
NOISE, CLEAR_GAIN = 0.33, 3.0
"""Grey levels by which the flow has to predict a cell better than the camera alone does."""
SPEED_POWER = 0.45
"""Moving at all says more than moving fast: a waving hand should not outshine its owner."""


@dataclass(frozen=True)
class Motion:
    origins: Floats
    """Where each cell was in the previous frame, as (H, W, 2) of x and y."""
    own: Floats
    """Velocity with the camera's taken off, as (H, W, 2)."""
    evidence: Floats
    surprise: Floats
    """Grey levels by which even the flow fails to predict each cell."""
    camera_speed: float


def pulled(values: Floats, origins: Floats) -> Floats:
    return cast(Floats, cv2.remap(values, origins, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))


class MotionMeter:
    def __init__(self, grey: Bytes, time: float) -> None:
        height, width = grey.shape
        self._past = deque([(time, grey)], maxlen=16)
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._flow.setFinestScale(0)
        self._flow.setGradientDescentIterations(6)
        y, x = np.mgrid[:height, :width].astype(np.float32)
        self._places = np.dstack([x, y])
        u, v = (x + 0.5) / width * 2 - 1, (y + 0.5) / height * 2 - 1
        self._terms = np.dstack([np.ones_like(u), u, v, u * u, u * v, v * v])
        self._sampled_terms = self._terms[_SAMPLED].reshape(-1, 6)
        self._periphery = 0.1 + off_centre(height, width)[_SAMPLED]

    def measure(self, grey: Bytes, time: float, subject: Floats, *, relit: bool) -> Motion:
        """Compare with an earlier frame. The camera is judged from outside the last `subject`."""
        elapsed = time - self._past[-1][0]
        while len(self._past) > 1 and time - self._past[1][0] >= _SHORTEST_BASELINE:
            self._past.popleft()
        then, earlier = self._past[0]
        if relit:
            earlier = tone_matched(earlier, grey)
            self._past.clear()
        self._past.append((time, grey))
        flow = self._optical_flow(grey, earlier)
        lap("subject/flow")

        now, before = grey.astype(np.float32) + 8, earlier.astype(np.float32) + 8
        # Flow on a blank wall is only a copy of its neighbours'.
        texture = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))[
            _SAMPLED
        ] + np.float32(0.1)
        trust = (self._periphery * (1.05 - subject[_SAMPLED]) * texture / (texture + _CLEAR_TEXTURE)).reshape(
            -1
        )
        camera = self._camera_flow(flow[_SAMPLED].reshape(-1, 2), trust)
        camera_origins = self._places + camera
        by_camera, by_flow = pulled(before, camera_origins), pulled(before, self._places + flow)
        exposure = float(_median(now[_SAMPLED] / by_camera[_SAMPLED]))
        rest_error, camera_error, flow_error = (
            cv2.absdiff(guess * exposure, now) for guess in (before, by_camera, by_flow)
        )
        rest_cost, camera_cost = (
            trust @ (error[_SAMPLED] / (error[_SAMPLED] + _GROSS_ERROR)).reshape(-1)
            for error in (rest_error, camera_error)
        )
        if rest_cost <= camera_cost * _REST_MARGIN:
            camera[:], gain = 0, rest_error - flow_error
        else:  # What has just come into view cannot be predicted by the camera, and is not motion.
            in_view = cv2.inRange(camera_origins, (-0.5, -0.5), (grey.shape[1] - 0.5, grey.shape[0] - 0.5))
            gain = (camera_error - flow_error) * (in_view > 0)

        units = (time - then) / UNIT_SECONDS
        own = (flow - camera) * (1 / units)
        evidence = (cv2.magnitude(*cv2.split(own)) + 1e-6) ** SPEED_POWER * ramp(
            cast(Floats, cv2.blur(gain, (3, 3))), NOISE, CLEAR_GAIN
        )
        camera_speed = float(trust @ np.hypot(*camera[_SAMPLED].reshape(-1, 2).T) / trust.sum()) / units
        origins = self._places + flow * (elapsed / (time - then))
        lap("subject/camera")
        return Motion(
            origins,
            own,
            evidence.astype(np.float32, copy=False),
            cast(Floats, cv2.blur(flow_error, (3, 3))),
            camera_speed,
        )

    def _optical_flow(self, grey: Bytes, earlier: Bytes) -> Floats:
        """Dense inverse search (Kroeger et al., 2016), from each cell back to where it was."""
        return cast(Floats, self._flow.calc(grey, earlier, None))  # type: ignore[call-overload]

    def _camera_flow(self, samples: Floats, trust: Floats) -> Floats:
        """The quadratic field that fits most of the flow, by reweighted least squares."""
        terms, weights = self._sampled_terms, trust
        for _ in range(_FIT_ROUNDS):
            weighted = terms.T * weights
            fit = cv2.solve(
                weighted @ terms + 1e-3 * np.eye(6, dtype=np.float32),
                weighted @ samples,
                flags=cv2.DECOMP_CHOLESKY,
            )[1]
            across, down = (samples - terms @ fit).T
            errors = across * across + down * down
            weights = trust / np.square(1 + errors / (_median(errors) + 1e-4))
        return np.asarray(self._terms.reshape(-1, 6) @ fit, np.float32).reshape(self._places.shape)


def _median(values: Floats) -> float:
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])
