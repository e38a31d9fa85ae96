"""The choice of camera and mode on each system, from device lists in the form that FFmpeg gives them.

No camera is at hand, so each system's rules for accepting a mode are modelled on FFmpeg's source, and
the frames come from its `lavfi` device.
"""

import errno
import os
import struct
import sys
import threading
import time
import warnings
from fractions import Fraction
from types import SimpleNamespace

import av
import pytest
from scenes import moving_disc, read_video, write_video

import streamsal
from streamsal.sinks.preview import window_process
from streamsal.sources.ffmpeg.opened import open_device
from streamsal.sources.live import camera_list, cameras, reader

USB = "@device_pnp_\\\\?\\usb#vid_046d&pid_082d#{}#{{65e8773d-8f56-11d0-a3b9-00a0c9223196}}\\global"
OBS = "@device_sw_{860BB310-5D01-11D0-BD3B-00A0C911CE86}\\{A3FCE0F5-3493-419F-958A-ABA1250EC20B}"
MICROPHONE = "@device_cm_{33D9A762-90C8-11D0-BD43-00A0C911CE86}\\wave_{1}"
WINDOWS = [
    (USB.format(6), "HD Pro Webcam C920", ["video"]),
    (USB.format(7), "HD Pro Webcam C920", ["video"]),
    (OBS, "OBS Virtual Camera", []),
    (MICROPHONE, "Microphone (C920)", ["audio"]),
    (MICROPHONE, "Line In", []),
]
MAC = [
    ("0", "FaceTime HD Camera  [uid:47B4B64B-7067-4B9C-AD2B-AE273A71F4B5]", ["video"]),
    ("1", "4K Webcam: Desk  [uid:0x1100000046d085e] [serial:A1]", ["video"]),
    ("2", "Capture screen 0", ["video"]),
    ("0", "MacBook Pro Microphone", ["audio"]),
]
MAC_MODES = [("1920x1080", 30), ("1280x720", 30), ("1080x1920", 30), ("1552x1552", 30)]
C920_MODES = [("640x480", 30, "yuyv"), ("1920x1080", 5, "yuyv"), ("1920x1080", 30, "mjpeg")]


class Machine:
    """Stands in for a system's devices, and records what is opened."""

    def __init__(self, monkeypatch):
        self._patch, self.devices, self.opened, self.threads = monkeypatch, [], [], set()
        self.seconds = 1000
        monkeypatch.setattr(av, "enumerate_input_devices", self._enumerate)
        monkeypatch.setattr(cameras, "open_device", self._open)

    def run(self, system, devices):
        self._patch.setattr(camera_list, "sys", SimpleNamespace(platform=system))
        self.devices = devices

    def _enumerate(self, driver):
        if driver == "dshow" and not any("audio" in kinds for *_, kinds in self.devices):
            raise av.FFmpegError(errno.EIO, "Input/output error")
        return [SimpleNamespace(name=a, description=b, media_types=c) for a, b, c in self.devices]

    def _open(self, address, options, driver):
        size, rate = options.get("video_size"), Fraction(options.get("framerate", 0))
        if driver == "avfoundation":  # The last format of that size, at exactly its top rate.
            modes = [mode for mode in MAC_MODES[::-1] if size in (None, mode[0]) and mode[1] == rate]
        elif driver == "dshow":  # The first format of that size that reaches the rate.
            modes = [mode for mode in C920_MODES if size in (None, mode[0]) and rate <= mode[1]]
        else:  # The driver's nearest mode.
            modes = [("640x480", 30)]
        if not modes:
            raise av.FFmpegError(errno.EIO, "Input/output error")
        self.opened.append((address, modes[0]))
        self.threads.add(threading.current_thread())
        card = f"testsrc2=size={modes[0][0]}:rate={modes[0][1]}:duration={self.seconds},realtime"
        return open_device(card, {}, "lavfi")


@pytest.fixture
def machine(monkeypatch):
    return Machine(monkeypatch)


@pytest.fixture
def linux(machine, monkeypatch):
    """Two webcams, each with a metadata node, in the order of a directory listing."""
    fcntl = pytest.importorskip("fcntl")
    nodes = {"video11": 0x04A00000, "video10": 0x04200001, "video3": 0x04A00000, "video2": 0x04200001}
    for name, own in nodes.items():
        with open(name, "wb") as node:
            node.write(struct.pack("84xII12x", 0x84A00001, own))
    monkeypatch.setattr(
        fcntl, "ioctl", lambda node, request, _: os.read(node.fileno(), request >> 16 & 0x3FFF)
    )
    machine.run("linux", [(name, "Desk" if len(name) > 6 else "Integrated Camera", []) for name in nodes])
    return machine


def first_frame(camera, **options):
    [frame] = streamsal.stream(camera, raw=True, max_frames=1, **options)
    return frame


def test_linux_lists_each_webcam_once(cli, linux):
    assert cli("cameras") == "0 Integrated Camera\n1 Desk\n"
    first_frame(1)
    cli("run", "integrated camera", "-o", "out.mp4", "--duration", 1)
    assert [address for address, _ in linux.opened] == ["video10", "video2"]
    assert read_video("out.mp4")[0][-1] == pytest.approx(1, abs=0.2)
    assert "streamsal cameras" in cli("run", 2, "-o", "other.mp4", status=1)


def test_another_mode_than_was_asked_for_is_reported(cli, linux):
    said = cli("run", 0, "--camera-size", "1280x720", "--fps", 60, "--max-frames", 1, "-o", "a.mp4", "-q")
    assert said == "Warning: Camera Integrated Camera gives 640x480 at 30 fps, not 1280x720 at 60 fps.\n"
    assert (
        cli("run", 0, "--camera-size", "640x480", "--fps", 29.97, "--max-frames", 1, "-o", "b.mp4", "-q")
        == ""
    )


def test_linux_asks_for_mjpeg_first():
    asked = {"video_size": "640x480", "framerate": "15"}
    assert cameras.capture_options("v4l2", (640, 480), Fraction(15)) == [
        asked | {"input_format": "mjpeg"},
        asked,
    ]


def test_a_mac_gives_720p_and_the_nearest_rate(cli, machine):
    machine.run("darwin", MAC)
    assert cli("cameras") == "0 FaceTime HD Camera\n1 4K Webcam: Desk\n"
    assert first_frame("facetime hd camera").image.shape == (720, 1280, 3)
    with pytest.warns(UserWarning, match="gives 1920x1080 at 30 fps, not 1920x1080 at 15 fps"):
        first_frame("4K Webcam: Desk", camera_size="1920x1080", fps=15)
    assert [address for address, _ in machine.opened] == ["0:none", "1:none"]


def test_a_macs_screen_is_captured_only_by_name(cli, machine):
    machine.run("darwin", [("0", "Capture screen 0", ["video"])])
    assert "not connected" in cli("run", 0, "-o", "out.mp4", status=1)
    assert machine.opened == []
    first_frame("Capture screen 0")
    assert len(machine.opened) == 1


def test_the_screen_does_not_stand_in_for_an_unplugged_camera(machine):
    machine.run("darwin", [MAC[0], ("1", "Capture screen 0", ["video"])])
    machine.seconds = 1
    for _ in streamsal.stream(0, raw=True, duration=2):
        machine.devices = [("0", "Capture screen 0", ["video"])]
    assert len(machine.opened) == 1


def test_a_silent_camera_is_given_up(cli, machine, monkeypatch):
    machine.run("darwin", MAC)
    monkeypatch.setattr(reader, "CAMERA_START_SECONDS", 0.2)
    monkeypatch.setattr(cameras, "open_device", lambda *_: time.sleep(2))
    assert "sends no picture" in cli("run", 0, "-o", "out.mp4", status=1)


def test_windows_tells_twins_apart_and_avoids_slow_formats(cli, machine):
    machine.run("win32", WINDOWS)
    assert cli("cameras") == "0 HD Pro Webcam C920\n1 HD Pro Webcam C920\n2 OBS Virtual Camera\n"
    first_frame(1, camera_size="1920x1080")
    assert machine.opened == [(f"video={USB.format(7)}", ("1920x1080", 30, "mjpeg"))]


def test_windows_lists_cameras_without_a_microphone(cli, machine, monkeypatch):
    def log_devices(*_):
        for key, name, kinds in machine.devices:
            for piece in (f'"{name}"', *([" (video", ")"] if kinds else [" (none)"]), "\n"):
                av.logging.log(av.logging.INFO, "dshow", piece)
            av.logging.log(av.logging.INFO, "dshow", f'  Alternative name "{key}"\n')
        raise av.ExitError(1, "Immediate exit requested")

    machine.run("win32", WINDOWS[1:3])
    monkeypatch.setattr(av, "open", log_devices)
    assert [camera.address for camera in camera_list.list_cameras()] == [
        f"video={USB.format(7)}",
        f"video={OBS}",
    ]
    assert av.logging.get_level() is None


def test_one_thread_opens_and_reopens_a_camera(cli, machine):
    machine.run("win32", WINDOWS)
    machine.seconds = 0.6
    cli("run", 0, "-o", "out.mp4", "--duration", 1.5)
    assert len(machine.opened) > 1
    assert [thread.name for thread in machine.threads] == ["streamsal-read"]


@pytest.mark.skipif(sys.platform != "linux", reason="opens a v4l2 path")
def test_a_missing_device_is_named(cli):
    assert "not connected" in cli("run", "/dev/video63", "-o", "out.mp4", status=1)


@pytest.mark.parametrize(
    ("code", "words"),
    [(errno.EBUSY, "busy"), (errno.EACCES, "permission"), (errno.ENOTTY, "not a device that captures")],
)
def test_a_cameras_failure_says_which(cli, linux, monkeypatch, code, words):
    def fail(*_):
        raise av.FFmpegError(code, os.strerror(code))

    monkeypatch.setattr(cameras, "open_device", fail)
    assert words in cli("run", 0, "-o", "out.mp4", status=1)


@pytest.mark.parametrize(
    ("framework", "visible", "closed"),
    [("COCOA", 0, False), ("GTK3", -1, False), ("QT", 1, False), ("QT", 0, True), ("WIN32", 0, True)],
)
def test_only_closing_the_window_ends_a_run(monkeypatch, framework, visible, closed):
    monkeypatch.setattr(window_process.cv2, "currentUIFramework", lambda: framework)
    monkeypatch.setattr(window_process.cv2, "getWindowProperty", lambda *_: visible)
    assert window_process.is_closed() is closed


def test_the_size_asked_of_a_device_does_not_reach_the_decoder():
    write_video("a.mjpeg", moving_disc(4), "mjpeg", "yuvj420p")
    with warnings.catch_warnings(action="ignore"):  # This stand-in has no use for a size.
        opened = open_device("a.mjpeg", {"video_size": "1280x720"}, "mjpeg")
    with opened.container as container:
        assert [frame.height for frame in container.decode(video=0)] == [180] * 4
