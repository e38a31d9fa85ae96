"""What following sees of a frame: its colours, and the network's look at a crop."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from streamsal.analysis.methods import net
from streamsal.analysis.shrinking import Scaled, crop_around
from streamsal.analysis.subject.colours import colour_codes
from streamsal.image.picture import Box
from streamsal.image.planes import packed
from streamsal.kernels.arrays import Bytes, Doubles, Floats, Halves

_SIDE = 192
"""Of the network's input. At 160, J is about .01 lower."""
_BORDER, _LEAST_CELLS = 2, 14
"""A crop has this many cells around its margin, and at least this many across."""
_SUREST = 6
"""The most log odds that the network is believed."""


class Look(NamedTuple):
    crop: Box
    log_odds: Floats
    """That each cell of the crop belongs to some subject."""
    features: list[Floats]


@dataclass(frozen=True, eq=False)
class Scene:
    frame: Scaled
    time: float

    @property
    def shape(self) -> tuple[int, ...]:
        return self.frame.shape

    @cached_property
    def codes(self) -> Halves:
        return colour_codes(self.frame.lab)

    @cached_property
    def image(self) -> Bytes:
        """The grid as a BGR image."""
        return packed(self.frame.cells)

    @cached_property
    def salient(self) -> NDArray[np.bool_]:
        """The cells of every subject that the network finds in the whole frame."""
        odds = net.log_odds(self.frame.planes, net.input_size(*self.frame.content[2:]))[net.SUBJECT]
        return cv2.resize(odds, self.shape[::-1]) > 0

    def look_at(self, middle: Doubles, extent: Doubles, margin: float) -> Look:
        crop = crop_around(
            middle, np.maximum(extent * (1 + 2 * margin) + 2 * _BORDER, _LEAST_CELLS), self.shape
        )
        odds, features = net.subject_and_features(self.frame.crop(crop, _SIDE))
        return Look(crop, np.clip(cast(Floats, cv2.resize(odds, crop[2:])), -_SUREST, _SUREST), features)

    def filled_out(self, crop: Box, log_odds: Floats) -> Floats:
        """Log odds on the whole grid, which are as low as can be outside the crop."""
        whole = np.full(self.shape, -np.inf, np.float32)
        whole[crop.slices] = log_odds
        return whole
