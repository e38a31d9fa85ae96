"""Objects on `davis-train`: the top one's box and identity, the score as a filter, and following."""

from multiprocessing import get_context

import cv2
import numpy as np
from harness import arguments, heading, row
from network import KEPT_OUT
from scipy.stats import mannwhitneyu

import streamsal
from streamsal.evaluation.datasets import items_of, read_grey
from streamsal.image.opencv import own_process


def box_overlap(first, second):
    sides = np.minimum(np.add(first[:2], first[2:]), np.add(second[:2], second[2:])) - np.maximum(
        first[:2], second[:2]
    )
    shared = np.prod(np.maximum(sides, 0))
    return shared / (np.prod(first[2:]) + np.prod(second[2:]) - shared)


def true_mask(item, index):
    """None if it is missing or empty."""
    return mask if index in item.masks and (mask := read_grey(item.masks[index]) > 127).any() else None


def unpointed(item, method):
    """For each frame whether its top box is right, the changes of identity, and each object's score."""
    hits, identities, scored = [], [], []
    for frame in streamsal.stream(item.source, method, threads=1):
        identities += [one.id for one in frame.objects[:1]]
        if (mask := true_mask(item, frame.index)) is not None:
            right = [box_overlap(one.box, cv2.boundingRect(np.uint8(mask))) >= 0.5 for one in frame.objects]
            hits.append(any(right[:1]))
            scored += zip((one.score for one in frame.objects), right, strict=True)
    return hits, np.count_nonzero(np.diff(identities)), scored


def places_in(mask):
    """The true box, the point farthest from the edge, and a seeded one at least a third as far in."""
    depths = cv2.distanceTransform(np.pad(np.uint8(mask), 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
    inner = np.argwhere(depths >= depths.max() / 3)[:, ::-1].tolist()
    return (
        cv2.boundingRect(np.uint8(mask)),
        cv2.minMaxLoc(depths)[3],
        inner[np.random.default_rng(0).integers(len(inner))],
    )


def followed(item):
    """Mean J from each of the places."""

    def overlaps(place):
        for frame in streamsal.stream(item.source, follow=place, threads=1):
            if (mask := true_mask(item, frame.index)) is not None:
                marked = frame.saliency >= 128
                yield np.count_nonzero(marked & mask) / np.count_nonzero(marked | mask)

    return [np.mean([*overlaps(place)]) for place in places_in(true_mask(item, 0))]


def unpointed_cells(results):
    hits, changes, scored = zip(*results, strict=True)
    hits, (scores, right) = np.concatenate(hits), np.array([one for clip in scored for one in clip]).T
    good, bad = scores[right == 1], scores[right == 0]
    auc = mannwhitneyu(good, bad).statistic / len(good) / len(bad)
    return (
        f"{hits.mean():.3f}",
        f"{100 * sum(changes) / len(hits):.2f}",
        f"{auc:.3f} ({len(good)}, {len(bad)})",
    )


def main():
    items = items_of(arguments(__doc__, data=True).data / "davis-train")
    parts = {"kept out": slice(None, None, KEPT_OUT["davis-train"]), "all": slice(None)}
    with get_context("spawn").Pool(initializer=own_process) as pool:
        heading("Method, clips", "Top box right", "Changes of identity per 100 frames", "AUC (right, wrong)")
        for method in ("fpisa", "net"):
            results = pool.starmap(unpointed, [(item, method) for item in items])
            for name, part in parts.items():
                row(f"{method}, {name}", *unpointed_cells(results[part]))
        heading("J when following from", "The true box", "The deepest point", "Another point")
        overlaps = np.array(pool.map(followed, items))
        for name, part in parts.items():
            row(name, *(f"{one:.3f}" for one in overlaps[part].mean(axis=0)))


if __name__ == "__main__":
    main()
