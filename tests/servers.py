"""Real servers on loopback, and a camera that publishes to them."""

import http.server
import json
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import count
from pathlib import Path

import av
import numpy as np
import pytest
from scenes import disc_scene, eventually

PASSWORD = "hunter2secret"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def certificate(name="localhost"):
    """The paths of a new self-signed certificate, as a camera has, and of its key."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl on PATH")
    request = f"openssl req -x509 -newkey rsa:2048 -nodes -keyout {name}.key -out {name}.pem -subj /CN={name}"
    subprocess.run(
        [*request.split(), "-addext", f"subjectAltName=DNS:{name}"], check=True, capture_output=True
    )
    return Path(f"{name}.pem").absolute(), Path(f"{name}.key").absolute()


class Files(http.server.SimpleHTTPRequestHandler):
    """The current folder. `/to/URL` redirects there."""

    def do_GET(self):
        if not self.path.startswith("/to/"):
            return super().do_GET()
        self.send_response(302)
        self.send_header("Location", self.path.removeprefix("/to/"))
        return self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving(handler=Files, keys=None):
    """A web server's address. With the `keys` of a certificate it is encrypted."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as web:
        web.handle_error = lambda *_: None
        if keys:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*keys)
            web.socket = context.wrap_socket(web.socket, server_side=True)
        threading.Thread(target=web.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"{'https://localhost' if keys else 'http://127.0.0.1'}:{web.server_port}"
        finally:
            web.shutdown()


class Server:
    """MediaMTX with RTSP, RTMP and HLS, and one user. With `keys`, each is offered encrypted too."""

    def __init__(self, folder, keys=None):
        if not shutil.which("mediamtx"):
            pytest.skip("needs mediamtx on PATH")
        self.ports = {scheme: free_port() for scheme in ("rtsp", "rtsps", "rtmp", "rtmps", "hls")}
        self.port, media, secure_media = self.ports["rtsp"], free_port() // 2 * 2, free_port() // 2 * 2
        settings = {f"{scheme}Address": f"127.0.0.1:{port}" for scheme, port in self.ports.items()}
        for name, port in (("", media), ("s", secure_media)):
            settings |= {
                f"{name}rtpAddress": f"127.0.0.1:{port}",
                f"{name}rtcpAddress": f"127.0.0.1:{port + 1}",
            }
        for name in ("rtsp", "rtmp", "hls") if keys else ():
            settings |= {f"{name}ServerCert": str(keys[0]), f"{name}ServerKey": str(keys[1])}
            settings[f"{name}Encryption"] = True if name == "hls" else "optional"
        permissions = [{"action": "read"}, {"action": "publish"}]
        settings |= {
            "logLevel": "error",
            "rtspTransports": ["tcp", "udp"],
            "hlsVariant": "mpegts",
            "webrtc": False,
            "srt": False,
            "authInternalUsers": [{"user": "viewer", "pass": PASSWORD, "permissions": permissions}],
            "paths": {"all_others": {}},
        }
        self._settings, self._encrypted = Path(folder, "mediamtx.yml"), bool(keys)
        self._settings.write_text(json.dumps(settings))
        self.start()

    def url(self, path="camera", password=PASSWORD, scheme="rtsp"):
        host = f"{'localhost' if self._encrypted else '127.0.0.1'}:{self.ports[scheme]}"
        if scheme.startswith("rtmp"):
            return f"{scheme}://{host}/{path}?user=viewer&pass={password}"
        if scheme == "hls":
            return f"http{'s' * self._encrypted}://viewer:{password}@{host}/{path}/index.m3u8"
        return f"{scheme}://viewer:{password}@{host}/{path}"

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
