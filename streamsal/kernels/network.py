"""The whole network as one kernel, which works through a table of steps."""

import numpy as np

from streamsal.kernels import layers
from streamsal.kernels.arrays import Bytes, Floats, Records
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.layers import TILE

STEM, MIX, SPREAD, GATE, ADD, ADD_DOUBLED = range(6)
"""The kinds of step, named after their functions in `layers`."""

_FEATURES = np.dtype([("start", np.int64), ("stride", np.int64), ("channels", np.int64)])
"""Where a layer's values lie in the memory. `start` is a multiple of the input's area."""
STEP = np.dtype(
    [
        ("kind", np.int64),
        ("activation", np.int64),
        ("source", _FEATURES),
        ("target", _FEATURES),
        ("bounds", np.int64, 3),
    ]
)
"""`bounds` are those of two runs of weights. Only a gate has a second."""


@inline
def _shape(features: np.void, height: int, width: int) -> tuple[int, int, int]:
    return height // features["stride"], width // features["stride"], features["channels"]


@inline
def _size(features: np.void, area: int) -> int:
    return area // features["stride"] ** 2 * features["channels"]


@kernel
def run(planes: Bytes, steps: Records, weights: Floats, memory: Floats) -> None:
    """`weights` and `memory` are flat. The source of a stem or a gate is only scratch."""
    _, height, width = planes.shape
    area = height * width
    for step in steps:
        one, other, bounds = step["source"], step["target"], step["bounds"]
        rest, target_rest = memory[one["start"] * area :], memory[other["start"] * area :]
        source = rest[: _size(one, area)].reshape(_shape(one, height, width))
        target = target_rest[: _size(other, area)].reshape(_shape(other, height, width))
        first, second = weights[bounds[0] : bounds[1]], weights[bounds[1] : bounds[2]]
        if step["kind"] == STEM:
            padded = rest[: (1 + height) * (1 + width) * 3].reshape((1 + height, 1 + width, 3))
            layers.stem(planes, first.reshape((1, -1, TILE)), padded, target)
        elif step["kind"] == MIX:
            layers.mix(source, first.reshape((-1, 1 + one["channels"], TILE)), step["activation"], target)
        elif step["kind"] == SPREAD:
            layers.spread(source, first.reshape((-1, one["channels"])), step["activation"], target)
        elif step["kind"] == GATE:
            squeeze = first.reshape((-1, 1 + other["channels"], TILE))
            layers.gate(target, squeeze, second.reshape((-1, 1 + one["channels"], TILE)), rest)
        elif step["kind"] == ADD:
            layers.add(source, target)
        else:
            layers.add_doubled(source, target)
