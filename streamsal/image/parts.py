"""The connected parts of a mask."""

import cv2
import numpy as np
from numpy.typing import NDArray

from streamsal.kernels.arrays import Doubles, Floats, Integers, buffer, floats
from streamsal.kernels.masks import measure_parts

AREA = 4
"""Its column in the measures."""


def parts_of(mask: NDArray[np.bool_], weights: Floats | None = None) -> tuple[Integers, Doubles]:
    """Each cell's part, from 1, and a row for each part: left, top, right, bottom, area and total weight."""
    labels = buffer(*mask.shape, dtype=np.int32)
    measures = np.empty((cv2.connectedComponents(mask.view(np.uint8), labels)[0] - 1, 6))
    measure_parts(labels, floats(*mask.shape) if weights is None else weights, measures)
    return labels, measures
