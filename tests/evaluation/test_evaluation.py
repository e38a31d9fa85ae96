"""Measures, `eval` and `bench`."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from scenes import SAMPLES, disc_mask, disc_place, disc_scene, moving_disc, write_video
from scipy.stats import mannwhitneyu

from streamsal.evaluation.measures import Flicker, score


def save(path, image):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(path, image)


@pytest.fixture
def pictures():
    """A data set, and imperfect maps from another program."""
    random = np.random.default_rng(0)
    for index in range(6):
        place = 0.3 + 0.12 * index, 0.5
        save(f"set/images/{index}.jpg", disc_scene(place))
        save(f"set/masks/{index}.png", np.uint8(255 * disc_mask(place)))
        guess = cv2.GaussianBlur(
            150 * disc_mask((place[0] - 0.03, 0.55)) + 80 * random.random((180, 320)), (0, 0), 1 + index
        )
        save(f"theirs/{index}.png", np.uint8(guess * (index > 0)))
    return "set"


def test_measures_of_a_known_map():
    mask = np.zeros((10, 10), bool)
    mask[:2] = True
    scores = score(np.uint8(np.roll(mask, 1, axis=0) * 200), mask)
    assert (
        scores.max_f,
        scores.adaptive_precision,
        scores.adaptive_recall,
        scores.mae,
        scores.j,
    ) == pytest.approx((0.5, 0.5, 0.5, 0.2, 1 / 3))
    assert score(np.uint8(mask * 100), mask).j == 0
    assert score(np.uint8(mask * 100), mask).s_measure == pytest.approx(1)


def test_auc_is_the_rank_statistic():
    mask = disc_mask((0.5, 0.5))
    saliency = np.uint8(np.random.default_rng(0).integers(0, 100, mask.shape) + 40 * mask)
    assert score(saliency, mask).auc == pytest.approx(
        mannwhitneyu(saliency[mask], saliency[~mask]).statistic / mask.sum() / (~mask).sum()
    )


def test_flicker_ignores_motion_and_counts_blinking():
    steady, blinking = Flicker(), Flicker()
    for index, image in enumerate(moving_disc(4)):
        saliency = np.uint8(255 * disc_mask(disc_place(index)))
        steady.add(image, saliency)
        blinking.add(image, saliency * (index % 2))
    assert np.mean(steady.changes) < 0.1 * np.mean(blinking.changes)
    assert np.mean(blinking.changes) == pytest.approx(saliency.mean() / 255, abs=0.004)


def test_scores_agree_with_pysodmetrics(cli, pictures, consumer):
    cli("eval", pictures, "--maps", "theirs", "--json", "scores.json")
    ours, theirs = (
        json.loads(Path("scores.json").read_text())["methods"]["theirs"],
        consumer("sod_metrics", "theirs", "set/masks"),
    )
    assert {name: ours[name] for name in theirs} == pytest.approx(theirs, abs=1e-4)


def test_several_methods_with_a_plot(cli, pictures):
    said = cli(
        "eval",
        pictures,
        "--method",
        "fpisa,sbd",
        "--maps",
        "theirs",
        "--plot",
        "plot.png",
        "--json",
        "scores.json",
    )
    methods = json.loads(Path("scores.json").read_text())["methods"]
    assert list(methods) == ["fpisa", "sbd", "theirs"]
    assert methods["fpisa"]["j"] > 0.8 > methods["theirs"]["j"]
    assert f"{methods['sbd']['max_f']:.3f}" in said
    assert cv2.imread("plot.png").std() > 20


def test_clips_skip_missing_and_empty_masks(cli):
    Path("set/videos").mkdir(parents=True)
    write_video("set/videos/a.mp4", moving_disc(10))
    for index in (2, 5, 7):
        save(f"set/masks/a/{index:05d}.png", np.uint8(255 * disc_mask(disc_place(index)) * (index != 5)))
    scores = json.loads(cli("eval", "set", "--json", "-", "--quiet"))["methods"]["fpisa"]
    assert scores["j"] > 0.85
    assert 0 < scores["flicker"] < 0.01


def test_mistakes_are_named(cli, pictures):
    assert "not a data set" in cli("eval", "theirs", status=1)
    Path("theirs/3.png").unlink()
    assert "no map for 3" in cli("eval", pictures, "--maps", "theirs", status=1)


def test_bench_lists_each_methods_stages(cli, clip):
    assert "superpixels" in cli("bench", "--max-frames", 3, "--method", "sbd")
    figures = json.loads(cli("bench", clip, "--max-frames", 8, "--json", "-", "--quiet"))
    assert (figures["width"], list(figures["methods"])) == (320, ["fpisa", "pisa", "sbd", "net"])
    assert {"method/clusters", "subject/flow", "enlarge"} <= figures["methods"]["pisa"]["stages"].keys()


@pytest.mark.parametrize("source", [[], [SAMPLES / "coffee.jpg"]])
def test_bench_times_features_by_themselves(cli, source):
    names = "follow,blur,stack,page"
    figures = json.loads(cli("bench", *source, "--feature", names, "--max-frames", 8, "--json", "-", "-q"))
    assert (figures["methods"], ",".join(figures["features"])) == ({}, names)
    for timed, stage in zip(figures["features"].values(), ["follow", "draw", "reframe", "jpeg"], strict=True):
        assert timed["stages"][stage]["mean_ms"] > 0


def test_f_weighs_precision_as_the_papers_do():
    mask = np.arange(100).reshape(10, 10) < 40
    half = np.uint8(255 * (np.arange(100).reshape(10, 10) < 20))
    assert score(half, mask).max_f == pytest.approx(1.3 * 0.5 / (0.3 + 0.5))
