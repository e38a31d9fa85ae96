"""Scores of `net` on the data that nothing was tuned on, its faces, and the stage with true masks."""

import json
from multiprocessing import get_context

import cv2
import numpy as np
from accuracy import cell
from harness import arguments, heading, row

import streamsal
from streamsal.analysis.analyser import Analyser
from streamsal.analysis.methods import net
from streamsal.evaluation.datasets import items_of, read_grey
from streamsal.evaluation.measures import score
from streamsal.evaluation.scoring import Evaluation, Mapped, computed_maps
from streamsal.image.opencv import own_process
from streamsal.image.planes import planar
from streamsal.settings import AnalysisSettings

KEPT_OUT = {"ecssd": 2, "msra": 1, "portraits": 2, "talking-heads": 2, "webcam": 2, "davis-train": 3}
"""Every so many items of each set, from the first, had no part in any choice. None was trained on."""
EMPTY_SCENES = {"tripod-room": 520, "tripod-cars": 0}
"""The first frame to score. Both clips begin empty. The room's earlier frames were tuned on."""
GROUPS = {
    "Everyone": range(136),
    "Darker skin": [56, 84, 88, 91, 94, 97, 118, 123, 132],
    "Hats and hoods": [6, 12, 41, 47, 49, 50, 53, 65, 73, 103],
    "Curly or loose hair": [17, 25, 27, 60, 83, 84, 85, 91, 103, 123],
    "Children": [0, 8, 17, 56, 59, 62, 69, 72, 77, 84, 88, 96],
}
"""Places in `portraits`. The groups are model-labelled, from thumbnails."""


class TrueMasks:
    """A caller's method that gives the latest true mask."""

    def prepare(self, height, width):
        return lambda image: (
            cv2.resize(self.mask, (width, height), interpolation=cv2.INTER_AREA) / np.float32(255)
        )

    def maps(self, item):
        detector, self.mask = streamsal.Detector(self), read_grey(item.masks[min(item.masks)])
        for frame in streamsal.stream(item.source, raw=True):
            self.mask = read_grey(item.masks[frame.index]) if frame.index in item.masks else self.mask
            yield Mapped(frame.index, frame.image, detector(frame.image, frame.time))


def summaries(folder, case):
    """Of the part that was kept out, and of the whole set."""
    whole, items = Evaluation(), items_of(folder)
    for item in items:
        whole.add(item, computed_maps(Analyser(AnalysisSettings(*case))) if case else TrueMasks().maps)
    kept_out = {item.name for item in items[:: KEPT_OUT[folder.name]]}
    return Evaluation(
        {name: one for name, one in whole.items.items() if name in kept_out}
    ).summary(), whole.summary()


def marked_while_empty(path, first):
    """The share that is marked in each frame that looks like the clip's first, exposure aside."""
    shares, empty = [], None
    for frame in streamsal.stream(path, "net"):
        small = cv2.resize(frame.image, (96, 54), interpolation=cv2.INTER_AREA).astype(float)
        empty = small if empty is None else empty
        if frame.index >= first and (np.abs(small - empty).max(axis=2) > 40).mean() < 0.003:
            shares.append((frame.saliency >= 128).mean())
    return np.array(shares)


def faces_found(folder):
    """For each labelled face, whether the network marks its middle."""
    found = []
    for name, frames in json.loads((folder / "faces.json").read_text()).items():
        for frame in streamsal.stream(folder / "videos" / f"{name}.mp4", raw=True):
            size = frame.image.shape[1::-1]
            faces = cv2.resize(net.log_odds(planar(frame.image), net.input_size(*size))[net.FACES], size)
            found += [
                faces[int(y + h / 2), int(x + w / 2)] > 0 for x, y, w, h in frames.get(str(frame.index), [])
            ]
    return found


def overlaps_in_light(folder, gain, noise):
    random, overlaps = np.random.default_rng(0), []
    for item in items_of(folder):
        image = cv2.imread(str(item.source))
        dimmed = np.uint8(np.clip(gain * image + random.normal(0, noise, image.shape), 0, 255))
        overlaps.append(score(streamsal.saliency(dimmed, "net"), read_grey(item.masks[0]) > 127).j)
    return np.array(overlaps)


def main():
    data = arguments(__doc__, data=True).data
    cases = {"net": ("net",), "net raw": ("net", True), "fpisa": ("fpisa",), "True masks": None}
    with get_context("spawn").Pool(initializer=own_process) as pool:
        pending = {
            name: [
                pool.apply_async(summaries, (data / name, case))
                for case in cases.values()
                if case or name in ("talking-heads", "davis-train")
            ]
            for name in KEPT_OUT
        }
        heading("Max F / J / flicker", *cases)
        for name, results in pending.items():
            for part, label in enumerate(["kept out", "whole"][: KEPT_OUT[name]]):
                row(
                    f"`{name}`, {label}", *(cell(one.get()[part], "max_f", "j", "flicker") for one in results)
                )
    lights = [overlaps_in_light(data / "portraits", *light) for light in ((1.0, 0), (0.2, 4))]
    heading("Portraits: mean / worst J", "Count", "As taken", "At a fifth of the levels, with noise")
    for name, places in GROUPS.items():
        row(
            name, str(len(places)), *(f"{one[places].mean():.3f} / {one[places].min():.2f}" for one in lights)
        )
    heading("Empty scene", "Frames", "Marked, mean", "Worst frame")
    for name, first in EMPTY_SCENES.items():
        shares = marked_while_empty(data / "clips" / f"{name}.mp4", first)
        row(name, str(len(shares)), f"{shares.mean():.1%}", f"{shares.max():.1%}")
    found = faces_found(data / "framing")
    print(f"\nFaces found in `framing`: {sum(found)} of {len(found)}")


if __name__ == "__main__":
    main()
