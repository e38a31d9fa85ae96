"""Every feature through the command line and `stream`, on all cores, beside its floor.

Commands run inside this process, so neither side pays for starting Python: `startup.py` times that.
Each cell is milliseconds a frame, and the ratio to the floor.
"""

import re
from functools import partial

import cv2
import floors
from harness import SIZES, arguments, heading, interleaved, make_clip, row, scratch_folder

import streamsal
from streamsal.cli import invoke

FRAMES = {"240p": 300, "1080p": 150, "4K": 50}
FFV1 = "ffv1", {"level": "3", "slices": "4"}
VP9 = "libvpx-vp9", {"crf": "32", "b": "0", "deadline": "realtime", "cpu-used": "7", "row-mt": "1"}


def command(line):
    def work(path):
        name, *options = line.split()
        assert invoke([name, path, *options, "--overwrite", "--quiet"]) == 0

    return f"`{line}`", work


def loop(*fields, **options):
    def work(path):
        cv2.setNumThreads(-1)  # as a caller's process has it
        for frame in streamsal.stream(path, **options):
            for field in fields:
                getattr(frame, field)

    return (
        f"`stream({', '.join(f'{key}={value!r}' for key, value in options.items())})`: {', '.join(fields)}",
        work,
    )


def features():
    """Each name and work, and a function that returns its floor once the work has been done."""
    for options in [
        "",
        "--raw",
        "--soft",
        "--boxes --mirror",
        "--method pisa",
        "--method sbd",
        "--method net",
        "--follow 30%,20%,40%,60%",
    ]:
        yield *command(f"run -o a.mp4 {options}".strip()), lambda: floors.transcode
    for view in ["map", "outline", "spotlight", "cutout", "blur"]:
        yield *command(f"run -o a.mp4 --view {view}"), lambda: floors.transcode
    yield *command("run -o a.mp4 --view split"), lambda: floors.transcode_through(("pad", "2*iw:ih"))
    yield (
        *command("run -o a.webm"),
        lambda: lambda path: floors.encode(floors.decoded(path), "floor.webm", VP9),
    )
    yield *command("run --maps a.mkv"), partial(floors.recode, "a.mkv", "floor.mkv", FFV1, "gray")
    yield *command("run --maps maps"), partial(floors.resave, "maps")
    yield *command("run --frames frames"), partial(floors.resave, "frames")
    for name in ["a.jsonl", "coco.json", "cvat.xml", "mot.txt", "label-studio.json"]:
        yield *command(f"run --annotations {name}"), lambda: floors.decode
    for mode, aspect, width in [
        ("crop", "9:16", "ih*9/16"),
        ("pad", "9:16", "ih*9/16"),
        ("stack", "9:16", "ih*9/16"),
        ("auto", "9:16", "ih*9/16"),
        ("warp", "4:3", "ih*4/3"),
    ]:
        yield (
            *command(f"retarget -o a.mp4 --aspect {aspect} --mode {mode}"),
            partial(floors.crop_in_two_passes, width),
        )
    yield *loop("saliency"), lambda: floors.decode
    yield *loop("saliency", raw=True), lambda: floors.decode
    yield *loop("saliency", method="pisa"), lambda: floors.decode
    yield *loop("saliency", method="sbd"), lambda: floors.decode
    yield *loop("saliency", method="net"), lambda: floors.decode
    yield *loop("image", "saliency", "objects"), lambda: floors.decode_to_bgr


def main():
    options = arguments(__doc__, sizes=",".join(SIZES), only="", rounds=3)
    sizes = options.sizes.split(",")
    with scratch_folder():
        clips = {size: make_clip(f"{size}.mp4", options.footage, SIZES[size], FRAMES[size]) for size in sizes}
        heading("Feature", *sizes)
        for name, work, floor_for in features():
            if re.search(options.only, name):
                cells = []
                for size, path in clips.items():
                    work(path)
                    ours, floor = interleaved(
                        [partial(work, path), partial(floor_for(), path)], options.rounds
                    )
                    cells.append(f"{1000 * ours / FRAMES[size]:.1f}, {ours / floor:.2f} ×")
                row(name, *cells)
        pair = [command(line)[1] for line in ("retarget -o a.mp4 --aspect 9:16", "run -o a.mp4")]
        times = [interleaved([partial(work, path) for work in pair], 5) for path in clips.values()]
        row("Retargeting to 9:16 against an overlay", *(f"{ours / overlay:.2f} ×" for ours, overlay in times))


if __name__ == "__main__":
    main()
