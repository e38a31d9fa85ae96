"""How much of the subject a 9:16 crop keeps, how calm its camera is, and how true a warp stays."""

import json
from pathlib import Path

import numpy as np
from harness import arguments, heading, row, scratch_folder

import streamsal
from streamsal.evaluation.datasets import items_of, read_grey
from streamsal.reframing.framing import ACROSS
from streamsal.reframing.profiles import Survey
from streamsal.reframing.warp import plan_warp


def masks_of(item):
    return {index: mask for index, path in item.masks.items() if (mask := read_grey(path) > 127).any()}


def crop_path(item):
    streamsal.retarget(item.source, aspect="9:16", crops="crops.jsonl", overwrite=True)
    lines = [json.loads(line) for line in Path("crops.jsonl").read_text().splitlines()]
    return np.array([line["x"] for line in lines]), round(lines[0]["w"])


def kept_share(mask, left, width):
    totals = np.r_[0, mask.sum(axis=0).cumsum()]
    inside = totals[width:] - totals[:-width]
    return inside[min(round(left), len(inside) - 1)] / inside.max()


def distortions(item):
    """For each frame, how far a warp to 75% changes the true subject's width against its height."""
    masks = masks_of(item)
    height, width = next(iter(masks.values())).shape
    survey = Survey(0.75 * width / height)
    for frame in streamsal.stream(item.source):
        survey.write(frame)
    for index, framing in enumerate(one for shot in survey.shots for one in plan_warp(shot)):
        if index in masks:
            count = round(framing.warp.aspect * framing.height)
            columns = np.flatnonzero(masks[index].any(axis=0))[[0, -1]] + (0, 1)
            warped = np.interp(columns, framing.edges(ACROSS, count), np.arange(count + 1))
            yield abs(np.ptp(warped) / np.ptp(columns) - 1)


def main():
    data = arguments(__doc__, data=True).data
    kept, accelerations = [], []
    with scratch_folder():
        for item in items_of(data / "davis-train"):
            (path, width), masks = crop_path(item), masks_of(item)
            kept.append(np.mean([kept_share(mask, path[index], width) for index, mask in masks.items()]))
            accelerations.append(np.abs(np.diff(path, 2)) / next(iter(masks.values())).shape[1])
        held = [
            np.ptp(crop_path(item)[0]) == 0 for item in items_of(data / "webcam") if "two" not in item.name
        ]
    heading("Measure", "Result")
    row("Subject kept", f"{np.mean(kept):.3f}")
    row(
        "Acceleration, mean and greatest",
        f"{np.mean([one.mean() for one in accelerations]):.5f}, {max(map(max, accelerations)):.4f}",
    )
    row("Webcam clips with a still window", f"{sum(held)} of {len(held)}")
    errors = [np.mean(list(distortions(item))) for item in items_of(data / "davis-train")]
    row("Warp's error in proportions, mean and worst clip", f"{np.mean(errors):.1%}, {max(errors):.1%}")


if __name__ == "__main__":
    main()
