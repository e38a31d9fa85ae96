"""The web page at 720p and 30 frames a second, from MediaMTX on loopback: delay, drops and endurance."""

import asyncio
import json
import multiprocessing
import random
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import aiohttp
import numpy as np
import psutil
from harness import COMMAND, arguments, heading, row, scratch_folder
from live import Server, publish


@contextmanager
def served(url, *options):
    """The running command, and the address of its page."""
    command = [
        *COMMAND,
        "run",
        url,
        "--wait",
        "--serve",
        "0",
        "-q",
        "--stats",
        "a.json",
        "--overwrite",
        *options,
    ]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stderr.readline().split()[-1]
        finally:
            process.terminate()


async def watch(address, kind, seconds):
    """Be the page, the bare picture's viewer, or one who reads nothing. Returns the pictures that came."""
    pictures = 0
    with suppress(TimeoutError, aiohttp.ClientError):
        async with aiohttp.ClientSession() as session, asyncio.timeout(seconds):
            if kind == "page":
                async with session.ws_connect(f"{address}live") as socket:
                    async for message in socket:
                        if message.type is aiohttp.WSMsgType.BINARY:
                            pictures += 1
                            await socket.send_str("next")
            else:
                async with session.get(f"{address}picture") as response:
                    await asyncio.sleep(seconds * (kind == "stalled"))
                    while await response.content.readany():
                        pass
    return pictures


async def with_viewers(url, name, kinds, seconds, *options):
    with served(url, *options) as (_, address):
        seen = await asyncio.gather(*(watch(address, kind, seconds) for kind in kinds))
    stats = json.loads(Path("a.json").read_text())
    latency = "{p50:.1f}, {p95:.1f}".format(**stats["page"]["latency_ms"])
    row(name, latency, stats["frames"], stats["dropped"], stats["page"]["encoded"], seen[0])


async def endurance(url, seconds):
    async def come_and_go(chance):
        while True:
            await watch(address, chance.choice(["page", "bare", "stalled"]), chance.uniform(0.2, 6))

    with served(url) as (process, address):
        for until in time.monotonic() + seconds * np.array([0.1, 0.4, 0.7, 1]):
            with suppress(TimeoutError):
                async with asyncio.timeout(until - time.monotonic()):
                    await asyncio.gather(*(come_and_go(random.Random(seed)) for seed in range(5)))
            await asyncio.sleep(1)
            usage = process.memory_info().rss // 10**6, process.num_threads(), len(process.net_connections())
            row(f"{time.time() - process.create_time():.0f} s", *usage)


async def measure(url, options):
    heading("Viewers", "Latency in ms: p50, p95", "Frames", "Dropped", "Encoded", "The first viewer got")
    await with_viewers(url, "One", ["page"], options.seconds)
    await with_viewers(url, "One, `--view blur`", ["page"], options.seconds, "--view", "blur")
    await with_viewers(url, "Five, one stalled", ["page", "page", "page", "bare", "stalled"], options.seconds)
    if options.endurance:
        heading("With viewers coming and going", "MB", "Threads", "Sockets")
        await endurance(url, options.endurance)


def main():
    options = arguments(__doc__, seconds=30, endurance=600)
    with scratch_folder() as folder:
        server = Server(folder)
        camera = multiprocessing.get_context("spawn").Process(target=publish, args=[server.url()])
        camera.start()
        try:
            asyncio.run(measure(server.url(), options))
        finally:
            camera.kill()
            server.kill()


if __name__ == "__main__":
    main()
