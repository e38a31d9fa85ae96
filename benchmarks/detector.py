"""`Detector` on one thread, taking turns with OpenCV's FineGrained on the same frames."""

import json
import statistics
import subprocess
import sys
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


def blur_milliseconds(path):
    """From decoded frame to drawn frame, by the job's own timings."""
    streamsal.run(
        path, "blur.mp4", view="blur", threads=1, preset="ultrafast", stats="a.json", overwrite=True
    )
    stages = json.loads(Path("a.json").read_text())["stages"]
    return sum(
        one["mean_ms"] for name, one in stages.items() if name not in ("decode", "encode") and "/" not in name
    )


def main():
    options = arguments(__doc__, peer=sys.executable, rounds=5)
    cv2.setNumThreads(1)
    command = [Path(options.peer).absolute(), Path(__file__).resolve().with_name("peer.py")]
    with (
        scratch_folder() as folder,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer,
    ):
        heading("Size", "FineGrained", *CASES, "`--view blur`")
        for name, size in sorted(
            {"400 × 300": (400, 300), "720p": (1280, 720), **SIZES}.items(), key=lambda one: one[1]
        ):
            frames = list(images(options.footage, size, 100 if size[0] < 1000 else 40))
            np.save(folder / "frames.npy", frames[:: max(size[0] * size[1] // 200_000, 1)])
            clip = make_clip("clip.mp4", options.footage, size, len(frames))
            detectors, rounds = [streamsal.Detector(**case) for case in CASES.values()], []
            for _ in range(options.rounds):
                print(folder / "frames.npy", file=peer.stdin, flush=True)
                theirs = 1000 * float(peer.stdout.readline())
                rounds.append(
                    [theirs, *(milliseconds(one, frames) for one in detectors), blur_milliseconds(clip)]
                )
            theirs, *ours = map(statistics.median, zip(*rounds, strict=True))
            row(name, f"{theirs:.1f} ms", *(f"{time:.2f} ms, {time / theirs:.3f} ×" for time in ours))


if __name__ == "__main__":
    main()
