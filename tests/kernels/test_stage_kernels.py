"""The subject stage's kernels against their slow twins, on seeded and awkward inputs."""

import cv2
import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import blotchy, grid_sides, seeds
from scenes import backdrop
from scipy import ndimage
from scipy.special import expit

from streamsal.analysis.subject.background import BackgroundMotion
from streamsal.analysis.subject.colours import colour_codes, nearness_to
from streamsal.analysis.subject.edges import EdgeFilter
from streamsal.analysis.subject.enclosure import barriers_of
from streamsal.analysis.subject.settings import Reach
from streamsal.image.flow import flow_between, pulled, pyramid_of
from streamsal.kernels import camera, cues, flow, grids, ridge, votes
from streamsal.kernels.arrays import floats


@given(seeds, grid_sides, grid_sides)
def test_pooling_and_pulling(seed, height, width):
    random = np.random.default_rng(seed)
    values, shifts = (
        random.random((height, width), np.float32),
        np.float32(random.normal(0, 6, (2, height, width))),
    )
    grids.pool(values, pooled := floats(height, width))
    assert pooled == pytest.approx(ndimage.uniform_filter(values, 3, mode="nearest"), abs=1e-5)
    places = np.indices(values.shape) + shifts[::-1]
    for one in (values, np.uint8(255 * values)):
        expected = ndimage.map_coordinates(np.float32(one), places, order=1, mode="nearest")
        assert pulled(one, shifts) == pytest.approx(expected, abs=1e-3)


@given(seeds, grid_sides, grid_sides)
def test_smoothing_along_edges(seed, height, width):
    lab, values = (
        blotchy(seed, height, width),
        np.random.default_rng(seed).random((height, width), np.float32),
    )
    across, down = (
        np.exp(-1 / 20) / (1 + ((np.diff(lab.astype(float), axis=axis).T / [40, 9, 9]) ** 2).sum(axis=2).T)
        for axis in (2, 1)
    )
    expected = naive.recursive_smooth(naive.recursive_smooth(values.T, across.T).T, down)
    EdgeFilter(lab, Reach(20, 40, 9)).smooth(values)
    assert values == pytest.approx(expected, abs=1e-5)


@given(seeds, st.sampled_from([8, 16]), st.sampled_from([8, 16]))
def test_barriers(seed, height, width):
    lab = blotchy(seed, height, width)
    assert np.array_equal(barriers_of(lab, 0), sum(map(naive.barrier_distance, lab)))


def test_a_barrier_is_the_wall_to_climb_and_the_bottom_is_open():
    lab = np.full((3, 32, 40), 100, np.uint8)
    lab[1, 12:, 10:30] = 160
    lab[1, 14:, 12:28] = 100
    barriers = barriers_of(lab, 0)
    assert (barriers[12:, 10:30] == 60).all()
    assert barriers.sum() == 60 * 20 * 20


@given(seeds, st.floats(0, 1), st.integers(1, 20))
def test_colour_votes(seed, weight, step):
    random = np.random.default_rng(seed)
    codes, (subject, nearness) = (
        random.integers(0, 40, 64).astype(np.uint16),
        random.random((2, 64), np.float32),
    )
    counts, cast = random.random((40, 2), np.float32), np.array([subject, (1 - subject) * (nearness + 0.2)])
    expected = (1 - weight) * counts + weight * naive.sums_by_label(cast, codes, 40)
    votes.add_votes(codes, subject, nearness, 0.2, weight, counts)
    assert counts == pytest.approx(expected, abs=1e-4)

    votes.look_up_log_odds(codes, counts, 0.3, odds := floats(8, 8))
    assert odds.reshape(-1) == pytest.approx(
        np.log((counts[codes, 0] + 0.3) / (counts[codes, 1] + 0.3)), abs=1e-3
    )

    votes.spread_votes(counts, step, 0.25, spread := floats(40, 2))
    flat = counts.reshape(-1)
    assert spread.reshape(-1) == pytest.approx(
        flat + 0.25 * np.pad(flat[: -2 * step] + flat[2 * step :], step), 1e-4
    )


def test_colour_bins_are_narrow_near_grey():
    lab = np.full((3, 1, 256), 128, np.uint8)
    lab[2] = np.arange(256)
    widths = np.unique(colour_codes(lab), return_counts=True)[1]
    assert len(widths) == 31
    assert widths[15] == 1 < 10 < widths[1]


def test_nearness_is_a_wide_blur_with_its_peak_at_one():
    subject = floats(96, 128)
    subject[24:48, 72:96] = 1
    blurred = ndimage.gaussian_filter(subject, 12)
    assert nearness_to(subject, 12) == pytest.approx(blurred / blurred.max(), abs=0.1)


@given(seeds)
def test_cues(seed):
    a, b, c, *own = np.random.default_rng(seed).random((5, 8, 16), np.float32)
    cues.appearance(a, b, (0.4, 0.7, 0.9), out := floats(8, 16))
    assert out == pytest.approx(a**0.4 + 0.7 * b + 0.9 * a**0.4 * b, abs=2e-3)
    assert cues.mean_at_peaks(a, b) == pytest.approx(np.average(a, weights=b**4), 1e-4)
    cues.favour(a, b, 0.5, out)
    assert out == pytest.approx(a * (1 + 0.5 * b), 1e-4)
    cues.believe((a, b, c, c), (3.0, -2.0, 1.0, 0.5), 0.7, out)
    assert out == pytest.approx(expit(3 * a - 2 * b + 1.5 * c - 0.7), abs=1e-4)
    cues.prior((a, b, c), (3.0, -2.0, 1.0), 0.7, own[0], 1.5, out)
    assert out == pytest.approx(3 * a - 2 * b + c - 0.7 - 1.5 * own[0] * (1 - a), abs=1e-5)
    cues.rough_subject(a, b, c, out)
    assert out == pytest.approx((a + b * c) / 2, abs=1e-5)
    cues.add_capped(a, b - c, 0.3, 2.0, out)
    assert out == pytest.approx(a + 2 * np.clip(b - c, -0.3, 0.3), abs=1e-5)
    cues.revise(a, b, c, 0.3, 0.9, out)
    assert out == pytest.approx(a + np.minimum(0.3 + c / 0.9, 1) * (b - a), abs=1e-5)
    cues.forget(moved := a.copy(), b, c, 0.3, 0.6, 0.8)
    assert moved == pytest.approx(a * (1 - 0.3 * (1 - b)) * np.interp(c, (0.2, 0.8), (1, 0.4)), abs=1e-5)
    velocity = cues.remember(moved := a.copy(), b, 2.0, 0.25, c, np.array(own))
    assert moved == pytest.approx(0.75 * a + 0.25 * b / 2, abs=1e-5)
    assert velocity == pytest.approx([np.average(one, weights=c + moved**3) for one in own], 1e-4)


@given(seeds, st.integers(1, 40), st.integers(1, 5), st.integers(1, 2))
def test_ridge_regression(seed, features, runs, targets):
    size = features + targets
    old, new = np.random.default_rng(seed).normal(size=(2, size, 16 * runs)).astype(np.float32)
    products, weights = floats(size, size), floats(targets, features)
    ridge.mix_products(old, 1.0, products)
    ridge.mix_products(new, 0.25, products)
    ridge.solve(products, 0.5, weights)
    mixed = 0.75 * old @ old.T + 0.25 * new @ new.T
    expected = np.linalg.solve(
        mixed[:features, :features] + 0.5 * np.eye(features), mixed[:features, features:]
    )
    assert weights == pytest.approx(expected.T, abs=2e-3)


def textured(seed, height, width):
    return cv2.cvtColor(backdrop((width, height), seed, contrast=60), cv2.COLOR_BGR2GRAY)


@given(seeds, st.sampled_from([36, 48, 88]), st.sampled_from([48, 64, 152]))
def test_pyramid(seed, height, width):
    expected, margin = np.float32(blotchy(seed, height, width)[0]), flow.MARGIN
    for level in pyramid_of(np.uint8(expected)):
        padded = np.pad(expected, margin, "edge")
        assert np.array_equal(level[: len(padded), : padded.shape[1]], padded)
        expected = cv2.resize(expected, None, fx=0.5, fy=0.5)


@given(seeds, st.floats(-5, 5), st.floats(-5, 5), st.integers(-15, 15))
def test_flow_finds_a_shift_whatever_the_exposure(seed, across, down, brighter):
    earlier, shifts = textured(seed, 88, 152), np.full((2, 88, 152), [[[across]], [[down]]], np.float32)
    now = cv2.convertScaleAbs(pulled(earlier, shifts), beta=brighter)
    found = flow_between(pyramid_of(now), pyramid_of(earlier), (1, 2, 2))
    assert np.median(np.hypot(*(found - shifts))) < 0.25


@given(seeds, st.sampled_from([36, 48, 88]), st.sampled_from([48, 64, 152]))
def test_flow_between_unrelated_frames_is_finite(seed, height, width):
    first, second, _ = blotchy(seed, height, width)
    assert np.isfinite(flow_between(pyramid_of(first), pyramid_of(second * (seed % 2)), (2, 2, 2))).all()


@given(seeds, st.sampled_from([40, 48]), st.sampled_from([56, 64]), st.booleans())
def test_the_cameras_field_is_found_beside_a_moving_thing(seed, height, width, resting):
    random, (y, x) = np.random.default_rng(seed), np.mgrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    field = np.float32(
        np.tensordot(random.uniform(0.4, 1, (2, 6)), [x * 0 + 2, x, y, x * x, x * y, y * y], 1)
    )
    earlier, measured = textured(seed, height, width), field.copy()
    measured[:, 10:25, 15:35] -= 4
    now = cv2.convertScaleAbs(earlier if resting else pulled(earlier, field), alpha=0.9, beta=-0.8)
    move = BackgroundMotion(height, width).move(measured, now, earlier, floats(height, width))
    assert move.field == pytest.approx(field * (not resting), abs=0.2)
    assert (move.speed == 0) == resting
    assert resting or move.exposure == pytest.approx(0.9, abs=0.01)


@given(seeds)
def test_evidence_of_motion(seed):
    random, grey = np.random.default_rng(seed), blotchy(seed, 8, 16)[0]
    guesses = np.float32(random.uniform(0, 255, (2, 8, 16)))
    field, measured, own = np.float32(random.normal(0, 2, (3, 2, 8, 16)))
    errors, (down, across) = np.abs((guesses + 8) * 1.1 - grey - 8), np.indices((8, 16)) + field[::-1]
    in_view = (np.abs(down - 3.5) <= 4) & (np.abs(across - 7.5) <= 8)
    camera.compare_guesses(grey, 1.1, field, *guesses)
    assert guesses == pytest.approx(np.array([(errors[0] - errors[1]) * in_view, errors[1]]), abs=1e-3)
    gains = np.interp(guesses[0], (10, 90), (0, 1))
    camera.own_motion(measured, field, 2.0, 0.45, (10.0, 90.0), own, guesses[0])
    assert own == pytest.approx((measured - field) / 2, abs=1e-5)
    assert guesses[0] == pytest.approx(np.hypot(*own) ** 0.45 * gains, abs=1e-3)
