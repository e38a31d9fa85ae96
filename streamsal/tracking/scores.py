"""How likely an object is to be the subject, and whole."""

from math import exp, log

import cv2
import numpy as np
from numpy.typing import NDArray

from streamsal.analysis.methods import net
from streamsal.analysis.shrinking import bounds, crop_around, crop_of
from streamsal.image.picture import Box, Picture

_SIDE, _MARGIN, _LEAST_CELLS = 160, 0.35, 16
_SHARE_WEIGHT, _SIZE_WEIGHT, _OPINION_WEIGHT, _BIAS = 4.4, 1.26, 2.2, -0.6
"""From a logistic regression on whether an object's box has an IoU of one half with the true one."""


def second_opinion(picture: Picture, content: Box, mask: NDArray[np.bool_]) -> float:
    """From −1 to 1: whether the network, looking closely, finds a thing in these cells."""
    middle, extent = bounds(mask, 0)
    cells = crop_around(middle, np.maximum(extent * (1 + 2 * _MARGIN), _LEAST_CELLS), mask.shape)
    odds = net.log_odds(crop_of(picture, content, mask.shape, cells, _SIDE), (_SIDE, _SIDE))[net.SUBJECT]
    return float(np.tanh(cv2.resize(odds, cells[2:])[mask[cells.slices]] / 3).mean())


def score_of(share: float, size: float, opinion: float) -> float:
    """`share` is the object's part of all objects' saliency, and `size` its part of the frame."""
    return 1 / (
        1 + exp(-_SHARE_WEIGHT * share - _SIZE_WEIGHT * log(size) - _OPINION_WEIGHT * opinion - _BIAS)
    )
