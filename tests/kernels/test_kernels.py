"""Kernels against their slow twins, on seeded and awkward inputs."""

import cv2
import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from streamsal.analysis import enlarge
from streamsal.analysis.methods.descriptors import ColourDescriptor, Regions
from streamsal.analysis.methods.pisa import cheapest_level
from streamsal.analysis.subject.enclosure import barrier_distance
from streamsal.image.picture import Encoding, Picture
from streamsal.kernels import (
    clusters,
    colour,
    crosses,
    geodesic,
    gradients,
    paint,
    patches,
    resample,
    ridge,
    superpixels,
    votes,
)
from streamsal.kernels.arrays import floats
from streamsal.sources import hdr

seeds, sides = st.integers(0, 10_000), st.integers(3, 14)


def blotchy(seed, height, width):
    """Planes with regions of like colour, so that arms have all lengths."""
    random = np.random.default_rng(seed)
    coarse = random.integers(0, 200, (3, height // 3 + 1, width // 3 + 1)).repeat(3, 1).repeat(3, 2)
    return np.uint8(coarse[:, :height, :width] + random.integers(0, 40, (3, height, width)))


def grown(planes, limit, tolerance):
    regions = Regions(*planes.shape[1:])
    regions.grow(planes, limit, tolerance)
    return regions


@given(seeds, st.integers(1, 14), st.integers(1, 14), st.integers(0, 20), st.integers(0, 255))
def test_arms_and_their_sums(seed, height, width, limit, tolerance):
    planes = blotchy(seed, height, width)
    regions = grown(planes, limit, tolerance)
    assert np.array_equal(regions.arms, naive.arms(planes, limit, tolerance))
    regions.words[:] = planes[0]
    regions.sum()
    assert np.array_equal(regions.words, naive.region_sums(planes[0].astype(int), regions.arms))


def filtered(values, regions):
    words, result = regions.words.reshape(-1), floats(*values.shape)
    codes, table = np.uint8(np.rint(values * 255)).reshape(-1), np.float32(np.arange(256)[:, None] / 255)
    crosses.pack_pairs(codes, np.zeros_like(codes), table, words)
    regions.sum()
    regions.sum()
    crosses.unpack_means(words, result.reshape(-1))
    return result


@given(seeds, sides, sides)
def test_one_filtering_equals_the_cost_volume_of_24_slices(seed, height, width):
    planes = blotchy(seed, height, width)
    regions, fused = grown(planes, 5, 60), planes[1] / 255
    volume = naive.cross_filter((23 * fused[..., None] - np.arange(24)) ** 2, regions.arms)
    cheapest, second = np.moveaxis(np.sort(volume)[..., :2], 2, 0)
    clear = second - cheapest > 0.1
    assert np.array_equal(cheapest_level(filtered(fused, regions), 24)[clear], volume.argmin(axis=2)[clear])


def test_the_longest_arms_do_not_overflow():
    planes = np.full((3, 140, 140), 255, np.uint8)
    regions = grown(planes, crosses.LONGEST_SMOOTHING_ARM, 0)
    assert filtered(np.ones((140, 140)), regions) == pytest.approx(1, abs=1e-3)
    shares = np.zeros((28, 140 * 140), np.uint8)
    ColourDescriptor(regions, crosses.LONGEST_VOTING_ARM).describe(planes, shares)
    assert (shares[11] == 255).all()


@given(seeds, sides, sides)
def test_colour_histograms(seed, height, width):
    planes = blotchy(seed, height, width)
    regions, shares = grown(planes, 4, 50), np.zeros((28, height * width), np.uint8)
    ColourDescriptor(regions, 4).describe(planes, shares)
    lightness = cv2.cvtColor(cv2.merge(list(planes)), cv2.COLOR_BGR2Lab)[..., :1]
    sums = naive.region_sums(np.maximum(1 - np.abs(lightness / 255 * 11 - np.arange(12)), 0), regions.arms)
    assert (
        pytest.approx((sums / sums.sum(axis=2, keepdims=True)).reshape(-1, 12), abs=0.025)
        == shares[:12].T / 255
    )


@given(seeds, sides, sides)
def test_orientations(seed, height, width):
    planes = blotchy(seed, height, width)
    angles, magnitudes = np.zeros((height, width), np.uint8), floats(height, width)
    gradients.orientations(planes, angles, magnitudes)
    dx, dy = naive.gradients(planes)
    assert magnitudes[:, 1:-1] == pytest.approx(np.hypot(dx, dy) ** 0.5, rel=1e-3)
    error = (angles[:, 1:-1] / gradients.ANGLE_STEPS - np.arctan2(dy, dx) / np.pi + 0.5) % 1 - 0.5
    assert np.abs(error).max() < 0.007


@given(seeds, st.integers(1, 5), st.integers(1, 9))
def test_each_block_keeps_a_steepest_pixel(seed, rows, columns):
    planes, kept = blotchy(seed, 3 * rows, 3 * columns), np.zeros((3, rows, columns), np.uint8)
    gradients.keep_steepest(planes, np.zeros(3 * columns, np.int32), kept)
    strength = np.pad(np.hypot(*naive.gradients(planes)), ((0, 0), (1, 1)))
    for y, x in np.ndindex(rows, columns):
        block = np.s_[3 * y : 3 * y + 3, 3 * x : 3 * x + 3]
        steepest = np.moveaxis(planes, 0, 2)[block][np.isclose(strength[block], strength[block].max())]
        assert kept[:, y, x].tolist() in steepest.tolist()


@given(seeds, st.integers(1, 700), st.sampled_from([19, 35]), st.integers(1, 64))
def test_each_pixel_joins_its_cheapest_seed(seed, pixels, rows, count):
    random = np.random.default_rng(seed)
    features, centres = (
        random.integers(0, 256, (rows, pixels), np.uint8),
        np.float32(random.integers(0, 256, (count, rows))),
    )
    labels = np.zeros(pixels, np.uint8)
    clusters.assign(
        features, centres, floats((rows + 2) * clusters.BLOCK), np.zeros(clusters.BLOCK, np.int32), labels
    )
    costs = naive.joining_costs(features, centres)
    assert costs[np.arange(pixels), labels] == pytest.approx(costs.min(axis=1), rel=1e-3)


@given(seeds, st.integers(1, 20), st.integers(30, 300))
def test_mahalanobis(seed, size, count):
    values = np.float32(np.random.default_rng(seed).random(count + 2 * size))
    offsets = np.arange(size, dtype=np.int32) * 2
    vectors = values[np.arange(count)[:, None] + offsets].astype(float)
    inverse = np.linalg.inv(np.linalg.cholesky(np.atleast_2d(np.cov(vectors.T)) + 0.01 * np.eye(size)))
    columns = -(-size // patches.TERMS) * patches.TERMS
    whitening, distances = floats(1, size, columns + 1), floats(1, count)
    whitening[0, :, :size], whitening[0, :, -1] = np.tril(inverse), -inverse @ vectors.mean(axis=0)
    patches.mahalanobis(values, offsets, whitening, floats((columns + 2) * patches.BLOCK), distances)
    expected = cdist(vectors.mean(axis=0)[None], vectors, "mahalanobis", VI=inverse.T @ inverse)
    assert distances == pytest.approx(expected, abs=1e-3)


@given(seeds, st.integers(2, 40))
def test_shortest_paths(seed, count):
    random = np.random.default_rng(seed)
    edges = (random.random((count, count)) + 0.1) * (random.random((count, count)) < 0.2)
    edges = np.maximum(edges, edges.T)
    lengths = np.float32(np.where(edges, edges, superpixels.UNREACHED))
    superpixels.shortest_paths(lengths, floats(count))
    assert np.minimum(lengths, 1e6) == pytest.approx(np.minimum(shortest_path(edges), 1e6), rel=1e-4)


@given(seeds, sides, st.integers(1, 80))
def test_recursive_smoothing(seed, height, width):
    values, links = np.random.default_rng(seed).random((2, height, width), np.float32)
    expected = naive.recursive_smooth(values, links)
    geodesic.sweep_smooth(values, links)
    assert values == pytest.approx(expected, abs=1e-5)


def test_barrier_distance_is_the_wall_to_climb_and_the_bottom_is_open():
    channel = np.full((30, 40), 100, np.uint8)
    channel[10:, 10:30] = 160
    channel[12:, 12:28] = 100
    barriers = barrier_distance(channel)
    assert (barriers[10:, 10:30] == 60).all()
    assert barriers.sum() == 60 * 20 * 20


@given(seeds, sides, sides)
def test_guided_enlargement(seed, height, width):
    image = cv2.merge(list(blotchy(seed, height, width)))
    saliency = np.random.default_rng(seed).random((height, width), np.float32)
    large = Picture.from_bgr(cv2.resize(image, (4 * width + 1, 3 * height)))
    estimate = enlarge.Fitter(height, width)(image, saliency, large.whole)
    fits = cv2.resize(
        cv2.blur(naive.guided_filter(image, 255.0 * saliency, enlarge._SOFTNESS), (3, 3)),
        (large.width, large.height),
    )
    expected = np.clip((fits[..., :3] * large.packed()).sum(axis=2) + fits[..., 3], 0, 255)
    assert estimate.enlarged(large) == pytest.approx(expected, abs=1.5)


@given(st.tuples(*[st.integers(0, 255)] * 3), st.sampled_from(Encoding))
def test_colours_survive_every_encoding(bgr, encoding):
    picture = Picture.blank(5, 3, encoding)
    for plane, value in zip(picture.planes, encoding.values(bgr), strict=True):
        plane.fill(value)
    assert picture.packed()[1, 4].astype(int) == pytest.approx(bgr, abs=2)


@given(st.floats(2, 5), st.floats(0.3, 1))
def test_resampling_lands_on_fractions_of_a_pixel(start, step):
    ramp, out = np.uint8(np.arange(20)[:, None] * np.full(7, 12)), np.zeros((10, 7), np.uint8)
    resample.resample_rows(ramp, 0, start + step * np.arange(11), floats(7), out)
    assert out[:, 3] == pytest.approx(12 * (start + step * (np.arange(10) + 0.5) - 0.5), abs=0.6)


@given(seeds, st.integers(1, 12), st.floats(0.2, 4))
def test_resampling(seed, count, widest):
    random = np.random.default_rng(seed)
    plane, out = random.integers(0, 256, (20, 9), np.uint8), np.zeros((count, 6), np.uint8)
    edges = np.minimum(random.uniform(0.1, widest, count + 1).cumsum(), 20)
    resample.resample_rows(plane, 3, edges, floats(6), out)
    assert out == pytest.approx(naive.resampled_rows(plane[:, 3:], edges), abs=0.6)


@given(seeds, st.integers(1, 12))
def test_seeds_are_those_of_greedy_k_means_plus_plus(seed, count):
    random = np.random.default_rng(seed)
    samples, draws = (
        np.float32(random.integers(0, 256, (19, 30))),
        np.float32(random.exponential(size=(12, 3, 30))),
    )
    chosen = floats(count, 19)
    assert clusters.choose_seeds(samples, draws, floats(2, 30), chosen) == count
    assert np.array_equal(chosen, samples.T[naive.joining_seeds(samples, draws, count)])
    two_kinds = np.ascontiguousarray(samples[:, [0, 1] * 15])
    assert clusters.choose_seeds(two_kinds, draws, floats(2, 30), chosen) == min(count, 2)


@given(seeds, st.integers(1, 90), st.integers(1, 4))
def test_sums_of_members(seed, pixels, step):
    random = np.random.default_rng(seed)
    features, labels = (
        random.integers(0, 256, (19, pixels), np.uint8),
        random.integers(0, 5, pixels, np.uint8),
    )
    places, sums = random.random((2, pixels), np.float32), np.ones((5, 19), np.float32)
    clusters.sum_members(features, places, labels, step, sums)
    values = np.vstack([np.ones(pixels), places, features[3:]])
    assert sums == pytest.approx(naive.sums_by_label(values[:, ::step], labels[::step], 5), rel=1e-4)

    superpixels.sum_by_label(places, places[0], np.int32(labels), sums := np.ones((5, 3), np.float32))
    assert sums == pytest.approx(naive.sums_by_label(values[[1, 2, 0]] * places[0], labels, 5), rel=1e-4)


@given(seeds, sides, st.integers(32, 50), st.integers(0, 6))
def test_each_pixel_is_claimed_by_the_nearest_centre_in_reach(seed, height, width, reach):
    random = np.random.default_rng(seed)
    features = random.random((12, height, width), np.float32)
    centres = np.float32(random.random((4, 12)) * ([1] * 10 + [height, width]))
    labels = np.full((height, width), 9, np.int32)
    superpixels.claim_nearest(features, centres, reach, labels)
    distances = naive.nearest_centres(features, centres, reach, superpixels.WINDOW)
    covered = np.isfinite(distances.min(axis=0))
    assert (labels[~covered] == 9).all()
    chosen = np.take_along_axis(distances, labels[None] % 9, 0)[0]
    assert chosen[covered] == pytest.approx(distances.min(axis=0)[covered], rel=1e-3)


@given(seeds, sides, sides)
def test_superpixels_that_touch_are_linked(seed, height, width):
    random = np.random.default_rng(seed)
    labels, colours = random.integers(0, 12, (height, width), np.int32), random.random((12, 3), np.float32)
    superpixels.link_neighbours(labels, colours, lengths := floats(12, 12))
    touching = np.zeros((12, 12), bool)
    touching[labels[:-1, :-1], labels[:-1, 1:]] = touching[labels[:-1, :-1], labels[1:, :-1]] = True
    linked = (touching | touching.T) & ~np.eye(12, dtype=bool)
    assert lengths == pytest.approx(
        np.where(linked, cdist(colours, colours), superpixels.UNREACHED), rel=1e-4
    )


@given(seeds, st.integers(1, 9), st.integers(1, 40))
def test_sums_of_patch_products(seed, size, count):
    random = np.random.default_rng(seed)
    values, offsets = random.random(100, np.float32), random.integers(0, 50, size, np.int32)
    corners, sums = random.integers(0, 50, count, np.int32), np.zeros((size + 1, size + 1))
    patches.sum_products(values, offsets, corners, floats(size + 1, count), sums)
    vectors = np.vstack([values[offsets[:, None] + corners], np.ones(count)])
    assert sums == pytest.approx(vectors @ vectors.T)


@given(seeds, sides, st.integers(1, 80))
def test_barrier_sweeps(seed, height, width):
    values, one, other = np.random.default_rng(seed).integers(0, 256, (3, height, width), np.uint8)
    low, high = np.minimum(one, other), np.maximum(one, other)
    expected = naive.swept_barriers(values, low, high)
    geodesic.sweep_barriers(values, low, high)
    assert np.array_equal((low, high), expected)


@given(seeds, st.integers(1, 30))
def test_link_strengths(seed, offset):
    lab, links = np.random.default_rng(seed).integers(0, 256, (3, 70), np.uint8), floats(70)
    geodesic.link_strengths(lab, offset, (0.9, 40.0, 5.0), links)
    steps = (lab[:, :-offset].astype(float) - lab[:, offset:]) / [[40], [5], [5]]
    assert links == pytest.approx(np.r_[0.9 / (1 + (steps**2).sum(axis=0)), np.zeros(offset)], rel=1e-3)


@given(seeds, st.floats(0, 1), st.integers(1, 6))
def test_colour_votes(seed, weight, step):
    random = np.random.default_rng(seed)
    codes, cast = random.integers(0, 10, 50).astype(np.uint16), random.random((2, 50), np.float32)
    counts = random.random((10, 2), np.float32)
    expected = (1 - weight) * counts + weight * naive.sums_by_label(cast, codes, 10)
    votes.add_votes(codes, *cast, weight, counts)
    assert counts == pytest.approx(expected, abs=1e-4)

    votes.look_up_odds(codes, counts, 0.3, odds := floats(50))
    assert odds == pytest.approx((counts[codes, 0] + 0.3) / (counts[codes, 1] + 0.3), rel=1e-3)

    flat, spread = counts.reshape(-1), floats(20)
    votes.spread_votes(flat, step, 0.25, spread)
    neighbours = np.pad(flat[: -2 * step] + flat[2 * step :], step)
    assert spread == pytest.approx(flat + 0.25 * neighbours, rel=1e-4)


@given(seeds, sides, st.integers(1, 70), st.tuples(st.floats(-1, 1), st.floats(0, 1)))
def test_painting(seed, height, width, cover):
    plane, saliency, behind = np.random.default_rng(seed).integers(0, 256, (3, height, width), np.uint8)
    level, cubic, out = saliency / 255, np.float32([-30, 200, 400, -290]), behind.copy()
    paint.reveal(plane, saliency, out)
    assert out == pytest.approx(level * plane + (1 - level) * behind, abs=0.51)
    paint.tint(plane, saliency, cover, cubic, out)
    opacity = np.maximum(np.interp(level, (0, 1), cover), 0)
    tinted = opacity * np.clip(np.polyval(cubic[::-1], level), 0, 255) + (1 - opacity) * plane
    assert out == pytest.approx(tinted, abs=0.51)


@given(seeds, sides, st.integers(1, 70))
def test_packing(seed, height, width):
    planes, matrix = blotchy(seed, height, width), Encoding.BT601.to_bgr
    colour.to_packed(*planes, matrix, out := np.zeros((height, 3 * width), np.uint8))
    expected = np.clip(np.dstack([*planes, np.ones((height, width))]) @ matrix[:3].T, 0, 255)
    assert out.reshape(height, width, 3) == pytest.approx(expected, abs=0.51)


@given(
    st.integers(200, 800), st.integers(480, 544), st.integers(480, 544), st.sampled_from([hdr.PQ, hdr.HLG])
)
def test_tone_mapping(luma, blue, red, transfer):
    planes = (np.full((3, 6), luma, np.uint16), *(np.full((2, 3), one, np.uint16) for one in (blue, red)))
    tables, curve = hdr._tables(transfer, 9, 9), (0.7, transfer == hdr.HLG)
    out = Picture.blank(6, 3, Encoding.BT709)
    colour.tone_map(planes, tables, curve, (floats(4, 3), floats(4, 3)), out.planes)
    for plane, value in zip(out.planes, naive.tone_mapped((luma, blue, red), tables, *curve), strict=True):
        assert plane == pytest.approx(np.full(plane.shape, value), abs=3)


@given(seeds, st.integers(1, 40), st.integers(1, 70))
def test_ridge_regression(seed, features, samples):
    old, new = np.random.default_rng(seed).normal(size=(2, features + 1, samples)).astype(np.float32)
    products, weights = floats(features + 1, features + 1), floats(features)
    ridge.mix_products(old, 1.0, products)
    ridge.mix_products(new, 0.25, products)
    ridge.solve(products, 0.5, weights)
    mixed = 0.75 * old @ old.T + 0.25 * new @ new.T
    expected = np.linalg.solve(mixed[:-1, :-1] + 0.5 * np.eye(features), mixed[-1, :-1])
    assert weights == pytest.approx(expected, abs=2e-3)
