"""The vector primitives, the functions built on them, and buffers."""

import gc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import seeds
from scipy.special import expit

from streamsal.analysis.subject.curves import logistic, ramp
from streamsal.kernels import arrays, maths
from streamsal.kernels.arrays import buffer, floats
from streamsal.kernels.compiling import kernel
from streamsal.kernels.loads import load, load_padded, store, store_first
from streamsal.kernels.vectors import RUN


@kernel
def copy_some(source, start, count, out):
    store_first(out, 1, load_padded(source, start, RUN), count)


@given(st.integers(1, 40), st.integers(-15, 39), st.integers(1, 20))
def test_parts_of_vectors_stay_within_their_arrays(length, start, count):
    start, around = min(start, length - 1), np.arange(100, dtype=np.float32)
    source, out = around[30 : 30 + length], np.full(20, -1, np.float32)
    copy_some(source, start, count, out)
    expected = np.pad(source, RUN)[start + RUN :][: min(count, RUN)]
    assert out.tolist() == [-1, *expected, *[-1] * (19 - len(expected))]


@kernel
def curves(values, rank, out):
    for index in range(0, len(values), RUN):
        store(out, (0, index), maths.logarithm(load(values, index, RUN)))
        store(out, (1, index), maths.two_to_the(load(out, (0, index), RUN)))
    return maths.ranked(values, rank)


@given(seeds, st.integers(0, 63))
def test_logarithms_powers_and_ranks(seed, rank):
    values, out = np.float32(np.exp(np.random.default_rng(seed).uniform(-20, 20, 64))), floats(2, 64)
    assert curves(values, rank, out) == np.sort(values)[rank]
    assert out[0] == pytest.approx(np.log2(values), abs=2e-4)
    assert out[1] == pytest.approx(values, rel=2e-4)
    assert maths.extremes_and_mean(values) == pytest.approx((values.min(), values.max(), values.mean()), 1e-5)


@given(seeds, st.integers(1, 9), st.integers(1, 30))
def test_curves_of_any_shape(seed, height, width):
    values = np.float32(np.random.default_rng(seed).normal(0, 5, (height, 2 * width)))[:, ::2]
    values[0, 0] = -np.inf
    assert logistic(values) == pytest.approx(expit(values), abs=1e-4)
    assert ramp(values, -1, 3) == pytest.approx(np.interp(values, (-1, 3), (0, 1)), abs=1e-6)


@given(seeds, st.floats(0.3, 0.7))
def test_sharpening_reaches_both_ends_and_blanks_a_flat_map(seed, middle):
    values = np.random.default_rng(seed).random(48, np.float32) * 7 + 2
    curve = expit(9 * ((values - values.min()) / np.ptp(values) - middle))
    maths.sharpen(values, middle, 9.0)
    assert values == pytest.approx((curve - curve.min()) / np.ptp(curve), abs=1e-3)
    assert (values.min(), values.max()) == (0, 1)
    maths.sharpen(flat := np.full(48, 3, np.float32), middle, 9.0)
    assert not flat.any()


@pytest.mark.parametrize("view", [lambda a: a, lambda a: a[1, ::2], lambda a: a.T.view(np.int32), memoryview])
def test_a_buffer_is_lent_again_only_when_nothing_shows_it(view):
    gc.collect()
    first = buffer(3, 500)
    address, kept = first.ctypes.data, view(first)
    del first
    others = [buffer(3, 500) for _ in range(50)]
    assert address not in [other.ctypes.data for other in others]
    del kept
    assert buffer(3, 500).ctypes.data == address
    assert address % 64 == 0


def test_spare_buffers_are_given_up():
    frames = [buffer(2**22, dtype=np.uint8) for _ in range(40)]
    del frames
    others = [buffer(2**25, dtype=np.uint8) for _ in range(len(arrays._spare[2**25]) + 1)]
    assert others
    assert sum(size * len(blocks) for size, blocks in arrays._spare.items()) <= arrays._MOST_SPARE
