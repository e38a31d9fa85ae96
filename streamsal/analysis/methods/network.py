"""The network as steps for its kernel. `training/model.py` has it in PyTorch, and names the layers."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import as_file, files
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamsal.kernels import network
from streamsal.kernels.arrays import Bytes, Floats, buffer, rounded_up
from streamsal.kernels.layers import HARD_SWISH, LINEAR, PIXELS, RELU, TILE
from streamsal.kernels.vectors import LANES

STRIDE = 32
"""The network halves a picture five times, so this has to divide its sides."""
_ACTIVATIONS = RELU, RELU, HARD_SWISH, HARD_SWISH
"""Of the encoder's levels, at strides 4, 8, 16 and 32."""
_ONE, _OTHER, _LEVELS = 0, 5, 10
"""Places in the memory, in values for each pixel of the input: two for any layer, then one for each level."""


class _Features(NamedTuple):
    start: int
    stride: int
    channels: int

    def within(self, memory: Floats, height: int, width: int) -> Floats:
        shape = height // self.stride, width // self.stride, self.channels
        return np.ndarray(shape, np.float32, memory[self.start * height * width :])


class Network:
    """It holds only weights, so any thread may call it."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            plan = _Plan(dict(stored))
        self._levels = list(_encoded(plan))
        self._outputs = _decoded(plan, self._levels)
        self._steps = np.array(plan.steps, network.STEP)
        self._weights = np.concatenate(plan.weights, axis=None, out=buffer(plan.size))

    def __call__(self, planes: Bytes) -> tuple[Floats, list[Floats]]:
        """The outputs and each level's features, channels last."""
        _, height, width = planes.shape
        assert height % STRIDE == width % STRIDE == 0 and height * width >= PIXELS * STRIDE**2
        memory = buffer((_LEVELS + len(self._levels)) * height * width)
        network.run(planes, self._steps, self._weights, memory)
        levels = [level.within(memory, height, width) for level in self._levels]
        return self._outputs.within(memory, height, width), levels


@cache
def shipped_network() -> Network:
    with as_file(files(__package__) / "net.npz") as path:
        return Network(path)


def _encoded(plan: _Plan) -> Iterator[_Features]:
    """The last features of each level."""
    features = plan.stem("encoder.stem", _ONE, _OTHER)
    for level, activation in enumerate(_ACTIVATIONS):
        names = (f"encoder.levels.{level}.{block}" for block in count())
        for name in takewhile(lambda name: plan.has(f"{name}.spread"), names):
            wide = features
            if plan.has(f"{name}.expand"):
                wide = plan.mix(f"{name}.expand", features, _ONE, activation)
            wide = plan.spread(f"{name}.spread", wide, _OTHER, activation, 4 << level)
            if plan.has(f"{name}.gate.widen"):
                plan.gate(f"{name}.gate", wide, _ONE)
            if (features.stride, features.channels) == (wide.stride, plan.outputs(f"{name}.project")):
                plan.add(network.ADD, plan.mix(f"{name}.project", wide, _ONE), features)
            else:
                features = plan.mix(f"{name}.project", wide, _LEVELS + level)
        yield features


def _decoded(plan: _Plan, levels: list[_Features]) -> _Features:
    features = plan.mix("top", levels[-1], _ONE, RELU)
    plan.gate("gate", features, _OTHER)
    for index, skipped in enumerate(levels[-2::-1]):
        coarse = plan.mix(f"doublings.{index}.reduce", features, _OTHER)
        features = plan.mix(f"doublings.{index}.skip", skipped, _ONE)
        plan.add(network.ADD_DOUBLED, coarse, features)
        features = plan.spread(f"doublings.{index}.spread", features, _OTHER, RELU, features.stride)
        features = plan.mix(f"doublings.{index}.mix", features, _ONE, RELU)
    return plan.mix("head", features, _OTHER)


class _Plan:
    """Collects steps and their weights. A layer is given its name, its source and where to put its result."""

    def __init__(self, arrays: dict[str, Floats]) -> None:
        self._arrays = arrays
        self.steps: list[object] = []
        self.weights: list[Floats] = []
        self.size = 0

    def has(self, name: str) -> bool:
        return f"{name}.weights" in self._arrays

    def outputs(self, name: str) -> int:
        """With outputs of 0 to fill the last vector."""
        return rounded_up(len(self._arrays[f"{name}.biases"]), LANES)

    def stem(self, name: str, start: int, scratch: int) -> _Features:
        return self.add(network.STEM, _Features(scratch, 1, 3), _Features(start, 2, TILE), self._tiled(name))

    def mix(self, name: str, source: _Features, start: int, activation: int = LINEAR) -> _Features:
        target = _Features(start, source.stride, self.outputs(name))
        return self.add(network.MIX, source, target, self._tiled(name), activation=activation)

    def spread(self, name: str, source: _Features, start: int, activation: int, stride: int) -> _Features:
        target = _Features(start, stride, source.channels)
        return self.add(network.SPREAD, source, target, self._rows(name), activation=activation)

    def gate(self, name: str, features: _Features, scratch: int) -> None:
        squeezed = _Features(scratch, features.stride, self.outputs(f"{name}.squeeze"))
        self.add(
            network.GATE, squeezed, features, self._tiled(f"{name}.squeeze"), self._tiled(f"{name}.widen")
        )

    def add(
        self, kind: int, source: _Features, target: _Features, *weights: Floats, activation: int = LINEAR
    ) -> _Features:
        bounds = np.cumsum([self.size, *(one.size for one in weights), 0, 0])[:3]
        self.steps.append((kind, activation, source, target, bounds))
        self.weights += weights
        self.size = int(bounds[-1])
        return target

    def _rows(self, name: str) -> Floats:
        """A column for each output: its bias, and then its weights by row, column and input."""
        weights, biases = self._arrays[f"{name}.weights"], self._arrays[f"{name}.biases"]
        return np.vstack([biases, weights.transpose(2, 3, 1, 0).reshape(-1, len(biases))])

    def _tiled(self, name: str) -> Floats:
        rows = self._rows(name)
        padded = np.pad(rows, [(0, 0), (0, -rows.shape[1] % TILE)])
        return padded.reshape(len(rows), -1, TILE).swapaxes(0, 1)
