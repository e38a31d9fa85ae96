"""What rotation, HDR and size cost, and how fast a picture past the limit is refused."""

import subprocess
from functools import partial

import cv2
import floors
import numpy as np
from harness import (
    COMMAND,
    SIZES,
    arguments,
    heading,
    images,
    interleaved,
    make_clip,
    measured_process,
    row,
    scratch_folder,
)

import streamsal

FRAMES = 100


def tag_as_hlg(stream):
    stream.codec_context.colorspace = stream.codec_context.color_primaries = 9
    stream.codec_context.color_trc = 18


def read_maps(path):
    for frame in streamsal.stream(path, threads=1):
        assert frame.saliency.size


def main():
    footage = arguments(__doc__).footage
    cv2.setNumThreads(1)
    with scratch_folder():
        clip = partial(make_clip, footage=footage, size=SIZES["1080p"], count=FRAMES)
        clips = {
            "Plain": clip("plain.mp4"),
            "Rotated": clip("rotated.mp4", prepare=lambda stream: stream.set_display_rotation(90)),
            "HDR": clip("hdr.mp4", pixels="yuv420p10le", prepare=tag_as_hlg),
        }
        works = [
            partial(work, path)
            for path in clips.values()
            for work in (read_maps, partial(floors.decode, threads=1))
        ]
        times = interleaved(works, 5)
        beyond = [
            1000 * (whole - decoding) / FRAMES
            for whole, decoding in zip(times[::2], times[1::2], strict=True)
        ]
        heading("1080p, one thread", "Beyond decoding", "Ratio")
        for name, time in zip(clips, beyond, strict=True):
            row(name, f"{time:.1f} ms", f"{time / beyond[0]:.2f} ×")

        make_clip("4k.mp4", footage, SIZES["4K"], 60)
        cv2.imwrite("200mp.jpg", next(images(footage, (16_320, 12_240), 1)))
        cv2.imwrite("256mp.png", np.zeros((16_000, 16_000), np.uint8))
        heading("`run`", "Seconds", "Peak MB", "Status")
        for line in [
            "plain.mp4",
            "plain.mp4 --method pisa",
            "plain.mp4 --method sbd",
            "4k.mp4",
            "200mp.jpg",
            "256mp.png",
        ]:
            time, peak, status = measured_process(
                [*COMMAND, "run", *line.split(), "--overwrite"], stderr=subprocess.DEVNULL
            )
            row(line, f"{time:.1f}", f"{peak:.0f}", str(status))


if __name__ == "__main__":
    main()
