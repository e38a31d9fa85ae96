"""The small network, which knows what things and people look like. `training/` makes its file."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from math import log

from streamsal.analysis.methods.network import STRIDE, shipped_network
from streamsal.analysis.methods.protocol import Mapper, OwnMapper, require_whole
from streamsal.analysis.shrinking import Scaled
from streamsal.analysis.subject.curves import logistic
from streamsal.image.planes import resized, scaled_planes
from streamsal.kernels.arrays import Bytes, Floats, buffer

SUBJECT, FACES = range(2)
"""The network's outputs."""
_FRAME_BLOCKS = 30
"""The size at which it sees a frame, in squares of the stride. A fifth more gains under .01 of J."""


@lru_cache(64)
def input_size(width: int, height: int, blocks: int = _FRAME_BLOCKS) -> tuple[int, int]:
    """The input nearest in shape to a picture, among those of nearly that many `blocks` and no more."""
    sides = product(range(2, _FRAME_BLOCKS), repeat=2)
    fitting = (pair for pair in sides if 0.8 * blocks < pair[0] * pair[1] <= blocks)
    across, down = min(fitting, key=lambda pair: abs(log(pair[0] / pair[1] * height / width)))
    return across * STRIDE, down * STRIDE


def log_odds(planes: Bytes, size: tuple[int, int]) -> Floats:
    """Of `SUBJECT` and `FACES` in BGR planes that are scaled to `size`, as (2, height / 4, width / 4)."""
    outputs, _ = shipped_network()(scaled_planes(planes, size[::-1]))
    return _channels_first(outputs[..., : FACES + 1])


def subject_and_features(planes: Bytes) -> tuple[Floats, list[Floats]]:
    """The log odds of `SUBJECT`, and the encoder's features at strides 8, 16 and 32, channels first."""
    outputs, levels = shipped_network()(planes)
    return outputs[..., SUBJECT].copy(), [_channels_first(level) for level in levels[1:]]


def _channels_first(features: Floats) -> Floats:
    planes = buffer(features.shape[2], *features.shape[:2])
    planes[:] = features.transpose(2, 0, 1)
    return planes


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
