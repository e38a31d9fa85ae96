"""Matching one picture's tones to another's."""

import cv2
import numpy as np

from streamsal.kernels.arrays import Bytes


def tone_matched(image: Bytes, model: Bytes) -> Bytes:
    """`image` under the rising tone curve that gives it the histogram of `model`."""
    counts, model_counts = (
        cv2.calcHist([one.reshape(1, -1)], [0], None, [256], [0, 256]).reshape(-1) for one in (image, model)
    )
    curve = np.searchsorted(model_counts.cumsum(), counts.cumsum() - counts / 2).astype(np.uint8)
    return np.asarray(cv2.LUT(image, curve), np.uint8)
