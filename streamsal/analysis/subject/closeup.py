"""A second look by the network, at a crop around the subject."""

from typing import NamedTuple

import cv2
import numpy as np

from streamsal.analysis.methods import net
from streamsal.analysis.shrinking import Scaled, bounds, crop_around
from streamsal.analysis.subject.curves import ramp_of_one
from streamsal.analysis.subject.settings import CloseupSettings
from streamsal.image.drawing import flipped
from streamsal.kernels.arrays import Floats, buffer

_LEAST_CELLS = 16
_SUREST = 8
_LEAST_PART = 0.3
"""A part smaller than this share of the largest does not widen the crop."""


class Closeup(NamedTuple):
    log_odds: Floats
    """On the whole grid, and as low as any cap outside the crop."""
    worth: float
    """From 0 to 1. A crop that is most of the frame shows little more than the frame did."""


def closeup_of(settings: CloseupSettings, frame: Scaled, rough: Floats) -> Closeup | None:
    """A look at where the `rough` log odds put the subject, if that is worth its time."""
    if not (subject := rough > 0).any():
        return None
    middle, extent = bounds(subject, _LEAST_PART)
    cells = crop_around(middle, np.maximum(extent * (1 + 2 * settings.margin), _LEAST_CELLS), rough.shape)
    worth = 1 - ramp_of_one(cells.width * cells.height / rough.size, *settings.frame_share)
    if not worth:
        return None
    side = settings.side
    # Seen in a mirror, the subject draws other mistakes from the network than it did the first time.
    mirrored = flipped(frame.crop(cells, side).reshape(-1, side)).reshape(3, side, side)
    seen = cv2.flip(net.log_odds(mirrored, (side, side))[net.SUBJECT], 1)
    log_odds = buffer(*rough.shape)
    log_odds.fill(-_SUREST)
    log_odds[cells.slices] = cv2.resize(seen, cells[2:])
    return Closeup(log_odds, worth)
