"""A real RTSP server on loopback, and a camera that publishes to it."""

import socket
import subprocess
import threading
import time
from contextlib import suppress
from fractions import Fraction
from itertools import count
from pathlib import Path

import av
import numpy as np
from scenes import disc_scene, eventually

PASSWORD = "hunter2secret"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    """MediaMTX with only RTSP on, and one user."""

    def __init__(self, folder):
        self.port, media = free_port(), free_port() // 2 * 2
        self._settings = Path(folder, "mediamtx.yml")
        self._settings.write_text(f"""
logLevel: error
rtspAddress: 127.0.0.1:{self.port}
rtpAddress: 127.0.0.1:{media}
rtcpAddress: 127.0.0.1:{media + 1}
rtspTransports: [tcp, udp]
rtmp: no
hls: no
webrtc: no
srt: no
authInternalUsers:
  - {{user: viewer, pass: {PASSWORD}, permissions: [{{action: read}}, {{action: publish}}]}}
paths:
  all_others:
""")
        self.start()

    def url(self, path="camera", password=PASSWORD):
        return f"rtsp://viewer:{password}@127.0.0.1:{self.port}/{path}"

    def start(self):
        self.process = subprocess.Popen(["mediamtx", self._settings])
        eventually(lambda: listening(self.port))

    def kill(self):
        self.process.kill()
        self.process.wait()


class Camera:
    """Publishes a moving disc in real time, and comes back whenever the server does."""

    def __init__(self, url, size=(320, 180), rate=25, sound=False):
        self.size, self._url, self._rate, self._sound = size, url, rate, sound
        self.sent = 0
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._keep_publishing, daemon=True)
        self._thread.start()
        eventually(lambda: self.sent > 2)

    def _keep_publishing(self):
        while not self._stop.wait(0.05):
            with suppress(av.FFmpegError):
                self._publish()

    def _publish(self):
        images = [
            disc_scene((0.5 + 0.2 * np.sin(turn), 0.45), size=self.size)
            for turn in np.arange(25) / 25 * 2 * np.pi
        ]
        frames = [av.VideoFrame.from_ndarray(image, "bgr24").reformat(format="yuv420p") for image in images]
        with av.open(
            self._url, "w", "rtsp", container_options={"rtsp_transport": "tcp", "timeout": "2000000"}
        ) as output:
            options = {"preset": "ultrafast", "tune": "zerolatency", "g": str(self._rate // 2)}
            video = output.add_stream("libx264", self._rate, options, width=self.size[0], height=self.size[1])
            audio = self._sound and output.add_stream("pcm_alaw", 8000, layout="mono")
            began = time.monotonic()
            for index in count():
                if self._stop.wait(max(began + index / self._rate - time.monotonic(), 0)):
                    return
                frame = frames[index % len(frames)]
                frame.pts, frame.time_base = index, Fraction(1, self._rate)
                output.mux(video.encode(frame))
                if audio:
                    tone = av.AudioFrame.from_ndarray(
                        np.int16(9000 * np.sin([np.arange(8000 // self._rate)])), "s16", "mono"
                    )
                    tone.sample_rate, tone.pts = 8000, index * tone.samples
                    output.mux(audio.encode(tone))
                self.sent += 1

    def close(self):
        self._stop.set()
        self._thread.join()
