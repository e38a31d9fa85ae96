"""Long jobs against short ones, each stage's serial time, and the ceiling that it sets on more cores."""

import json
import subprocess
from pathlib import Path

from harness import (
    COMMAND,
    RATE,
    SIZES,
    arguments,
    heading,
    make_clip,
    measured_process,
    repeated,
    row,
    scratch_folder,
)

JOBS = ["run --raw", "run -o a.mp4 --annotations a.xml", "retarget --aspect 9:16"]
SERIAL = {
    "Reader": ["convert"],
    "Estimate": ["subject/flow", "subject/camera", "subject/memory", "subject/colours", "cuts"],
    "Caller": ["enlarge", "draw"],
}


def main():
    options = arguments(__doc__, seconds=60, jobs=len(JOBS))
    with scratch_folder():
        make_clip("part.ts", options.footage, SIZES["1080p"], 2 * RATE)
        heading("1080p", f"{options.seconds} s of video", "Ten times that")
        for job in JOBS[: options.jobs]:
            cells = []
            for copies in (options.seconds // 2, 5 * options.seconds):
                name, *rest = job.split()
                command = [*COMMAND, name, repeated("part.ts", copies, "long.ts"), *rest, "--overwrite", "-q"]
                cells.append("{:.1f} s, {:.0f} MB".format(*measured_process(command)))
            row(f"`{job}`", *cells)

        subprocess.run(
            [
                *COMMAND,
                "run",
                repeated("part.ts", 4, "short.ts"),
                "--threads",
                "1",
                "--stats",
                "a.json",
                "-q",
            ],
            check=True,
        )
        stages = {
            name: times["mean_ms"] for name, times in json.loads(Path("a.json").read_text())["stages"].items()
        }
    total = sum(time for name, time in stages.items() if "/" not in name)
    serial = {thread: sum(stages[name] for name in names) for thread, names in SERIAL.items()}
    heading("Work", "ms a frame")
    for name, time in {
        "All, on one core": total,
        "The codecs' part": stages["decode"] + stages["encode"],
        **serial,
    }.items():
        row(name, f"{time:.2f}")
    heading("Cores", "Ceiling")
    for cores in (2, 8, 16):
        row(str(cores), f"{1000 / max(total / cores, *serial.values()):.0f} fps")


if __name__ == "__main__":
    main()
