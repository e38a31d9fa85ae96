"""PISA's kernels against their slow twins, on seeded and awkward inputs."""

import cv2
import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import blotchy, grid_sides, seeds

from streamsal.analysis.methods.descriptors import ColourDescriptor, Crosses, StructureDescriptor, ring_rows
from streamsal.image.planes import lab_of
from streamsal.kernels import clusters, contrast, crosses, gradients
from streamsal.kernels.arrays import floats
from streamsal.kernels.clusters import FIRST_BIN

small_sides, spacings = st.sampled_from([8, 16]), st.sampled_from([1, 2, 4])


def summed(words, arms, limit):
    width = words.shape[1]
    crosses.sum_regions(
        words, arms, limit, np.zeros(width + 1, np.uint64), np.ones((ring_rows(limit), width), np.uint64)
    )


def filtered(levels, arms, limit, steps):
    words, result = np.ones(arms.shape[1:], np.uint64), floats(*arms.shape[1:])
    crosses.sow(levels, words)
    summed(words, arms, limit)
    summed(words, arms, limit)
    crosses.reap(words, levels, steps, result)
    return result


@given(seeds, small_sides, small_sides, st.integers(0, 20), st.integers(0, 20), st.integers(0, 255))
def test_arms_and_their_sums(seed, height, width, limit, cut, tolerance):
    planes = blotchy(seed, height, width)
    arms = Crosses((height, width), limit).grown(planes, tolerance)
    assert np.array_equal(arms, naive.arms(planes, limit, tolerance))
    summed(words := np.uint64(planes[0]), arms, cut)
    assert np.array_equal(words, naive.region_sums(planes[0].astype(int), np.minimum(arms, cut)))


@given(seeds, small_sides, small_sides)
def test_one_filtering_equals_the_cost_volume_of_24_slices(seed, height, width):
    planes = blotchy(seed, height, width)
    arms = Crosses((height, width), 5).grown(planes, 60)
    volume = naive.cross_filter((23 * (planes[1, ..., None] / 255) - np.arange(24)) ** 2, arms)
    cheapest, second = np.moveaxis(np.sort(volume)[..., :2], 2, 0)
    clear = second - cheapest > 0.1
    assert np.array_equal(filtered(planes[1], arms, 5, 23)[clear], volume.argmin(axis=2)[clear])


@given(seeds, spacings, st.integers(0, 60))
def test_a_lattice_is_spread_over_its_regions(seed, spacing, tolerance):
    planes, lattice = blotchy(seed, 16, 16), np.s_[spacing // 2 :: spacing, spacing // 2 :: spacing]
    arms, levels = Crosses((16, 16), 3).grown(planes, tolerance), planes[2][lattice].copy()
    sown = np.zeros((16, 16, 2))
    sown[lattice] = np.dstack([levels, np.ones_like(levels)])
    sums, counts = np.moveaxis(naive.region_sums(naive.region_sums(sown, arms), arms), 2, 0)
    expected = np.where(counts, sums / np.maximum(counts, 1), levels.repeat(spacing, 0).repeat(spacing, 1))
    assert filtered(levels, arms, 3, 255) == pytest.approx(expected, abs=1.5)


def test_the_longest_arms_do_not_overflow():
    planes, longest = np.full((3, 144, 144), 255, np.uint8), crosses.LONGEST_SMOOTHING_ARM
    arms = Crosses((144, 144), longest).grown(planes, 0)
    assert (filtered(planes[0], arms, longest, 255) == 255).all()
    descriptor = ColourDescriptor((144, 144), 1, crosses.LONGEST_VOTING_ARM)
    descriptor.describe(planes, arms)
    assert (descriptor.features[..., FIRST_BIN + crosses.BINS + 11] == 255).all()


@given(seeds, small_sides, small_sides, spacings)
def test_colour_histograms(seed, height, width, spacing):
    planes, lattice = blotchy(seed, height, width), np.s_[spacing // 2 :: spacing, spacing // 2 :: spacing]
    arms, descriptor = (
        Crosses((height, width), 6).grown(planes, 50),
        ColourDescriptor((height, width), spacing, 3),
    )
    common = descriptor.describe(planes, arms)
    lightness, a, b = lab_of(planes)[..., None] / 255 * 11
    positions = [(np.clip(a - 2, 0, 7), 8), (np.clip(b - 2, 0, 7), 8), (lightness, 12)]
    votes = np.dstack([np.maximum(1 - np.abs(one - np.arange(bins)), 0) for one, bins in positions])
    sums = naive.region_sums(votes, np.minimum(arms, 3))[lattice]
    shares = descriptor.features[..., FIRST_BIN : FIRST_BIN + 28] / 255
    assert shares == pytest.approx(3 * sums / sums.sum(axis=2, keepdims=True), abs=0.025)
    colours = np.dstack(planes)[lattice]
    assert np.array_equal(descriptor.features[..., :3], colours)
    counts = np.sort(np.unique(colours.reshape(-1, 3).astype(int) * 12 // 256, axis=0, return_counts=True)[1])
    assert common == np.count_nonzero(counts.cumsum() > counts.sum() // 20)


def test_structure_histograms_see_the_direction_of_stripes():
    stripes, descriptor = np.uint8(np.arange(16) % 4 // 2 * 200), StructureDescriptor((16, 16), 2, 3)
    for planes, bins in (
        (np.tile(stripes, (3, 16, 1)), [0, 7]),
        (np.tile(stripes[:, None], (3, 1, 16)), [3, 4]),
    ):
        descriptor.describe(planes, None)
        assert (descriptor.features[..., FIRST_BIN:][..., bins] == 127).all()


@given(seeds, grid_sides, grid_sides)
def test_orientations(seed, height, width):
    planes, codes = blotchy(seed, height, width), np.zeros((2, height, width), np.uint8)
    gradients.orientations(planes, floats(height, width), codes)
    dx, dy = (np.pad(one[1:-1], 1, "edge") for one in naive.gradients(planes))
    assert codes[1] == pytest.approx(
        cv2.normalize(np.hypot(dx, dy) ** 0.5, None, 0, 255, cv2.NORM_MINMAX), abs=0.51
    )
    error = (codes[0] / gradients.ANGLE_STEPS - np.arctan2(dy, dx) / np.pi + 0.5) % 1 - 0.5
    assert np.abs(error).max() < 0.007


@given(seeds, st.integers(3, 5), small_sides)
def test_each_block_keeps_a_steepest_pixel(seed, rows, columns):
    planes, kept = blotchy(seed, 3 * rows, 3 * columns), np.zeros((3, rows, columns), np.uint8)
    gradients.keep_steepest(planes, kept)
    steps = (np.abs(np.roll(planes.astype(int), 1, axis) - np.roll(planes, -1, axis)) for axis in (1, 2))
    steepness = np.minimum(sum(steps).max(axis=0), 255)
    for y, x in np.ndindex(rows, columns):
        block, inner = np.s_[3 * y : 3 * y + 3, 3 * x : 3 * x + 3], 0 < y < rows - 1 and 0 < x < columns - 1
        steepest = np.dstack(planes)[block][steepness[block] >= steepness[block].max() * inner]
        assert kept[:, y, x].tolist() in steepest.tolist()


def random_features(random, count, bins):
    features = random.integers(0, 256, (count, FIRST_BIN + bins), np.int16)
    features[:, 3] = 0
    return features


@given(seeds, st.integers(1, 300), st.sampled_from([16, 28]), st.integers(1, 64))
def test_each_pixel_joins_its_cheapest_seed(seed, pixels, bins, count):
    random = np.random.default_rng(seed)
    features, centres = random_features(random, pixels, bins), random_features(random, 64, bins)
    centres[count:] = centres[0]
    clusters.assign(
        features.view(np.int32), centres.view(np.int32).T.copy(), count, labels := np.zeros(pixels, np.uint8)
    )
    costs = naive.joining_costs(features.T, centres[:count])
    assert costs[np.arange(pixels), labels] == pytest.approx(costs.min(axis=1), rel=1e-3)


@given(seeds, st.integers(1, 12))
def test_seeds_are_those_of_greedy_k_means_plus_plus(seed, count):
    random = np.random.default_rng(seed)
    features, draws = random_features(random, 30, 16), np.float32(random.exponential(size=(count - 1, 3, 32)))

    def chosen(samples):
        table, found = np.zeros((10, 32), np.int32), np.zeros((10, 64), np.int32)
        clusters.choose_seeds(features.view(np.int32), np.int32(samples), draws, table, floats(3, 32), found)
        return found.T.copy().view(np.int16)

    expected = naive.joining_seeds(features.T, draws[..., :30], count)
    assert np.array_equal(chosen(range(30)), features[expected + [0] * (64 - count)])
    assert len(np.unique(chosen([0, 1] * 15), axis=0)) == min(count, 2)


@given(seeds, st.integers(1, 64), st.sampled_from([0.0, 40.0]))
def test_clusters_are_rated_by_rarity_and_place(seed, count, border):
    random = np.random.default_rng(seed)
    features, labels = random_features(random, 200, 16), random.integers(0, count, 200, np.uint8)
    places = np.float32([1, 50, 0.002, 0]) * np.float32(random.random((200, FIRST_BIN)))
    places[:, contrast.SIZE] = 1
    clusters.sum_members(features, places, labels, sums := np.ones((64, 20), np.float32))
    assert sums == pytest.approx(
        naive.sums_by_label(np.c_[places, features[:, FIRST_BIN:]].T, labels, 64), 1e-4
    )
    contrast.rate(sums, (0.03, border), floats(20, 64), floats(64, 64), ratings := floats(2, 64))
    used = sums[:, 0] > 0
    assert ratings[:, used] == pytest.approx(naive.cluster_ratings(sums[used], 0.03, border), abs=2e-3)
    assert not ratings[0, ~used].any()


def test_clusters_that_are_far_out_by_both_measures_lose_their_structure_contrast():
    colour, structure = (np.float32([np.full(64, value), np.arange(64)]) for value in (0.2, 1.0))
    contrast.fuse(colour, structure, 30, table := np.zeros((64, 64), np.uint8))
    pairs = np.uint8([[30, 63, 40, 50], [63, 30, 50, 40]])
    contrast.look_up_pairs(*pairs, table, levels := np.zeros(4, np.uint8))
    assert levels.tolist() == [153, 153, 51, 0]
