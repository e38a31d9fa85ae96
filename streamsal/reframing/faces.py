"""Finding faces."""

import cv2
import numpy as np

from streamsal.analysis.methods import net
from streamsal.image.picture import Box, Picture
from streamsal.kernels.arrays import Doubles

_BLOCKS = 84
"""The network's input, in its squares. At 16:9 this finds faces from about an eighth of the height."""
_SURE = 2
"""The log odds that a face must reach somewhere."""
_MOST_FACES = 12


def faces_in(picture: Picture, content: Box) -> list[Doubles]:
    """The edges of each face, from brow to chin, largest first."""
    size = net.input_size(content.width, content.height, _BLOCKS)
    odds = cv2.resize(net.log_odds(picture.bgr(size, content), size)[net.FACES], None, fx=2, fy=2)
    _, labels, stats, _ = cv2.connectedComponentsWithStats((odds > 0).view(np.uint8))
    found = sorted(np.asarray(stats)[np.unique(labels[odds > _SURE])], key=lambda one: -one[cv2.CC_STAT_AREA])
    return [
        np.array([x, y, x + width, y + height]) / (odds.shape[::-1] * 2)
        for x, y, width, height, _ in found[:_MOST_FACES]
    ]
