"""What following sees of a frame: its colours, and the network's look at a crop."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from streamsal.analysis.methods import net
from streamsal.analysis.shrinking import Scaled, crop_around
from streamsal.analysis.subject.colours import colour_codes, lab_planes
from streamsal.image.picture import Box
from streamsal.kernels.arrays import Bytes, Doubles, Floats
from streamsal.kernels.votes import Codes

_SIDE, FINE_SIDE = 160, 192
"""Of the network's input: in every frame, and where a thing is first picked out."""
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
        return self.frame.cells.shape[:2]

    @cached_property
    def codes(self) -> Codes:
        return colour_codes(lab_planes(self.frame.cells))

    @cached_property
    def grey(self) -> Bytes:
        return cast(Bytes, cv2.cvtColor(self.frame.cells, cv2.COLOR_BGR2GRAY))

    @cached_property
    def salient(self) -> NDArray[np.bool_]:
        """The cells of every subject that the network finds in the whole frame."""
        odds = net.log_odds(self.frame.image, net.input_size(*self.frame.content[2:]))[net.SUBJECT]
        return cv2.resize(odds, self.shape[::-1]) > 0

    def look_at(self, middle: Doubles, extent: Doubles, margin: float, side: int = _SIDE) -> Look:
        crop = crop_around(
            middle, np.maximum(extent * (1 + 2 * margin) + 2 * _BORDER, _LEAST_CELLS), self.shape
        )
        odds, features = net.subject_and_features(self.frame.crop(crop, side))
        return Look(crop, np.clip(cast(Floats, cv2.resize(odds, crop[2:])), -_SUREST, _SUREST), features)

    def filled_out(self, crop: Box, log_odds: Floats) -> Floats:
        """Log odds on the whole grid, which are as low as can be outside the crop."""
        whole = np.full(self.shape, -np.inf, np.float32)
        whole[crop.slices] = log_odds
        return whole
