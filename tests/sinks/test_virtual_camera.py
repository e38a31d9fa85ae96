"""`-o camera` through pyvirtualcam itself, with a backend in place of the system's driver."""

import sys

import pytest
import pyvirtualcam
from scenes import disc_scene, write_video

import streamsal


def use_backend(monkeypatch, backend):
    monkeypatch.setattr(pyvirtualcam.camera, "BACKENDS", {})
    pyvirtualcam.register_backend("test", backend)


def test_frames_reach_the_driver_at_an_even_size(monkeypatch):
    heard = []

    class Driver:
        def __init__(self, *, width, height, fps, fourcc, device):
            heard.append((width, height, fps, pyvirtualcam.util.decode_fourcc(fourcc)))

        def send(self, frame):
            heard.append(frame.reshape(182, 322, 3)[90, [5, 160]].tolist())

        def close(self):
            heard.append("closed")

    use_backend(monkeypatch, Driver)
    write_video("in.mkv", [disc_scene((0.5, 0.5), size=(321, 181), radius=0.3)] * 2, "ffv1", "bgr0")
    assert streamsal.run("in.mkv", "camera", background="blue") == []
    assert heard == [(322, 182, 25, "24BG"), *[[[255, 0, 0], [30, 30, 220]]] * 2, "closed"]


@pytest.mark.parametrize(
    ("system", "advice"), [("linux", "modprobe v4l2loopback"), ("darwin", "OBS"), ("win32", "OBS")]
)
def test_with_no_device_the_message_says_what_to_install(cli, clip, monkeypatch, system, advice):
    def missing(**_):
        monkeypatch.setattr(sys, "platform", system)
        raise RuntimeError("no device")

    use_backend(monkeypatch, missing)
    assert advice in cli("run", clip, "-o", "camera", status=1)
