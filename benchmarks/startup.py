"""Seconds from a new process to its end."""

import os
import statistics
import subprocess
import sys

from harness import COMMAND, ROOT, heading, row, scratch_folder, seconds


def main():
    with scratch_folder() as folder:
        environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}

        def timed(name, rounds, *command):
            def work():
                subprocess.run(command, env=environment, check=True, capture_output=True)

            row(name, f"{statistics.median(seconds(work) for _ in range(rounds)):.2f}")

        heading("Command", "Seconds")
        timed("`import streamsal`", 7, sys.executable, "-c", "import streamsal")
        timed("`streamsal --help`", 7, *COMMAND, "--help")
        timed("The very first run, on `saucer.mp4`", 1, *COMMAND, "run", ROOT / "samples/saucer.mp4")
        timed(
            "A picture, with kernels cached", 5, *COMMAND, "run", ROOT / "samples/coffee.jpg", "--overwrite"
        )


if __name__ == "__main__":
    main()
