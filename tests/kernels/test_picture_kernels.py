"""The kernels that touch whole pictures against their slow twins, on seeded and awkward inputs."""

import cv2
import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import blotchy, grid_sides, seeds

from streamsal.analysis import enlarge
from streamsal.analysis.subject.curves import Ramp
from streamsal.image.parts import parts_of
from streamsal.image.picture import Box, Encoding, Picture
from streamsal.image.planes import grey_of, lab_of, packed, scale_plane
from streamsal.kernels import masks, paint, scaling
from streamsal.kernels.arrays import floats
from streamsal.kernels.bars import lit_shares
from streamsal.kernels.hdr import tone_map
from streamsal.reframing.framing import _resample
from streamsal.sources import hdr

sides, lengths = st.integers(1, 14), st.sampled_from([1, 2, 7, 8, 15, 16, 17, 63, 64, 65, 130, 700])


@given(seeds, lengths, lengths, lengths, lengths, st.integers(0, 3))
def test_scaling(seed, height, width, new_height, new_width, margin):
    plane, new_height = blotchy(seed, height + margin, width + margin)[0], max(new_height, height // 16)
    scale_plane(plane, (margin, margin, width, height), out := np.zeros((new_height, new_width), np.uint8))
    expected = naive.scaled_rows(plane[margin:, margin:], new_height, at_once=True)
    expected = naive.scaled_rows(expected.T, new_width, at_once=False).T
    # Each halving across rounds, and each one down costs a bit of the rows' weights.
    assert np.abs(out - expected).max() < 2 + np.log2(max(width / new_width, 1)) / 2 + height / new_height / 2


@given(st.integers(0, 255), st.sampled_from([1, 50, 30_000]), st.booleans())
def test_scaling_keeps_a_plain_colour_at_any_ratio(value, side, upright):
    shape = (side, 3) if upright else (3, side)
    scale_plane(np.full(shape, value, np.uint8), (0, 0, *shape[::-1]), out := np.zeros((9, 21), np.uint8))
    assert (out == value).all()


@given(seeds, sides, grid_sides)
def test_block_means(seed, height, width):
    planes = blotchy(seed, 3 * height, 3 * width)
    scaling.block_means(planes, cells := np.zeros((3, height, width), np.uint8))
    assert cells == pytest.approx(planes.reshape(3, height, 3, width, 3).mean(axis=(2, 4)), abs=0.5)


@given(seeds, st.sampled_from([15, 255]))
def test_lab_and_grey(seed, brightest):
    planes = np.random.default_rng(seed).integers(0, brightest, (3, 16, 24), np.uint8, endpoint=True)
    planes[:, 0, :8] = 255 * np.indices((2, 2, 2)).reshape(3, 8)
    assert lab_of(planes) == pytest.approx(naive.lab(planes), abs=1)
    assert grey_of(planes) == pytest.approx(
        np.float32(cv2.cvtColor(packed(planes), cv2.COLOR_BGR2GRAY)), abs=1
    )


@given(seeds, sides, st.integers(1, 70))
def test_packing(seed, height, width):
    planes = blotchy(seed, height, width)
    picture = Picture(
        (planes[0], *(plane[::2, ::2].copy() for plane in planes[1:])), width, height, Encoding.BT601
    )
    expected = (
        np.dstack([*picture.scaled((width, height)), np.ones((height, width))]) @ Encoding.BT601.to_bgr[:3].T
    )
    assert picture.packed() == pytest.approx(np.clip(expected, 0, 255), abs=0.51)


@given(st.tuples(*[st.integers(0, 255)] * 3), st.sampled_from(Encoding))
def test_colours_survive_every_encoding(bgr, encoding):
    picture = Picture.blank(5, 3, encoding)
    for plane, value in zip(picture.planes, encoding.values(bgr), strict=True):
        plane.fill(value)
    assert picture.packed()[1, 4].astype(int) == pytest.approx(bgr, abs=2)


@given(
    seeds,
    grid_sides,
    grid_sides,
    st.sampled_from([0.5, 1, 4.1, 13]),
    st.sampled_from(Encoding),
    st.booleans(),
)
def test_guided_enlargement(seed, rows, columns, scale, encoding, steep):
    guide, width, height = blotchy(seed, rows, columns), int(scale * columns), int(scale * rows) + 1
    saliency = cv2.resize(np.random.default_rng(seed).random((3, 3), np.float32), (columns, rows))
    ramp = Ramp(0.45, 0.5, 0.55) if steep else Ramp()
    picture, content = Picture.blank(width + 2, height + 4, encoding), Box(2, 4, width, height)
    for plane, values in zip(picture.planes, np.moveaxis(encoding.values(packed(guide)), 2, 0), strict=True):
        plane[:] = cv2.resize(np.ascontiguousarray(values), plane.shape[::-1])
    found = enlarge.Estimate(saliency, enlarge.fitted(guide, saliency, ramp), content).enlarged(picture)

    levels = (np.minimum(saliency, ramp.ceiling) - ramp.low) / (ramp.high - ramp.low) * 255
    fits = cv2.resize(
        cv2.blur(
            naive.guided_filter(packed(guide), levels, enlarge._SOFTNESS),
            (3, 3),
            borderType=cv2.BORDER_REPLICATE,
        ),
        (width, height),
    )
    whole = (
        plane.repeat(step, 0).repeat(step, 1)
        for plane, step in zip(picture.planes, encoding.steps, strict=True)
    )
    pixels = (
        np.dstack([*(plane[content.slices] for plane in whole), np.ones((height, width))]) @ encoding.to_bgr.T
    )
    assert np.abs(found[content.slices] - np.clip((fits * pixels).sum(axis=2), 0, 255)).max() < 2
    assert found.sum() == found[content.slices].sum()


@given(st.floats(2, 5), st.floats(0.3, 1))
def test_resampling_lands_on_fractions_of_a_pixel(start, step):
    ramp, out = np.uint8(np.arange(20)[:, None] * np.full(7, 12)), np.zeros((10, 7), np.uint8)
    _resample(ramp, 7, np.arange(8.0), start + step * np.arange(11), out)
    assert out[:, 3] == pytest.approx(12 * (start + step * (np.arange(10) + 0.5) - 0.5), abs=0.7)


@given(seeds, st.integers(1, 12), st.integers(1, 40), st.floats(0.2, 4), st.booleans())
def test_resampling(seed, height, width, widest, shifted):
    random = np.random.default_rng(seed)
    plane, out = random.integers(0, 256, (20, 50), np.uint8), np.zeros((height, width), np.uint8)
    rows = np.minimum(random.uniform(0.1, widest, height + 1).cumsum(), 20)
    columns = np.minimum(random.uniform(0.1, widest, width + 1).cumsum(), 45)
    if shifted:
        columns = random.uniform(0, 45 - width) + np.arange(width + 1)
    _resample(plane, 45, columns, rows, out)
    expected = naive.resampled_rows(naive.resampled_rows(plane[:, :45], rows).T, columns).T
    assert out == pytest.approx(np.clip(expected, 0, 255), abs=0.8)


@given(seeds, sides, st.integers(1, 70), st.tuples(st.floats(-1, 1), st.floats(0, 1)), st.booleans())
def test_painting(seed, height, width, cover, halved):
    random = np.random.default_rng(seed)
    levels = saliency = random.integers(0, 256, (height, width), np.uint8) * (np.arange(width) > seed % 50)
    if halved:
        even = np.pad(saliency, ((0, height % 2), (0, width % 2)), "edge")
        levels = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    plane, behind = random.integers(0, 256, (2, *levels.shape), np.uint8)
    level, cubic, out = levels / 255, np.float32([-30, 200, 400, -290]), behind.copy()
    paint.reveal(plane, saliency, halved, out)
    assert out == pytest.approx(level * plane + (1 - level) * behind, abs=0.51)
    paint.tint(plane, saliency, halved, cover, cubic, out)
    opacity = np.maximum(np.interp(level, (0, 1), cover), 0)
    tinted = opacity * np.clip(np.polyval(cubic[::-1], level), 0, 255) + (1 - opacity) * plane
    assert out == pytest.approx(tinted, abs=0.51)


@given(seeds, sides, st.integers(1, 70), st.integers(0, 255))
def test_a_mask_is_cut_and_its_changes_listed(seed, height, width, level):
    random, saliency = np.random.default_rng(seed), blotchy(seed, height + 1, width + 2)[0]
    cells, line = random.integers(0, 2, (4, 4), np.uint8), np.zeros(2 * (width + masks.STRIP), np.uint8)
    rows, columns = (np.sort(random.integers(0, 4, side, np.int32)) for side in (height, width))
    left, top, right, bottom = masks.cut(
        saliency, (2, 1), level, cells, columns, rows, line, mask := np.ones((height, width), np.uint8)
    )
    assert np.array_equal(mask, cells[rows][:, columns] & (saliency[1:, 2:] >= level))
    assert cv2.boundingRect(mask) == (left, top, right - left, bottom - top) if mask.any() else right <= left
    expected = np.flatnonzero(np.diff(mask.T, prepend=0, append=0))
    assert masks.list_changes(mask, height + 1, np.zeros(1, np.int32)) == len(expected)
    masks.list_changes(mask, height + 1, places := np.zeros(len(expected), np.int32))
    assert np.array_equal(np.sort(places), expected)


@given(seeds, sides, sides, st.integers(1, 30))
def test_lines_are_lit_if_lighter_than_the_outermost(seed, count, samples, lightest):
    planes, lit = (
        np.random.default_rng(seed).integers(0, lightest, (3, count, samples), np.uint8),
        floats(count),
    )
    bar = np.sort(planes.max(axis=0)[[0, -1]])[:, samples * 3 // 4].max()
    assert lit_shares(tuple(planes.reshape(3, -1)), (0, samples, 1, samples), (14, 2), lit) == (bar <= 14)
    assert bar > 14 or lit == pytest.approx((planes.max(axis=0) > bar + 2).mean(axis=1))


@given(
    st.integers(200, 800), st.integers(480, 544), st.integers(480, 544), st.sampled_from([hdr.PQ, hdr.HLG])
)
def test_tone_mapping(luma, blue, red, transfer):
    planes = (np.full((3, 6), luma, np.uint16), *(np.full((2, 3), one, np.uint16) for one in (blue, red)))
    tables, curve = hdr._tables(transfer, 9, 9), (0.7, transfer == hdr.HLG)
    out = Picture.blank(6, 3, Encoding.BT709)
    tone_map(planes, tables, curve, (floats(4, 3), floats(4, 3)), out.planes)
    for plane, value in zip(out.planes, naive.tone_mapped((luma, blue, red), tables, *curve), strict=True):
        assert plane == pytest.approx(np.full(plane.shape, value), abs=3)


@given(seeds, sides, st.integers(1, 40), st.sampled_from([0, 0.2, 0.6, 1]))
def test_parts_are_measured_as_opencv_measures_them(seed, height, width, density):
    weights = np.random.default_rng(seed).random((height, width), np.float32)
    labels, parts = parts_of(weights < density, weights)
    _, expected, stats, _ = cv2.connectedComponentsWithStats(np.uint8(weights < density))
    stats[:, 2:4] += stats[:, :2]
    assert np.array_equal(labels, expected)
    assert parts == pytest.approx(np.c_[stats, np.bincount(expected.ravel(), weights.ravel())][1:])
