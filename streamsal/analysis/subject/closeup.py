"""A second look by the network, at a crop around the subject."""

from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from streamsal.analysis.methods import net
from streamsal.analysis.subject.curves import ramp_of_one
from streamsal.analysis.subject.settings import CloseupSettings
from streamsal.analysis.subject.stage import Scaled
from streamsal.image.picture import Box
from streamsal.kernels.arrays import Floats, Integers

_LEAST_CELLS = 16
_LEAST_PART = 0.3
"""A part smaller than this share of the largest does not widen the crop."""
_MOST_STRETCH = 1.3
"""The network sees a square, and was trained on pictures that are stretched up to about this much."""


class Closeup(NamedTuple):
    log_odds: Floats
    """On the whole grid, and minus infinity outside the crop."""
    worth: float
    """From 0 to 1. A crop that is most of the frame shows little more than the frame did."""


def closeup_of(settings: CloseupSettings, frame: Scaled, rough: Floats) -> Closeup | None:
    """A look at where the `rough` log odds put the subject, if that is worth its time."""
    if (cells := _crop_around(rough > 0, settings.margin)) is None:
        return None
    worth = 1 - ramp_of_one(cells.width * cells.height / rough.size, *settings.frame_share)
    if not worth:
        return None
    size = settings.side, settings.side
    # Seen in a mirror, the subject draws other mistakes from the network than it did the first time.
    mirrored = cv2.flip(frame.picture.packed(size, _in_pixels(cells, frame)), 1)
    seen = cv2.flip(net.log_odds(np.asarray(mirrored, np.uint8), size)[net.SUBJECT], 1)
    log_odds = np.full_like(rough, -np.inf)
    log_odds[cells.y :, cells.x :][: cells.height, : cells.width] = cv2.resize(seen, cells[2:])
    return Closeup(log_odds, worth)


def _crop_around(subject: NDArray[np.bool_], margin: float) -> Box | None:
    parts = cast(Integers, cv2.connectedComponentsWithStats(subject.view(np.uint8))[2][1:])
    if not len(parts):
        return None
    areas, grid = parts[:, cv2.CC_STAT_AREA], np.array(subject.shape[::-1])
    parts = parts[areas >= _LEAST_PART * areas.max()]
    first, last = parts[:, :2].min(0), (parts[:, :2] + parts[:, 2:4]).max(0)
    extent = np.maximum((last - first) * (1 + 2 * margin), _LEAST_CELLS)
    extent = np.minimum(np.maximum(extent, extent.max() / _MOST_STRETCH), grid).astype(int)
    corner = np.clip((first + last - extent) // 2, 0, grid - extent)
    return Box(*corner.tolist(), *extent.tolist())


def _in_pixels(cells: Box, frame: Scaled) -> Box:
    content, (rows, columns) = frame.content, frame.cells.shape[:2]
    left, right = (content.width * x / columns for x in (cells.x, cells.x + cells.width))
    top, bottom = (content.height * y / rows for y in (cells.y, cells.y + cells.height))
    x, y = min(round(left), content.width - 1), min(round(top), content.height - 1)
    return Box(content.x + x, content.y + y, max(round(right) - x, 1), max(round(bottom) - y, 1))
