"""`Detector` on one thread, taking turns with OpenCV's FineGrained on the same frames."""

import json
import subprocess
import sys
import tracemalloc
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from harness import SIZES, arguments, heading, images, make_clip, row, scratch_folder, seconds

import streamsal

CASES = {
    **{
        f"{method}{' raw' * raw}": {"method": method, "raw": raw}
        for method in ("fpisa", "pisa", "sbd", "net")
        for raw in (True, False)
    },
    "One followed thing": {"follow": "12%,28%,21%,34%"},
}
"""The box is the saucer's, in the first frame of the sample clip."""


def milliseconds(detector, frames):
    def detect():
        detector.reset()
        for frame in frames:
            detector(frame)

    return 1000 * seconds(detect) / len(frames)


def new_kilobytes(detector, frames):
    """The highest peak of new memory in a call, once the frames have been seen."""
    out, peaks = np.empty(frames[0].shape[:2], np.uint8), []
    for frame in [*frames, *frames[-2:0:-1]]:
        detector(frame, out=out)
    tracemalloc.start()
    for frame in frames:
        tracemalloc.reset_peak()
        before = tracemalloc.get_traced_memory()[0]
        detector(frame, out=out)
        peaks.append(tracemalloc.get_traced_memory()[1] - before)
    tracemalloc.stop()
    return max(peaks) / 1000


def blur_milliseconds(path):
    """From decoded frame to drawn frame, by the job's own timings."""
    streamsal.run(
        path, "blur.mp4", view="blur", threads=1, preset="ultrafast", stats="a.json", overwrite=True
    )
    stages = json.loads(Path("a.json").read_text())["stages"]
    counted = (name for name in stages if name not in ("decode", "encode") and "/" not in name)
    return sum(stages[name]["mean_ms"] for name in counted)


def beside(peer, frames, works, rounds):
    """The peer's milliseconds on the frames, and each work's with its ratio to that in the same round."""
    path, times = Path("frames.npy").absolute(), []
    np.save(path, frames[:: max(frames[0].size // 600_000, 1)])
    for _ in range(rounds):
        print(path, file=peer.stdin, flush=True)
        times.append([1000 * float(peer.stdout.readline()), *(work() for work in works)])
    (theirs, *ours), (_, *ratios) = np.median(times, 0), np.median(times / np.array(times)[:, :1], 0)
    return f"{theirs:.1f} ms", *(
        f"{time:.2f} ms, {ratio:.3f} ×" for time, ratio in zip(ours, ratios, strict=True)
    )


def main():
    options = arguments(__doc__, peer=sys.executable, rounds=5)
    cv2.setNumThreads(1)
    command = [Path(options.peer).absolute(), Path(__file__).resolve().with_name("peer.py")]
    with (
        scratch_folder(),
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer,
    ):
        heading("Size", "FineGrained", *CASES)
        for name, size in {"400 × 300": (400, 300), **SIZES}.items():
            frames = list(images(options.footage, size, 100 if size[0] < 1000 else 40))
            works = [partial(milliseconds, streamsal.Detector(**case), frames) for case in CASES.values()]
            # The smallest size gives the headline figures, and is quick.
            row(name, *beside(peer, frames, works, options.rounds * (6 if size == (400, 300) else 1)))
        heading("New memory in a call at 1080p", *CASES)
        frames = list(images(options.footage, SIZES["1080p"], 40))
        row("kB", *(f"{new_kilobytes(streamsal.Detector(**case), frames):.0f}" for case in CASES.values()))
        heading("FineGrained at 400 × 300", "`--view blur` at 720p")
        blur = partial(blur_milliseconds, make_clip("clip.mp4", options.footage, (1280, 720), 100))
        row(*beside(peer, list(images(options.footage, (400, 300), 50)), [blur], 3 * options.rounds))


if __name__ == "__main__":
    main()
