"""Precision and recall of shot cuts on joined footage, beside PySceneDetect's adaptive detector.

Needs `pip install --no-deps scenedetect click platformdirs tqdm`.
"""

from itertools import accumulate, islice, pairwise

import av
import cv2
import numpy as np
from harness import arguments, heading, row
from scenedetect import AdaptiveDetector, FrameTimecode

from streamsal.image.picture import Picture
from streamsal.image.shots import ShotWatcher

SIZE, RATE = (320, 180), 25
LEFT_OUT = {"animation-cuts", "square-vp9", "paragliding"}
"""Two have cuts of their own, and one is not footage."""
GROUNDS = [(255, 255, 255), (0, 0, 0), (235, 235, 235), (70, 110, 60), (200, 160, 110)]


def footage(data, sets):
    """Each clip's name, frames and, for DAVIS, masks."""
    paths = [path for name in sets for path in (*data.glob(f"{name}/videos/*"), *data.glob(f"{name}/*.*"))]
    clips = []
    for path in sorted(one for one in paths if one.stem not in LEFT_OUT):
        with av.open(path) as container:
            frames = [
                one.to_ndarray(width=SIZE[0], height=SIZE[1], format="bgr24", interpolation="AREA")
                for one in islice(container.decode(video=0), 400)
            ]
        masks = sorted(data.glob(f"davis-train/masks/{path.stem}/*"))
        shown = [one for one in frames if one.std() > 4]
        if len(shown) >= 20:
            clips.append((path.stem, shown, [cv2.resize(cv2.imread(str(one)), SIZE) / 255 for one in masks]))
    return clips


def shots(clips, count, seed):
    """Parts of the clips. Some show the subject on a plain ground, some run fast, and some have a flash."""
    random, last = np.random.default_rng(seed), None
    while count:
        name, frames, masks = clips[random.integers(len(clips))]
        step, length = 2 if random.random() < 0.15 else 1, random.integers(16, 32)
        start = random.integers(max(len(frames) - step * length, 1))
        chosen = range(start, len(frames), step)[:length]
        shot = [frames[index] for index in chosen]
        if masks and random.random() < 0.35:
            ground = np.array(GROUNDS[random.integers(len(GROUNDS))])
            if min(masks[index].mean() for index in chosen) < 0.01:
                continue
            shot = [np.uint8(frames[index] * masks[index] + ground * (1 - masks[index])) for index in chosen]
        if name == last or len(shot) < 16:
            continue
        if random.random() < 0.2:
            at, (gain, lift) = (
                random.integers(4, len(shot) - 6),
                [(1, 90), (2.2, 0), (1.5, 120), (1, 255)][random.integers(4)],
            )
            for index in range(at, at + random.integers(1, 4)):
                shot[index] = cv2.convertScaleAbs(shot[index], alpha=gain, beta=lift)
        yield shot
        last, count = name, count - 1


def ours(frames):
    watcher = ShotWatcher()
    numbers = [
        watcher.shot_of(Picture.from_bgr(one), index / RATE).number for index, one in enumerate(frames)
    ]
    return {index for index, (before, after) in enumerate(pairwise(numbers), 1) if before != after}


def theirs(frames):
    detector = AdaptiveDetector()
    found = (
        detector.process_frame(FrameTimecode(index, float(RATE)), one) for index, one in enumerate(frames)
    )
    return {cut.frame_num for cuts in found for cut in cuts}


def main():
    options = arguments(__doc__, data=True, cuts=500, seed=1)
    heading("Footage: precision / recall, on the exact frame", "streamsal", "PySceneDetect")
    for sets in (["davis-train", "webcam", "clips"], ["talking-heads", "still-subjects"]):
        parts = list(shots(footage(options.data, sets), options.cuts + 1, options.seed))
        frames, true = [one for part in parts for one in part], set(accumulate(map(len, parts[:-1])))
        results = [detector(frames) for detector in (ours, theirs)]
        row(
            ", ".join(sets),
            *(f"{len(one & true) / len(one):.3f} / {len(one & true) / len(true):.3f}" for one in results),
        )


if __name__ == "__main__":
    main()
