"""Streams from a real RTSP server, files behind HTTP, and cameras played by FFmpeg's `lavfi` device."""

import errno
import http.server
import json
import shutil
import signal
import ssl
import subprocess
import threading
import time
import traceback
from contextlib import closing, contextmanager
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import COMMAND, SAMPLES, eventually, read_video
from servers import PASSWORD, Camera, Server

import streamsal
from streamsal.secrets import redacted
from streamsal.sources import cameras
from streamsal.sources.live_clock import LiveClock


@pytest.fixture
def server(tmp_path):
    if not shutil.which("mediamtx"):
        pytest.skip("needs mediamtx on PATH")
    server = Server(tmp_path)
    yield server
    server.kill()


@pytest.fixture
def camera(server):
    with closing(Camera(server.url(), sound=True)) as camera:
        yield camera


@contextmanager
def recording(url, *options):
    """A live run that has begun to write. `lines()` counts its frames."""

    def lines():
        return Path("live.jsonl").read_text().count("\n") if Path("live.jsonl").exists() else 0

    with subprocess.Popen(
        [*COMMAND, "run", url, "--annotations", "live.jsonl", *options], stderr=subprocess.PIPE
    ) as process:
        try:
            eventually(lambda: lines() > 20, 60)
            yield process, lines
        finally:
            process.kill()


@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_a_stream_gives_its_subject(server, camera, transport):
    frames = list(streamsal.stream(server.url(), max_frames=20, transport=transport))
    assert frames[-1].objects[0].box[1] == pytest.approx(56, abs=6)
    assert np.all(np.diff([frame.time for frame in frames]) > 0)


def test_a_slow_consumer_gets_the_newest_frames(server, camera):
    indices = []
    for frame in islice(streamsal.stream(server.url()), 8):
        indices.append(frame.index)
        time.sleep(0.2)
    assert np.median(np.diff(indices)) >= 4


def test_a_recording_carries_on_through_a_restart_at_another_size(server, camera):
    with recording(server.url(), "-o", "out.mp4", "--stats", "stats.json") as (process, lines):
        server.kill()
        camera.size = (240, 180)
        time.sleep(1.5)
        before = lines()
        server.start()
        eventually(lambda: lines() > before + 20)
        process.terminate()
        assert process.wait(10) == 0
        said = process.stderr.read()
    times, images = read_video("out.mp4")
    stats = json.loads(Path("stats.json").read_text())
    assert (stats["reconnects"], stats["frames"]) == (1, len(times))
    assert {image.shape for image in images} == {(180, 320, 3)}
    assert images[-1][:, :30].max() < 20
    assert np.diff(times).max() > 1.4
    with av.open("out.mp4") as container:
        assert [frame.time for frame in container.decode(audio=0)][-1] == pytest.approx(times[-1], abs=0.5)
    assert not any(
        PASSWORD.encode() in data
        for data in [said, *(Path(name).read_bytes() for name in ("out.mp4", "stats.json"))]
    )


def test_a_stalled_server_is_left_and_rejoined(server, camera):
    with recording(server.url()) as (_, lines):
        server.process.send_signal(signal.SIGSTOP)
        time.sleep(5)
        before = lines()
        server.process.send_signal(signal.SIGCONT)
        assert eventually(lambda: lines() > before + 20)


def test_ctrl_c_on_a_stalled_server_leaves_complete_files(server, camera):
    with recording(server.url(), "-o", "out.mkv", "--maps", "maps") as (process, lines):
        server.process.send_signal(signal.SIGSTOP)
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 0
    server.process.send_signal(signal.SIGCONT)
    assert len(read_video("out.mkv")[0]) == len(list(Path("maps").iterdir())) == lines()


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.ts", "out.webm"])
def test_a_recording_survives_kill_9(server, camera, name):
    with recording(server.url(), "-o", name) as (process, lines):
        eventually(lambda: lines() > 70)
        process.kill()
    last = json.loads(Path("live.jsonl").read_text().splitlines()[-1])["time"]
    assert np.ptp(read_video(name)[0]) > last - 2


@pytest.mark.parametrize(
    ("path", "password", "cause"),
    [("camera", "wrongsecret", "password"), ("nothing?token=moresecret", PASSWORD, "404")],
)
def test_a_wrong_start_fails_and_keeps_secrets(cli, server, camera, path, password, cause):
    with pytest.raises(streamsal.SourceError, match=cause) as raised:
        next(streamsal.stream(server.url(path, password)))
    error, told = raised.value, cli("run", server.url(path, password), "-o", "out.mp4", status=1)
    while error:
        told += "".join(traceback.format_exception_only(error)) + repr(error)
        error = error.__context__
    assert "secret" not in told + cli("run", "a", server.url(), status=2)


def test_wait_keeps_trying(server):
    cameras_made = []
    threading.Timer(1, lambda: cameras_made.append(Camera(server.url()))).start()
    assert len(list(streamsal.stream(server.url(), wait=True, max_frames=15))) > 5
    eventually(lambda: cameras_made)[0].close()


def test_publishing_plays_a_file_in_real_time(cli, server):
    with subprocess.Popen(
        [*COMMAND, "run", SAMPLES / "saucer.mp4", "-o", server.url("out"), "--view", "map"]
    ) as process:
        frames = list(streamsal.stream(server.url("out"), wait=True, max_frames=20))
        assert process.wait(30) == 0
    assert frames[-1].image.shape == (360, 640, 3)
    assert (np.median(frames[-1].image), frames[-1].image.max()) == (0, 255)
    assert "secret" not in cli(
        "run", SAMPLES / "saucer.mp4", "-o", server.url("out", "wrongsecret"), status=1
    )


def test_a_live_source_is_retargeted_as_it_comes(cli, server, camera):
    cli("retarget", server.url(), "--aspect", "1:1", "-o", "out.mp4", "--duration", 1)
    assert read_video("out.mp4")[1][0].shape == (180, 180, 3)


class SilentHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def serving(context=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), SilentHandler) as web:
        if context:
            web.socket = context.wrap_socket(web.socket, server_side=True)
        threading.Thread(target=web.serve_forever, daemon=True).start()
        try:
            yield web.server_port
        finally:
            web.shutdown()


def test_a_file_behind_http_is_a_file(cli):
    shutil.copy(SAMPLES / "saucer.mp4", "a.mp4")
    with serving() as port:
        url, indices = f"http://127.0.0.1:{port}/a.mp4?token=secret", []
        for frame in streamsal.stream(url, raw=True):
            indices.append(frame.index)
            time.sleep(0.5 * (frame.index == 1))
        assert "secret" not in cli("run", url, "--max-frames", 3)
    assert indices == list(range(125))
    assert Path("stream.saliency.mp4").exists()


def test_https_needs_a_trusted_certificate(monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl on PATH")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=localhost"
    subprocess.run(request.split(), check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert", "key")
    shutil.copy(SAMPLES / "saucer.mp4", "a.mp4")
    with serving(context) as port:
        with pytest.raises(streamsal.SourceError):
            next(streamsal.stream(f"https://localhost:{port}/a.mp4"))
        monkeypatch.setenv("SSL_CERT_FILE", "cert")
        assert next(streamsal.stream(f"https://localhost:{port}/a.mp4")).index == 0


@given(
    st.text(max_size=6),
    st.text(max_size=6),
    st.sampled_from(
        [
            "rtsp://user:{}@host:554/a",
            "http://host/{}",
            "rtmp://host/app?key={}",
            "srt://host:9?passphrase={}",
        ]
    ),
)
def test_no_secret_survives_redaction(before, after, pattern):
    assert "secret" not in redacted(pattern.format(f"{before}secret{after}"))
    assert "secret" not in redacted(pattern.format(f"{before}@/#@secret{after}"))


def test_a_camera_by_number_or_name(cli, monkeypatch):
    device = cameras.Camera(0, "Test Card", "lavfi", "testsrc2=size=320x240:rate=30,format=yuyv422,realtime")
    monkeypatch.setattr(cameras, "list_cameras", lambda: [device])
    assert cli("cameras") == "0 Test Card\n"
    assert next(streamsal.stream(0)).image.shape == (240, 320, 3)
    cli("run", "test card", "-o", "out.mp4", "--duration", 1, "--camera-size", "320x240", "--fps", 30)
    assert read_video("out.mp4")[0][-1] == pytest.approx(1, abs=0.2)


def test_a_missing_camera_is_named(cli):
    assert "streamsal cameras" in cli("run", "63", "-o", "out.mp4", status=1)


@pytest.mark.parametrize(
    ("code", "word"), [(errno.EBUSY, "busy"), (errno.EACCES, "permission"), (errno.ENOENT, "not connected")]
)
def test_a_cameras_failure_says_which(code, word):
    assert word in str(cameras.camera_error(cameras.Camera(0, "A", "v4l2", "/dev/video0"), code))


def test_each_platform_gets_only_its_own_options():
    asked = {"video_size": "640x480", "framerate": "15"}
    assert cameras.capture_options("v4l2", (640, 480), Fraction(15)) == [
        {**asked, "input_format": "mjpeg"},
        asked,
    ]
    assert cameras.capture_options("dshow", (640, 480), Fraction(15)) == [{**asked, "rtbufsize": "64M"}]
    assert cameras.capture_options("avfoundation", None, None) == [
        {"framerate": "30", "pixel_format": "nv12"}
    ]


def test_the_clock_keeps_real_time_through_resets_and_jumps():
    clock, tenth = LiveClock(), Fraction(1, 10)
    stamps = [50, 50 + tenth, 0, tenth, 9000, None, 7]
    times = [clock.place(stamp, 100 + index / 10 + 0.01 * (index % 2)) for index, stamp in enumerate(stamps)]
    assert times == pytest.approx([0, 0.1, 0.2, 0.3, 0.4, 0.51, 0.6])
    assert clock.translated(7 + tenth) == pytest.approx(0.7)
