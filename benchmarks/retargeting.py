"""Whether reframing keeps faces and subjects, how calm its camera is, and how true a warp stays."""

import json
import tempfile
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from harness import arguments, heading, row
from network import KEPT_OUT

import streamsal
from streamsal.evaluation.datasets import items_of, read_grey
from streamsal.image.opencv import own_process
from streamsal.reframing.framing import ACROSS
from streamsal.reframing.profiles import ShotProfile
from streamsal.reframing.warp import plan_warp


def masks_of(item):
    return {index: mask for index, path in item.masks.items() if (mask := read_grey(path) > 127).any()}


def crop_lines(source, aspect="9:16", **options):
    with tempfile.TemporaryDirectory() as folder:
        [path] = streamsal.retarget(
            source, aspect=aspect, crops=Path(folder, "a.jsonl"), threads=1, **options
        )
        return [json.loads(line) for line in path.read_text().splitlines()]


def is_whole(face, line):
    """Whether a window holds nine tenths of as much of the face as one of its size could."""
    corner, size = np.array(face[:2]), np.array(face[2:])
    for window in filter(None, [line, line.get("second")]):
        start, sides = np.array([window[name] for name in "xywh"]).reshape(2, 2)
        shared = np.maximum(np.minimum(corner + size, start + sides) - np.maximum(corner, start), 0)
        if shared.prod() >= 0.9 * np.minimum(size, sides).prod():
            return True
    return False


def faces_kept(path, labels, enough, options):
    """The share of labelled frames in which `enough` faces are whole: any or all."""
    lines = crop_lines(path, "16:9" if path.name.startswith("tall") else "9:16", **options)
    return np.mean(
        [enough(is_whole(one, lines[int(at)]) for one in faces) for at, faces in labels.items() if faces]
    )


def pointed_face_kept(path, labels, side):
    """The left or the right face is pointed at, in the middle of the clip."""
    labels = {at: [sorted(faces)[side]] for at, faces in labels.items() if len(faces) == 2}
    at = [*labels][len(labels) // 2]
    [[x, y, width, height]], time = labels[at], crop_lines(path)[int(at)]["time"]
    return faces_kept(path, labels, all, {"follow": f"{x + width / 2},{y + height / 2}@{time}"})


def kept_share(mask, left, width):
    totals = np.r_[0, mask.sum(axis=0).cumsum()]
    inside = totals[width:] - totals[:-width]
    return inside[min(round(left), len(inside) - 1)] / inside.max()


def subject_kept(item, method):
    """The mean share, and the window's acceleration in each frame."""
    lines, masks = crop_lines(item.source, method=method), masks_of(item)
    kept = [kept_share(mask, lines[at]["x"], round(lines[at]["w"])) for at, mask in masks.items()]
    return np.mean(kept), np.abs(np.diff([line["x"] for line in lines], 2)) / lines[0]["size"][0]


def is_held(item):
    return len({line["x"] for line in crop_lines(item.source)}) == 1


def distortion(item):
    """How far a warp to 75% changes the true subject's width against its height, on average."""
    masks, shot, errors = masks_of(item), None, []
    for frame in streamsal.stream(item.source, threads=1):
        content = frame.estimate.content
        shot = shot or ShotProfile(content, 0.75 * content.width / content.height)
        shot.add(frame)
    for index, framing in enumerate(plan_warp(shot, shot.profiles)):
        if index in masks:
            count = round(framing.warp.aspect * framing.height)
            columns = np.flatnonzero(masks[index].any(axis=0))[[0, -1]] + (0, 1)
            warped = np.interp(columns, framing.edges(ACROSS, count), np.arange(count + 1))
            errors.append(abs(np.ptp(warped) / np.ptp(columns) - 1))
    return np.mean(errors)


def face_rows(pool, folder):
    labelled = json.loads((folder / "faces.json").read_text())
    clips = [(folder / "videos" / f"{name}.mp4", labels) for name, labels in labelled.items()]
    pairs = [clip for clip in clips if clip[0].name.startswith("two")]
    for name, chosen, enough, options in (
        ("A whole face in the window", clips, any, {}),
        ("The same with `--no-faces`", clips, any, {"no_faces": True}),
        ("The same with `--zoom 2`", clips, any, {"zoom": 2}),
        ("Both of two faces with `--mode auto`", pairs, all, {"mode": "auto"}),
    ):
        row(name, f"{np.mean(pool.starmap(faces_kept, [(*clip, enough, options) for clip in chosen])):.1%}")
    pointed = pool.starmap(pointed_face_kept, [(*clip, side) for clip, side in product(pairs, (0, 1))])
    row("The one of two that `--follow` points at", f"{np.mean(pointed):.1%}")


def main():
    data = arguments(__doc__, data=True).data
    items = items_of(data / "davis-train")
    with get_context("spawn").Pool(initializer=own_process) as pool:
        heading("Measure", "Result")
        face_rows(pool, data / "framing")
        for method in ("fpisa", "net"):
            kept, accelerations = zip(*pool.starmap(subject_kept, product(items, [method])), strict=True)
            row(
                f"Subject kept with {method}: all clips, kept out",
                f"{np.mean(kept):.3f}, {np.mean(kept[:: KEPT_OUT['davis-train']]):.3f}",
            )
            row(
                "Its acceleration: mean, greatest",
                f"{np.mean([*map(np.mean, accelerations)]):.5f}, {max(map(max, accelerations)):.4f}",
            )
        held = pool.map(is_held, [item for item in items_of(data / "webcam") if "two" not in item.name])
        row("Webcam clips with a still window", f"{sum(held)} of {len(held)}")
        errors = pool.map(distortion, items)
        row("Warp's error in proportions: mean, worst clip", f"{np.mean(errors):.1%}, {max(errors):.1%}")


if __name__ == "__main__":
    main()
