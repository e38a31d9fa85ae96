"""SBD's kernels against their slow twins, on seeded and awkward inputs."""

import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import blotchy, grid_sides, seeds
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist
from scipy.stats import entropy

from streamsal.kernels import patches, superpixels
from streamsal.kernels.arrays import floats, rounded_up


@given(seeds, st.integers(1, 9), st.integers(1, 20), st.integers(0, 6))
def test_features_are_halved_and_padded(seed, height, width, more):
    planes = blotchy(seed, 16, 40)
    patches.describe(planes.reshape(3, -1), features := floats(6, 640))
    blue, green, red = planes.reshape(3, -1) / 255
    lab = naive.lab(planes).reshape(3, -1) / 255
    expected = np.array([*lab, (blue + green + red) / 3, red - green, blue - (green + red) / 2])
    assert features == pytest.approx(expected - expected.mean(axis=1, keepdims=True), abs=3e-3)

    fine = np.random.default_rng(seed).random((2, 2 * height, 2 * width), np.float32)
    patches.halve(fine, half := floats(2, height, width))
    assert half == pytest.approx(fine.reshape(2, height, 2, width, 2).mean(axis=(2, 4)), abs=1e-6)
    patches.pad(half, rows := np.int32([height - 1, 0, 0]), padded := floats(2, 3, width + more))
    assert np.array_equal(
        padded, np.pad(half[:, rows], ((0, 0), (0, 0), (more // 2, more - more // 2)), "edge")
    )


@given(seeds, st.integers(1, 20), st.integers(30, 300))
def test_mahalanobis(seed, size, count):
    values = np.float32(np.random.default_rng(seed).random(count + 2 * size) - 0.4)
    offsets, group = np.arange(size, dtype=np.int32) * 2, np.arange(0, count, 3, np.int32)
    vectors = values[np.arange(count)[:, None] + offsets].astype(float)
    sums, distances = floats(size + 1, size + 1), floats(count)
    patches.sum_products(values, offsets, group, floats(size + 1, rounded_up(len(group), 16)), sums)
    patches.mahalanobis(values, offsets, sums / len(group), 1e-3, floats(size + 1, patches.BLOCK), distances)
    covariance = np.atleast_2d(np.cov(vectors[group].T, bias=True)) + 1e-3 * np.eye(size)
    expected = cdist(vectors[group].mean(axis=0)[None], vectors, "mahalanobis", VI=np.linalg.inv(covariance))
    assert distances == pytest.approx(expected[0], rel=1e-3, abs=1e-3)


@given(seeds, st.integers(2, 90), st.sampled_from([0.9, 30]))
def test_suppression_and_its_entropy(seed, count, highest):
    distances = np.float32(np.random.default_rng(seed).random(count) * highest)
    expected = distances * (distances > distances.mean()) / distances.max() * (distances.max() >= 1)
    found = patches.suppress(distances, floats(patches.LEVELS))
    assert distances == pytest.approx(expected, abs=1e-5)
    assert found == pytest.approx(entropy(np.histogram(expected, 256, (0, 1.001))[0], base=2), abs=0.01)


@given(seeds)
def test_posterior(seed):
    lab, prior = blotchy(seed, 8, 8).reshape(3, -1), np.random.default_rng(seed).random(64, np.float32) ** 4
    patches.posterior(lab, prior, np.uint8(np.arange(256) // 32), floats(3, 2, 256), out := floats(64))
    odds, inside = prior / (1 - prior), prior > 2 * prior.mean()
    for codes in lab // 32:
        subject, rest = (np.bincount(codes[side], minlength=256) + 0.05 for side in (inside, ~inside))
        odds = odds * np.sqrt(subject / subject.sum() / (rest / rest.sum()))[codes]
    assert out == pytest.approx(odds / (1 + odds), abs=1e-4)


@given(seeds)
def test_embedding(seed):
    lab, places = blotchy(seed, 8, 8).reshape(3, -1), np.random.default_rng(seed).random((4, 64), np.float32)
    superpixels.embed(lab, places, features := floats(10, 64), weights := floats(64))
    angles = zip(lab / 255 * np.pi / 2, (1, 2.55, 2.55), strict=True)
    mapped = np.array(
        [*(scale * curve(angle) for angle, scale in angles for curve in (np.cos, np.sin)), *places]
    )
    assert weights == pytest.approx(mapped.mean(axis=1) @ mapped, rel=1e-3)
    assert features * weights == pytest.approx(mapped, abs=1e-3)


@given(seeds, st.integers(1, 90), st.integers(1, 4))
def test_means_by_label(seed, count, step):
    random = np.random.default_rng(seed)
    values, labels = random.random((3, count), np.float32), random.integers(0, 5, count, np.int32)
    superpixels.means_by_label(values[1:], values[0], labels, step, means := np.ones((3, 5), np.float32))
    weighted = np.array([*(values[1:] * values[0]), values[0]])
    *sums, weights = naive.sums_by_label(weighted[:, ::step], labels[::step], 5).T
    assert means == pytest.approx(np.array([*(sums / (weights + 1e-9)), weights]), rel=1e-4)


@given(seeds, grid_sides, st.sampled_from([16, 40]))
def test_each_cell_is_claimed_by_the_nearest_centre_in_reach(seed, height, width):
    random = np.random.default_rng(seed)
    features = random.random((12, height, width), np.float32)
    centres = np.float32(random.random((4, 13)) * ([1] * 10 + [height, width, 1]))
    labels = np.full((height, width), 9, np.int32)
    superpixels.claim_nearest(features.reshape(12, -1), centres.T.copy(), labels)
    distances = naive.nearest_centres(features, centres[:, :-1], superpixels.SPACING)
    covered = np.isfinite(distances.min(axis=0))
    assert (labels[~covered] == 9).all()
    chosen = np.take_along_axis(distances, labels[None] % 9, 0)[0]
    assert chosen[covered] == pytest.approx(distances.min(axis=0)[covered], rel=1e-3)


@given(seeds, st.integers(2, 8), st.floats(0.3, 3))
def test_superpixels_share_along_their_shortest_paths(seed, height, longest):
    random = np.random.default_rng(seed)
    labels, colours = random.integers(0, 32, (height, 16), np.int32), random.random((3, 32), np.float32)
    links, lengths, paths = np.zeros((2 * labels.size, 2), np.int32), floats(2 * labels.size), floats(32, 32)
    count = superpixels.link_neighbours(labels, colours, paths, links, lengths)
    superpixels.shortest_paths(links, lengths[:count], longest, paths)
    touching = np.zeros((32, 32), bool)
    touching[labels[:-1, :-1], labels[:-1, 1:]] = touching[labels[:-1, :-1], labels[1:, :-1]] = True
    expected = np.minimum(shortest_path(touching * cdist(colours.T, colours.T), directed=False), longest)
    assert paths == pytest.approx(expected, abs=0.01)

    members = np.float32(np.bincount(labels.reshape(-1), minlength=32))
    superpixels.share_along_paths(paths, 0.5, colours[0], members, shared := floats(32))
    superpixels.look_up(shared, labels, result := floats(height, 16))
    weights = np.exp(-((paths / 0.5) ** 2) / 2) * (members > 0)
    assert result == pytest.approx((weights @ colours[0] / weights.sum(axis=1))[labels], abs=1e-3)
