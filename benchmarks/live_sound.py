"""Record flashes and beeps by every live route: how much sound arrives, how far out of step, and how long."""

import json
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
from harness import COMMAND, ROOT, arguments, heading, row, scratch_folder

sys.path.append(str(ROOT / "tests"))
from scenes import eventually
from senders import ROUTES, kept_in, sending, write_flashes
from servers import Server


def record(route, clip, server, seconds):
    """The run is stopped by a signal, so that the time that passed is measured outside it."""
    lines = Path("a.jsonl")
    outputs = ["-o", "a.mp4", "--annotations", lines, "--stats", "a.json", "--opacity", "0", "-q"]
    with (
        sending(route, clip, server) as source,
        subprocess.Popen([*COMMAND, "run", *source, *outputs]) as run,
    ):
        eventually(lambda: lines.exists() and lines.stat().st_size, 60)
        began = time.monotonic()
        time.sleep(seconds)
        run.terminate()
        passed = time.monotonic() - began
        run.wait()
    kept, stats = kept_in("a.mp4"), json.loads(Path("a.json").read_text())
    row(
        route,
        f"{kept.heard:.1%}" if kept.heard else "",
        f"{1000 * np.abs(kept.slips).max():.0f} ms" if kept.heard else "",
        f"{kept.length / passed - 1:+.2%}",
        f"{1000 * np.diff(kept.times).max():.0f} ms",
        f"{stats['dropped']} of {stats['frames']}",
    )


def main():
    options = arguments(__doc__, seconds=30, routes=",".join([*ROUTES, "mjpeg-10", "mjpeg-60"]))
    with scratch_folder() as folder:
        clip = write_flashes(Path(folder, "flashes.mp4").absolute(), options.seconds + 30)
        heading("Route", "Sound kept", "Worst slip", "Length against the clock", "Longest frame", "Dropped")
        for route in options.routes.split(","):
            Path(route).mkdir()
            with chdir(route):
                server = Server(Path.cwd())
                try:
                    record(route, clip, server, options.seconds)
                finally:
                    server.kill()


if __name__ == "__main__":
    main()
