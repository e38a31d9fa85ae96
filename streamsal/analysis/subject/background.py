"""The camera's own share of the flow, judged from a sparse sample of the background."""

import cv2
import numpy as np

from streamsal.analysis.subject.curves import off_centre
from streamsal.kernels.arrays import Bytes, Floats

SAMPLED = np.s_[2::4, 2::4]
_FIT_ROUNDS = 3
_CLEAR_TEXTURE, _GROSS_ERROR = 10, 5
"""In grey levels: the contrast at which flow is half trusted, and the error that counts half."""
_REST_MARGIN = 1.03
"""A camera is at rest unless moving explains the frame better by this factor."""


def median(values: Floats) -> float:
    """The upper median, at a fraction of the cost of numpy's."""
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])


class BackgroundMotion:
    def __init__(self, height: int, width: int) -> None:
        y, x = np.mgrid[:height, :width].astype(np.float32)
        u, v = (x + 0.5) / width * 2 - 1, (y + 0.5) / height * 2 - 1
        self._terms = np.dstack([np.ones_like(u), u, v, u * u, u * v, v * v])
        self._sampled_terms = self._terms[SAMPLED].reshape(-1, 6)
        self._periphery = 0.1 + off_centre(height, width)[SAMPLED]

    def fit(self, flow: Floats, grey: Bytes, subject: Floats) -> Floats:
        """The quadratic field that fits most of the flow, by reweighted least squares."""
        # Flow on a blank wall is only a copy of its neighbours'.
        contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        texture = contrast[SAMPLED] + np.float32(0.1)
        trust = self._periphery * (1.05 - subject[SAMPLED]) * texture / (texture + _CLEAR_TEXTURE)
        self._trust = weights = trust.reshape(-1)
        terms, samples = self._sampled_terms, flow[SAMPLED].reshape(-1, 2)
        for _ in range(_FIT_ROUNDS):
            weighted = terms.T * weights
            normal = weighted @ terms + 1e-3 * np.eye(6, dtype=np.float32)
            coefficients = cv2.solve(normal, weighted @ samples, flags=cv2.DECOMP_CHOLESKY)[1]
            across, down = (samples - terms @ coefficients).T
            errors = across * across + down * down
            weights = self._trust / np.square(1 + errors / (median(errors) + 1e-4))
        return np.asarray(self._terms.reshape(-1, 6) @ coefficients, np.float32).reshape(flow.shape)

    def is_at_rest(self, error_at_rest: Floats, error_moving: Floats) -> bool:
        """Whether the fitted field is only noise, given how each guess predicts the frame."""
        resting, moving = (error[SAMPLED] for error in (error_at_rest, error_moving))
        resting, moving = resting / (resting + _GROSS_ERROR), moving / (moving + _GROSS_ERROR)
        return self._mean(resting) <= self._mean(moving) * _REST_MARGIN

    def speed(self, field: Floats) -> float:
        return self._mean(np.hypot(field[SAMPLED][..., 0], field[SAMPLED][..., 1]))

    def _mean(self, samples: Floats) -> float:
        return float(self._trust @ samples.reshape(-1) / self._trust.sum())
