"""The small network, which knows what things and people look like. `training/` makes its file."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from itertools import product
from math import log
from typing import cast

import cv2
import numpy as np

from streamsal.analysis.methods.protocol import Mapper, OwnMapper, require_whole
from streamsal.analysis.shrinking import Scaled
from streamsal.analysis.subject.curves import logistic
from streamsal.image.planes import resized, scaled_planes
from streamsal.kernels.arrays import Bytes, Floats, floats

SUBJECT, FACES = range(2)
"""The network's outputs."""
_STRIDE = 32
"""The network halves a picture five times, so this has to divide its sides."""
_FRAME_BLOCKS = 30
"""The size at which it sees a frame, in squares of the stride. A fifth more gains under .01 of J."""
_SIZES_KEPT = 8


@lru_cache(64)
def input_size(width: int, height: int, blocks: int = _FRAME_BLOCKS) -> tuple[int, int]:
    """The input nearest in shape to a picture, among those of nearly that many `blocks` and no more."""
    sides = product(range(2, _FRAME_BLOCKS), repeat=2)
    fitting = (pair for pair in sides if 0.8 * blocks < pair[0] * pair[1] <= blocks)
    across, down = min(fitting, key=lambda pair: abs(log(pair[0] / pair[1] * height / width)))
    return across * _STRIDE, down * _STRIDE


class _Network:
    """The network, set up for one input size."""

    def __init__(self, width: int, height: int) -> None:
        weights = (files(__package__) / "net.onnx").read_bytes()
        self._layers = cv2.dnn.readNetFromONNX(np.frombuffer(weights, np.uint8))
        self._input = floats(1, 3, height, width)

    def __call__(self, planes: Bytes, outputs: list[str]) -> list[Floats]:
        self._input[0] = scaled_planes(planes, self._input.shape[2:])
        self._layers.setInput(self._input)
        return [cast(Floats, batch[0]) for batch in self._layers.forward(outputs)]


class _Networks(threading.local):
    """A network holds its buffers, so each thread has its own."""

    def __init__(self) -> None:
        self.of_size = lru_cache(_SIZES_KEPT)(_Network)


_networks = _Networks()


def log_odds(planes: Bytes, size: tuple[int, int]) -> Floats:
    """Of `SUBJECT` and `FACES` in BGR planes that are scaled to `size`, as (2, height / 4, width / 4)."""
    return _networks.of_size(*size)(planes, ["log_odds"])[0]


def subject_and_features(planes: Bytes) -> tuple[Floats, list[Floats]]:
    """The log odds of `SUBJECT`, and the encoder's features at strides 8, 16 and 32, channels first."""
    outputs = ["log_odds", "features_8", "features_16", "features_32"]
    odds, *features = _networks.of_size(*planes.shape[:0:-1])(planes, outputs)
    return odds[SUBJECT], features


@dataclass(frozen=True)
class Net:
    """Whole subjects, from a network of under a million weights."""

    def prepare(self, height: int, width: int) -> Mapper:
        require_whole(1, 2**15, height=height, width=width)
        return _NetMapper(height, width)


class _NetMapper(OwnMapper):
    def __init__(self, height: int, width: int) -> None:
        self._size = across, down = input_size(width, height)
        super().__init__((height, width), (down // 2, across // 2))

    def of(self, frame: Scaled) -> Floats:
        # Log odds place an outline between cells, so they are enlarged before they become a map.
        return logistic(resized(log_odds(frame.planes, self._size)[SUBJECT], self._map_shape))
