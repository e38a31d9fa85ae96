"""Finding faces."""

import cv2
import numpy as np

from streamsal.analysis.methods import net
from streamsal.image.parts import AREA, parts_of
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
    labels, parts = parts_of(odds > 0)
    found = sorted(parts[np.unique(labels[odds > _SURE]) - 1], key=lambda one: -one[AREA])
    return [one[:4] / (odds.shape[::-1] * 2) for one in found[:_MOST_FACES]]
