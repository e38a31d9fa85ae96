"""Small scenes whose subject is known, and files made from them."""

import shutil
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
COMMAND = [sys.executable, "-m", "streamsal"]
SIZE = (320, 180)
RED = (30, 30, 220)


def backdrop(size=SIZE, seed=0, colour=(105, 120, 95), contrast=14):
    """Soft grey-green clouds."""
    random = np.random.default_rng(seed)
    clouds = [
        cv2.resize(random.normal(size=(cells, 2 * cells)), size, interpolation=cv2.INTER_CUBIC)
        for cells in (6, 30)
    ]
    return np.uint8(np.clip(colour + contrast * (clouds[0] + 0.6 * clouds[1])[..., None], 0, 255))


def disc_mask(place, size=SIZE, radius=0.14):
    y, x = np.mgrid[: size[1], : size[0]] + 0.5
    return np.hypot(x - place[0] * size[0], y - place[1] * size[1]) <= radius * min(size)


def disc_scene(*places, size=SIZE, radius=0.14, behind=None, colour=RED):
    image = backdrop(size) if behind is None else behind.copy()
    for place in places:
        image[disc_mask(place, size, radius)] = colour
    return image


def disc_place(index):
    return 0.3 + 0.012 * index, 0.45


def moving_disc(count, size=SIZE):
    return [disc_scene(disc_place(index), size=size) for index in range(count)]


def noisy(images, sigma=2):
    random = np.random.default_rng(1)
    return [np.uint8(np.clip(image + random.normal(0, sigma, image.shape), 0, 255)) for image in images]


def overlap(saliency, mask):
    marked = saliency >= 128
    return (marked & mask).sum() / (marked | mask).sum()


def centre_of(saliency):
    y, x = np.argwhere(saliency >= 128).mean(axis=0) + 0.5
    return x / saliency.shape[1], y / saliency.shape[0]


def write_video(
    path,
    images,
    codec="libx264",
    pixels="yuv420p",
    *,
    rate=25,
    times=None,
    sounds=(),
    prepare=None,
    matrix=None,
    options=None,
    faststart=False,
):
    """`sounds` are codecs for tracks with a beep at 0.5 s. `prepare` may alter the video stream."""
    muxer = {"movflags": "faststart"} if faststart and Path(path).suffix == ".mp4" else None
    with av.open(f"file:{Path(path).absolute()}", "w", container_options=muxer) as output:
        quality = {"crf": "14"} if codec.startswith("lib") else {}
        speed = {"preset": "fast"} if codec.startswith("libx26") else {}
        stream = output.add_stream(codec, rate, {"g": "10", **quality, **speed, **(options or {})})
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.pix_fmt = pixels
        tick = stream.codec_context.time_base = Fraction(1, 1000) if times else 1 / Fraction(rate)
        if prepare:
            prepare(stream)
        tracks = [output.add_stream(name, 48_000, layout="mono") for name in sounds]
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "bgra" if image.shape[2] == 4 else "bgr24")
            frame = frame.reformat(
                format=pixels, dst_colorspace=matrix, dst_color_range=stream.codec_context.color_range
            )
            frame.pts, frame.time_base = round(times[index] / tick) if times else index, tick
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
        for track in tracks:
            seconds = np.arange(48_000 * len(images) // rate) / 48_000
            beep = np.sin(6000 * seconds) * (seconds >= 0.5) * (seconds < 0.6)
            frame = av.AudioFrame.from_ndarray(np.float32(beep[None]), "flt", "mono")
            frame.sample_rate, frame.pts = 48_000, 0
            output.mux([*track.encode(frame), *track.encode(None)])
    return Path(path)


def read_video(path, pixels="bgr24"):
    """The times and images that PyAV alone finds in a file."""
    with av.open(f"file:{Path(path).absolute()}") as container:
        frames = list(container.decode(video=0))
    return [frame.time for frame in frames], [frame.to_ndarray(format=pixels) for frame in frames]


def eventually(condition, seconds=30):
    """Wait for something that another process does."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


def ffmpeg_command(*arguments):
    if not shutil.which("ffmpeg"):
        pytest.skip("needs ffmpeg on PATH")
    return ["ffmpeg", "-nostdin", "-loglevel", "error", *map(str, arguments)]


def ffmpeg(*arguments):
    subprocess.run(ffmpeg_command(*arguments), check=True)
