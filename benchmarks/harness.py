"""What the benchmarks share: test footage, the floors they are held against, and tables."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from itertools import chain, cycle, islice
from pathlib import Path

import av
import cv2
import psutil

ROOT = Path(__file__).resolve().parent.parent
COMMAND = [sys.executable, "-m", "streamsal"]
SIZES = {"240p": (426, 240), "1080p": (1920, 1080), "4K": (3840, 2160)}
RATE = 25


def arguments(description, *, data=False, **more):
    """`more` maps further options to their defaults."""
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("data", type=lambda text: Path(text).resolve(), help="the folder of data sets")
    else:
        parser.add_argument(
            "--footage", type=lambda text: Path(text).resolve(), default=ROOT / "samples/saucer.mp4"
        )
    for name, default in more.items():
        parser.add_argument(f"--{name}", type=type(default), default=default)
    return parser.parse_args()


@contextmanager
def scratch_folder():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        yield Path(folder)


def images(footage, size, count):
    """`count` frames of the footage at `size`, played to and fro."""
    with av.open(footage) as container:
        frames = [frame.to_ndarray(format="bgr24") for frame in islice(container.decode(video=0), 250)]
    for image in islice(cycle(chain(frames, frames[-2:0:-1])), count):
        yield cv2.resize(image, size, interpolation=cv2.INTER_CUBIC)


def make_clip(path, footage, size, count, pixels="yuv420p", prepare=None):
    """H.264 at the quality that a phone records."""
    with av.open(path, "w") as output:
        stream = output.add_stream(
            "libx264",
            RATE,
            {"crf": "18", "preset": "veryfast"},
            width=size[0],
            height=size[1],
            pix_fmt=pixels,
        )
        stream.codec_context.thread_type = "AUTO"
        if prepare:
            prepare(stream)
        for image in images(footage, size, count):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        output.mux(stream.encode(None))
    return path


def repeated(path, times, target):
    """A longer MPEG-TS file, made by joining copies."""
    Path(target).write_bytes(Path(path).read_bytes() * times)
    return target


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def interleaved(works, rounds):
    """Each work's median time. Taking turns spreads the machine's moods over all of them."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def measured_process(command, **options):
    """Run a command. Returns its seconds, its peak memory in MB and its exit status."""
    began, peak = time.perf_counter(), 0
    with psutil.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, **options) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
    return time.perf_counter() - began, peak / 1e6, process.returncode


def heading(*columns):
    print("\n| " + " | ".join(columns) + " |\n|" + "---|" * len(columns))


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
