"""A clip of flashes and beeps, the ways to send it live, and what a recording kept of it."""

import subprocess
import time
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from scenes import COMMAND, backdrop, eventually, ffmpeg_command
from servers import free_port, serving

RATE, SAMPLE_RATE = 25, 48_000
ROUTES = ("rtsp", "rtsp-udp", "rtmp", "udp", "http", "hls", "hls-server", "own-rtsp", "own-rtmp", "own-hls")
"""With `own`, streamsal publishes and MediaMTX passes it on. Otherwise FFmpeg sends."""


def write_flashes(path, seconds):
    """A flash and a beep begin on every second, over a hum. RTP packs many such frames in one packet."""
    with av.open(str(path), "w") as output:
        video = output.add_stream("libx264", RATE, {"g": "25", "preset": "veryfast"}, width=320, height=180)
        audio = output.add_stream("aac", SAMPLE_RATE, layout="mono", bit_rate=32_000)
        images = [av.VideoFrame.from_ndarray(backdrop() + np.uint8(step), "bgr24") for step in (0, 80)]
        for index in range(seconds * RATE):
            frame = images[index % RATE < 5]
            frame.pts, frame.time_base = index, Fraction(1, RATE)
            times = (index + np.arange(SAMPLE_RATE // RATE) * RATE / SAMPLE_RATE) / RATE
            wave = np.sin(2 * np.pi * 500 * times) * np.where(times % 1 < 0.2, 0.8, 0.1)
            samples = av.AudioFrame.from_ndarray(np.float32([wave]), "flt", "mono")
            samples.sample_rate, samples.pts = SAMPLE_RATE, index * len(wave)
            output.mux([*video.encode(frame), *audio.encode(samples)])
        output.mux([*video.encode(None), *audio.encode(None)])
    return path


@contextmanager
def running(command):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def sending(route, clip, server):
    """Play `clip` in real time, and give the arguments with which `streamsal run` receives it."""
    play, port = ("-re", "-i", clip, "-c", "copy"), free_port()
    if route.startswith("own"):
        command = [*COMMAND, "run", clip, "--opacity", "0", "-q", "-o", server.url()]
        arguments = [server.url(scheme=route.removeprefix("own-"))]
    elif route in ("rtsp", "rtsp-udp"):
        command = ffmpeg_command(*play, "-f", "rtsp", "-rtsp_transport", "tcp", server.url())
        arguments = [server.url(), "--transport", "udp" if route == "rtsp-udp" else "tcp"]
    elif route in ("rtmp", "hls-server"):
        command = ffmpeg_command(*play, "-f", "flv", server.url(scheme="rtmp"))
        arguments = [server.url(scheme=route.removesuffix("-server"))]
    elif route == "udp":
        command = ffmpeg_command(*play, "-f", "mpegts", f"udp://127.0.0.1:{port}?pkt_size=1316")
        arguments = [f"udp://127.0.0.1:{port}"]
    elif route == "http":
        command = ffmpeg_command(*play, "-f", "mpegts", "-listen", 1, address := f"http://127.0.0.1:{port}")
        arguments = [address]
    elif route.startswith("mjpeg"):
        coding = ("-vf", f"fps={route.removeprefix('mjpeg-')},realtime", "-f", "mpjpeg", "-listen", 1)
        command = ffmpeg_command("-i", clip, *coding, address := f"http://127.0.0.1:{port}")
        arguments = [address]
    else:
        with running(ffmpeg_command(*play, "-hls_time", 1, "live.m3u8")), serving() as site:
            eventually(Path("live2.ts").exists)
            time.sleep(1)
            yield [f"{site}/live.m3u8"]
        return
    with running(command):
        yield [*arguments, "--wait"]


class Kept(NamedTuple):
    length: float
    times: np.ndarray
    flashes: np.ndarray
    beeps: np.ndarray
    """When a player that plays every sample in turn sounds each."""
    heard: float
    """The share of the picture's length in which there is sound."""

    @property
    def slips(self):
        """Seconds by which each flash's beep is late."""
        return np.array([min(self.beeps - flash, key=abs) for flash in self.flashes])


def kept_in(path):
    with av.open(str(path)) as container:
        frames = [(frame.time, frame.to_ndarray(format="gray").mean()) for frame in container.decode(video=0)]
    with av.open(str(path)) as container:
        last = max(
            (packet.pts + packet.duration) * packet.time_base
            for packet in container.demux(video=0)
            if packet.size
        )
    with av.open(str(path)) as container:
        pieces = list(container.decode(audio=0)) if container.streams.audio else []
    times, brightness = np.array(frames).T
    flashes, length = times[1:][np.diff(brightness) > 40], float(last) - times[0]
    if not pieces:
        return Kept(length, times, flashes, np.array([]), 0)
    wave = np.concatenate([piece.to_ndarray()[0] for piece in pieces])
    step = pieces[0].sample_rate // 500
    loudness = np.abs(wave[: len(wave) // step * step]).reshape(-1, step).max(axis=1)
    moments = pieces[0].time + np.arange(len(loudness)) / 500
    beeps = moments[1:][np.diff(np.int8(loudness > 0.35)) > 0]
    during = (moments >= times[0]) & (moments < times[0] + length)
    return Kept(length, times, flashes, beeps, np.sum(loudness[during] > 0.03) / 500 / length)
