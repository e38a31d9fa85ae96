"""The network's layers against their slow twins, and the whole of it at every shape of input."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import seeds

from streamsal.analysis.methods.network import shipped_network
from streamsal.kernels import layers
from streamsal.kernels.arrays import floats

sides, activations = st.integers(3, 9), st.integers(0, 2)
channels = st.integers(1, 6).map(lambda vectors: 8 * vectors)


def normal(random, *shape):
    return random.standard_normal(shape, np.float32)


def mixed(values, tiles, outputs):
    biases, *rows = np.hstack(tiles)[:, :outputs]
    return values @ np.array(rows) + biases


def tiles_for(random, inputs, outputs):
    return normal(random, -(-outputs // layers.TILE), 1 + inputs, layers.TILE)


@given(seeds, sides, st.integers(6, 20))
def test_the_stem(seed, height, width):
    random = np.random.default_rng(seed)
    planes, tiles = random.integers(0, 256, (3, 2 * height, 2 * width), np.uint8), tiles_for(random, 27, 16)
    layers.stem(
        planes, tiles, normal(random, 1 + 2 * height, 1 + 2 * width, 3), out := floats(height, width, 16)
    )
    around = naive.neighbourhoods(planes.transpose(1, 2, 0), 2).reshape(height, width, 27)
    assert out == pytest.approx(naive.activated(mixed(around, tiles, 16), layers.HARD_SWISH), abs=0.01)


@given(seeds, sides, sides, channels, channels, activations)
def test_mixing_channels(seed, height, width, inputs, outputs, activation):
    random = np.random.default_rng(seed)
    source, tiles = normal(random, height, width, inputs), tiles_for(random, inputs, outputs)
    layers.mix(source, tiles, activation, out := floats(height, width, outputs))
    assert out == pytest.approx(naive.activated(mixed(source, tiles, outputs), activation), abs=1e-4)


@given(seeds, sides, sides, channels, st.integers(1, 2), activations)
def test_filtering_each_channel(seed, height, width, count, stride, activation):
    random = np.random.default_rng(seed)
    source, weights = normal(random, stride * height, stride * width, count), normal(random, 10, count)
    layers.spread(source, weights, activation, out := floats(height, width, count))
    sums = (naive.neighbourhoods(source, stride) * weights[1:]).sum(axis=2) + weights[0]
    assert out == pytest.approx(naive.activated(sums, activation), abs=1e-4)


@given(seeds, sides, sides, channels, channels)
def test_the_gate(seed, height, width, count, squeezed):
    random = np.random.default_rng(seed)
    features = normal(random, height, width, count)
    squeeze, widen = tiles_for(random, count, squeezed), tiles_for(random, squeezed, count)
    narrow = np.maximum(mixed(features.mean(axis=(0, 1)), squeeze, squeezed), 0)
    expected = features * np.clip(mixed(narrow, widen, count) / 6 + 0.5, 0, 1)
    layers.gate(features, squeeze, widen, normal(random, (len(squeeze) + len(widen)) * layers.TILE))
    assert features == pytest.approx(expected, abs=1e-4)


@given(seeds, sides, sides, channels)
def test_doubling(seed, height, width, count):
    random = np.random.default_rng(seed)
    coarse, features = normal(random, height, width, count), normal(random, 2 * height, 2 * width, count)
    expected = np.maximum(features + cv2.resize(coarse, None, fx=2, fy=2), 0)
    layers.add_doubled(coarse, features)
    assert features == pytest.approx(expected, abs=1e-5)


@given(seeds, st.integers(2, 14), st.integers(3, 14), st.booleans())
def test_the_network_owes_nothing_to_earlier_calls_or_other_threads(seed, down, across, turned):
    shape = (32 * across, 32 * down) if turned else (32 * down, 32 * across)
    first, second = np.random.default_rng(seed).integers(0, 256, (2, 3, *shape), np.uint8)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda one: shipped_network()(one)[0].copy(), [first, second, second, first]))
    assert np.isfinite(results).all()
    assert np.array_equal(results[:2], results[:1:-1])
    assert not np.array_equal(*results[:2])
