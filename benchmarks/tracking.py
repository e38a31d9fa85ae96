"""How well the top object's box and identity follow the true subject in `davis-train`."""

import cv2
import numpy as np
from harness import arguments, heading, row

import streamsal
from streamsal.evaluation.datasets import items_of, read_grey


def box_overlap(first, second):
    sides = np.minimum(np.add(first[:2], first[2:]), np.add(second[:2], second[2:])) - np.maximum(
        first[:2], second[:2]
    )
    shared = np.prod(np.maximum(sides, 0))
    return shared / (np.prod(first[2:]) + np.prod(second[2:]) - shared)


def main():
    hits, changes = [], 0
    for item in items_of(arguments(__doc__, data=True).data / "davis-train"):
        identities = []
        for frame in streamsal.stream(item.source):
            identities += [one.id for one in frame.objects[:1]]
            if frame.index in item.masks and (mask := read_grey(item.masks[frame.index]) > 127).any():
                true = cv2.boundingRect(np.uint8(mask))
                hits.append(bool(frame.objects) and box_overlap(frame.objects[0].box, true) >= 0.5)
        changes += np.count_nonzero(np.diff(identities))
    heading("Frames with IoU ≥ .5", "Changes of identity per 100 frames")
    row(f"{np.mean(hits):.1%}", f"{100 * changes / len(hits):.2f}")


if __name__ == "__main__":
    main()
