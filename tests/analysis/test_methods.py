"""The contract that every method keeps, raw and with the subject stage."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import FrozenInstanceError

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import SAMPLES, centre_of, disc_mask, disc_scene, moving_disc, overlap

import streamsal
from streamsal import Detector, FPisa, Net, Pisa, Sbd


@pytest.fixture(
    params=[(method, raw) for method in ("fpisa", "pisa", "sbd", "net") for raw in (True, False)], ids=str
)
def chosen(request):
    return dict(zip(("method", "raw"), request.param, strict=True))


def test_finds_a_disc(chosen):
    saliency = streamsal.saliency(disc_scene((0.6, 0.45)), **chosen)
    assert (saliency.dtype, saliency.shape) == (np.uint8, (180, 320))
    assert overlap(saliency, disc_mask((0.6, 0.45))) > 0.6


def test_finds_the_cup_in_a_photograph(chosen):
    saliency = streamsal.saliency(cv2.imread(SAMPLES / "coffee.jpg"), **chosen)
    assert saliency[60:300, 170:410].mean() > 4 * saliency[:, 520:].mean() + 30


def test_repeats_itself_in_two_threads(chosen):
    def maps(_):
        detector = Detector(**chosen)
        return [detector(image) for image in moving_disc(5)]

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(maps, range(2))
    assert np.array_equal(first, second)
    assert np.array_equal(first, maps(0))


@pytest.mark.parametrize("colour", [(0, 0, 0), (128, 128, 128), (255, 255, 255), (10, 200, 90)])
def test_a_flat_frame_gives_zeros_even_after_a_subject(chosen, colour):
    detector = Detector(**chosen)
    detector(disc_scene((0.5, 0.5)))
    assert not detector(np.full((180, 320, 3), colour, np.uint8)).any()


@pytest.mark.parametrize("ground", [0, 128, 255])
def test_a_flat_border_works(chosen, ground):
    image = disc_scene((0.5, 0.5), behind=np.full((180, 320, 3), ground, np.uint8), radius=0.25)
    assert overlap(streamsal.saliency(image, **chosen), disc_mask((0.5, 0.5), radius=0.25)) > 0.7


@settings(max_examples=10)
@given(st.lists(st.tuples(*[st.sampled_from([1, 2, 3, 7, 33, 64, 301, 2000])] * 2), min_size=2, max_size=2))
def test_any_size_and_a_change_of_size(chosen, shapes):
    detector, random = Detector(**chosen), np.random.default_rng(0)
    for shape in shapes:
        for _ in range(2):
            assert detector(random.integers(0, 256, (*shape, 3), np.uint8)).shape == shape
    image = disc_scene((0.6, 0.45))
    assert np.array_equal(detector(image), streamsal.saliency(image, **chosen))


def test_grey_bgra_and_strided_images():
    image = disc_scene((0.6, 0.45))
    expected, grey = streamsal.saliency(image), cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    frozen = image.copy()
    frozen.flags.writeable = False
    for same in (
        np.dstack([image, grey]),
        np.asfortranarray(image),
        image.repeat(2, 1)[:, ::2],
        image[::-1, :, ::-1].copy()[::-1, :, ::-1],
        frozen,
    ):
        assert np.array_equal(streamsal.saliency(same), expected)
    assert np.array_equal(streamsal.saliency(grey), streamsal.saliency(np.dstack([grey] * 3)))


def test_results_are_new_arrays_or_the_callers():
    detector, (first, second) = Detector(raw=True), moving_disc(20)[::19]
    kept = detector(first)
    copy, out = kept.copy(), np.zeros((180, 640), np.uint8)[:, ::2]
    assert detector(second, out=out) is out
    assert np.array_equal(kept, copy)
    assert np.array_equal(out, detector(second))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"image": None}, "imread"),
        ({"image": np.zeros((4, 4, 3))}, "uint8, not float64"),
        ({"image": np.zeros((4, 4, 2), np.uint8)}, "shape"),
        ({"image": np.zeros((0, 4, 3), np.uint8)}, "empty"),
        ({"image": np.zeros((4, 4), np.uint8), "out": np.zeros((4, 5), np.uint8)}, "out"),
        ({"image": np.zeros((4, 4), np.uint8), "time": float("nan")}, "finite"),
    ],
)
def test_a_wrong_array_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Detector()(**arguments)


@pytest.mark.parametrize("kind", [FPisa, Pisa])
@pytest.mark.parametrize("part", ["colour", "structure", "centre_prior", "border_prior"])
def test_each_component_can_be_left_out(kind, part):
    image = cv2.imread(SAMPLES / "coffee.jpg")
    whole, without = (
        streamsal.saliency(image, method, raw=True) for method in (kind(), kind(**{part: False}))
    )
    assert without.max() > 200
    assert np.abs(whole.astype(int) - without).mean() > 1


def test_settings_are_frozen_and_checked():
    with pytest.raises(FrozenInstanceError):
        Sbd().ridge = 1
    for make in (
        lambda: Pisa(colour=False, structure=False),
        lambda: FPisa(smoothing_arm=99),
        lambda: Sbd(ridge=0),
        lambda: Sbd(patch_size=2.5),
        lambda: Pisa(centre_falloff=float("nan")),
        lambda: FPisa(cluster_divisors=(1,)),
        lambda: FPisa(tolerance="60"),
        lambda: streamsal.stream("a.mp4", max_frames=2.5),
        lambda: streamsal.stream("a.mp4", threads=1.5),
        lambda: Detector("nope"),
    ):
        with pytest.raises(streamsal.UsageError, match=r"must be|Choose from"):
            make()


class Redness:
    def prepare(self, height, width):
        return lambda image: (image[..., 2] > 180).astype(np.float32)


@pytest.mark.parametrize("raw", [True, False])
def test_a_callers_own_method(clip, raw):
    assert overlap(Detector(Redness(), raw)(disc_scene((0.6, 0.45))), disc_mask((0.6, 0.45))) > 0.9
    assert centre_of(next(streamsal.stream(clip, Redness(), raw)).saliency) == pytest.approx(
        (0.3, 0.45), abs=0.02
    )


@pytest.mark.parametrize(
    ("method", "shortest"), [(FPisa(), 18), (Pisa(), 6), (Sbd(), 64), (Net(), 1)], ids=type
)
def test_sizes_are_checked_before_a_kernel_sees_them(method, shortest):
    for size in ((shortest - 1, 200), (200, shortest - 1), (0, 0), (100.5, 100), (10**5, 10**5)):
        with pytest.raises(streamsal.UsageError):
            method.prepare(*size)
    mapper, image = method.prepare(shortest, shortest), disc_scene((0.5, 0.5), size=(shortest, shortest))
    assert 0 <= mapper(image).min() <= mapper(image).max() <= 1
    for other in (image[1:], image[..., 0], np.float32(image)):
        with pytest.raises(streamsal.UsageError):
            mapper(other)


def test_a_callers_method_fails_with_its_own_error(clip):
    class Forgetful:
        def prepare(self, height, width):
            return lambda image: np.load("weights.npy")

    with pytest.raises(FileNotFoundError, match=r"weights\.npy") as raised:
        streamsal.retarget(clip, "out.mp4", "1:1", method=Forgetful())
    assert not isinstance(raised.value, streamsal.StreamsalError)
