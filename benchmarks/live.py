"""720p at 30 frames a second over RTSP, from MediaMTX on loopback: delay, drops and recovery."""

import json
import multiprocessing
import signal
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import psutil
from harness import COMMAND, ROOT, arguments, heading, row, scratch_folder, seconds

import streamsal

sys.path.append(str(ROOT / "tests"))
from scenes import eventually
from servers import Camera, Server

RATE = 30


def publish(url):
    Camera(url, (1280, 720), RATE)
    signal.pause()


def with_defaults(url):
    subprocess.run(
        [*COMMAND, "run", url, "-o", "a.mp4", "--duration", "20", "--stats", "a.json", "-q"], check=True
    )
    stats = json.loads(Path("a.json").read_text())
    row("Dropped in 20 s of recording", f"{stats['dropped']} of {stats['frames']}")
    row("Packet to encoded overlay, p50 and p95", "{p50:.1f} ms, {p95:.1f} ms".format(**stats["latency_ms"]))


def at_half_speed(url, duration):
    """The delay runs from a frame's packet arriving to the consumer being done with it."""
    for frame in streamsal.stream(url, duration=duration):
        assert frame.saliency.size
        time.sleep(2 / RATE)
        delay = time.perf_counter() - frame.source.arrived
        behind = time.perf_counter() - frame.time
        if frame.time < 3:
            early = behind
    row(
        f"Delay after {duration} s at half speed, and its growth",
        f"{1000 * delay:.0f} ms, {1000 * (behind - early):+.0f} ms",
    )


def through_restarts(server, restarts, duration):
    def size():
        return Path("b.jsonl").stat().st_size if Path("b.jsonl").exists() else 0

    def usage():
        megabytes = process.memory_info().rss / 1e6
        return f"{megabytes:.0f} MB, {process.num_threads()} threads, {process.num_fds()} files"

    returns, usages = [], []
    with psutil.Popen(
        [*COMMAND, "run", server.url(), "-o", "b.mp4", "--annotations", "b.jsonl", "-q"]
    ) as process:
        eventually(size)
        for _ in range(restarts):
            server.kill()
            time.sleep(3)
            before = size()
            server.start()
            returns.append(seconds(lambda before=before: eventually(lambda: size() > before)))
            time.sleep(max(duration / restarts - 3 - returns[-1], 1))
            usages.append(usage())
        server.process.send_signal(signal.SIGSTOP)
        time.sleep(0.5)
        process.send_signal(signal.SIGINT)
        stopping = seconds(process.wait)
    row(
        "Frames flow after the server returns, median and worst",
        f"{statistics.median(returns):.1f} s, {max(returns):.1f} s",
    )
    row("After the first restart", usages[0])
    row(f"After {restarts} restarts in {duration} s", usages[-1])
    row("Ctrl-C on a stalled server", f"{stopping:.1f} s")


def main():
    options = arguments(__doc__, slow=60, restarts=20, endurance=600)
    with scratch_folder() as folder:
        server = Server(folder)
        camera = multiprocessing.get_context("spawn").Process(
            target=publish, args=[server.url()], daemon=True
        )
        camera.start()
        try:
            with closing(streamsal.stream(server.url(), wait=True)) as frames:
                next(frames)
            heading("Measure", "Result")
            with_defaults(server.url())
            at_half_speed(server.url(), options.slow)
            through_restarts(server, options.restarts, options.endurance)
        finally:
            camera.kill()
            server.kill()


if __name__ == "__main__":
    main()
