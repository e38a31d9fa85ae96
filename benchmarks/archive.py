"""`batch` with one worker and with two, 500 pictures, and the cost of annotations."""

import shutil
import subprocess
from functools import partial
from pathlib import Path

import cv2
from harness import COMMAND, SIZES, arguments, heading, images, interleaved, make_clip, row, scratch_folder

import streamsal
from streamsal.cli import invoke


def batch(folder, *options):
    shutil.rmtree("out", ignore_errors=True)
    subprocess.run([*COMMAND, "batch", folder, "-o", "out", "--quiet", *options], check=True)


def read_maps():
    for frame in streamsal.stream("large.mp4"):
        assert frame.saliency.size


def main():
    footage = arguments(__doc__).footage
    with scratch_folder():
        for folder in ("videos", "pictures"):
            Path(folder).mkdir()
        make_clip("videos/0.mp4", footage, (854, 480), 250)
        for copy in range(1, 6):
            shutil.copy("videos/0.mp4", f"videos/{copy}.mp4")
        for index, image in enumerate(images(footage, (400, 300), 500)):
            cv2.imwrite(f"pictures/{index}.jpg", image[: 300 - index % 90])
        make_clip("large.mp4", footage, SIZES["1080p"], 250)

        heading("Measure", "Result")
        one, two = interleaved(
            [partial(batch, "videos", "--jobs", jobs, "--threads", "1") for jobs in "12"], 2
        )
        row("Two workers against one", f"{one / two:.2f} × as fast")
        row("500 pictures of 90 sizes", f"{interleaved([partial(batch, 'pictures')], 3)[0]:.1f} s")
        names = ["a.jsonl", "coco.json", "a.xml", "a.txt", "label-studio.json"]
        writers = [
            partial(invoke, ["run", "large.mp4", "--annotations", name, "--overwrite", "-q"])
            for name in names
        ]
        loop, *times = interleaved([read_maps, *writers], 3)
        row(
            "Annotations against a `stream` loop, by format",
            ", ".join(f"{time / loop:.2f} ×" for time in times),
        )


if __name__ == "__main__":
    main()
