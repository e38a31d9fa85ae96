"""A real window under Xvfb, driven with xdotool and checked by screenshot."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import ImageGrab
from scenes import COMMAND, disc_scene, eventually, noisy, write_video


@pytest.fixture
def desktop():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool on PATH")
    # Servers that start together can choose the same free number, so each worker names its own.
    command = f"Xvfb :{os.getpid()} -displayfd 1 -screen 0 800x600x24 -nolisten tcp -noreset"
    with subprocess.Popen(command.split(), stdout=subprocess.PIPE) as server:
        yield Desktop(f":{int(server.stdout.readline())}")
        server.terminate()


class Desktop:
    def __init__(self, display):
        self.environment = os.environ | {"DISPLAY": display}

    def xdotool(self, *arguments):
        return subprocess.run(
            ["xdotool", *arguments], env=self.environment, capture_output=True, text=True
        ).stdout.split()

    def press(self, key):
        """At a person's pace: of the keys that come while it is busy, OpenCV's window keeps the last."""
        self.xdotool("windowfocus", self.window, "key", key, "sleep", "0.3")

    def screenshot(self):
        place = dict(pair.split("=") for pair in self.xdotool("getwindowgeometry", "--shell", self.window))
        x, y, width, height = (int(place[name]) for name in ("X", "Y", "WIDTH", "HEIGHT"))
        screen = np.asarray(ImageGrab.grab(xdisplay=self.environment["DISPLAY"]))
        return screen[y : y + height, x : x + width, ::-1]

    def colour_at(self, x, y=0.5):
        image = self.screenshot()
        return image[int(y * image.shape[0]), int(x * image.shape[1])].astype(int)

    @contextmanager
    def showing(self, command):
        with subprocess.Popen(command, env=self.environment) as process:
            try:
                self.window = eventually(
                    lambda: self.xdotool("search", "--onlyvisible", "--name", "^streamsal$"), 60
                )[0]
                eventually(lambda: self.colour_at(0.75)[2] > 200 and self.colour_at(0.75)[0] < 90, 60)
                yield process
            except AssertionError as error:
                windows = self.xdotool("search", "--name", "^streamsal$", "getwindowgeometry", "%@")
                error.add_note(f"Windows: {' '.join(windows)}")
                if windows:
                    error.add_note(f"Left and right: {self.colour_at(0.25)} {self.colour_at(0.75)}")
                raise
            finally:
                process.kill()


@pytest.fixture
def long_clip():
    """Ten minutes of a disc on the right, above a bar whose length changes."""
    images = [
        cv2.rectangle(disc_scene((0.75, 0.5)), (0, 150), (10 + 3 * index, 155), (90, 90, 90), -1)
        for index in range(20)
    ]
    Path("long.ts").write_bytes(write_video("part.ts", images, rate=10).read_bytes() * 300)
    return "long.ts"


def test_keys(desktop, long_clip):
    with desktop.showing([*COMMAND, "run", long_clip, "--show"]) as process:
        assert desktop.screenshot()[-20:].max() > 200, "the line of help"
        tint = desktop.colour_at(0.75)[1]
        desktop.press("minus")
        eventually(lambda: desktop.colour_at(0.75)[1] < tint - 10)
        desktop.press("v")
        eventually(lambda: desktop.colour_at(0.75).min() > 240 and desktop.colour_at(0.25).max() < 10)
        desktop.press("f")
        eventually(lambda: desktop.colour_at(0.25).min() > 240)
        desktop.press("s")
        assert eventually(
            lambda: Path("streamsal-001.png").exists() and cv2.imread("streamsal-001.png") is not None
        )
        sharp = desktop.screenshot()[30:-30]
        status = np.count_nonzero(desktop.screenshot()[:20] > 128)
        desktop.press("r")
        eventually(lambda: np.count_nonzero(desktop.screenshot()[:20] > 128) > status)
        desktop.press("m")
        desktop.press("m")
        eventually(lambda: (np.abs(desktop.screenshot()[30:-30].astype(int) - sharp) > 40).any(), 60)
        desktop.press("q")
        assert process.wait(10) == 0
    assert not list(Path().glob("*.mp4"))


@pytest.mark.parametrize("paused", [False, True])
def test_a_click_or_a_drag_follows_and_a_key_lets_go(desktop, paused):
    image = disc_scene((0.25, 0.45), (0.75, 0.55))
    Path("long.ts").write_bytes(write_video("part.ts", noisy([image] * 20), rate=10).read_bytes() * 300)

    def marked():
        return [bool(desktop.colour_at(x).min() > 200) for x in (0.25, 0.75)]

    def mouse(x, y, *action):
        desktop.xdotool("mousemove", "--window", desktop.window, str(x), str(y), *action)

    with desktop.showing([*COMMAND, "run", "long.ts", "--show"]):
        desktop.press("v")
        eventually(lambda: marked() == [True, True])
        desktop.press("f")
        eventually(lambda: desktop.colour_at(0.75, 0.35).min() > 200)  # The higher disc changes sides.
        if paused:
            desktop.press("space")
        mouse(480, 180, "click", "1")
        eventually(lambda: marked() == [False, True])
        desktop.press("x")
        eventually(lambda: marked() == [True, True])
        mouse(100, 140, "mousedown", "1")
        mouse(220, 260, "mouseup", "1")
        eventually(lambda: marked() == [True, False])


def test_pause_and_closing_with_av_imported_first(desktop, long_clip):
    program = "import av, cv2; from streamsal.cli import main; main()"

    def changes():
        before = desktop.screenshot()
        time.sleep(0.35)
        return not np.array_equal(before[30:], desktop.screenshot()[30:])

    with desktop.showing([sys.executable, "-c", program, "run", long_clip, "--show"]) as process:
        eventually(changes)
        desktop.press("space")
        eventually(lambda: not changes())
        desktop.press("space")
        eventually(changes)
        desktop.press("Escape")
        assert process.wait(10) == 0


def test_a_destroyed_window_ends_the_run(desktop, long_clip):
    with desktop.showing([*COMMAND, "run", long_clip, "--show"]) as process:
        desktop.xdotool("windowkill", desktop.window)
        assert process.wait(10) == 0


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_is_explained(cli, clip, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "--serve" in cli("run", clip, "--show", status=1)


def test_a_missing_libgl_is_explained(clip):
    Path("cv2.py").write_text('raise ImportError("libGL.so.1: cannot open shared object file")')
    result = subprocess.run([*COMMAND, "run", clip], capture_output=True, text=True)
    assert result.returncode == 1
    assert "opencv-python-headless" in result.stderr
    assert len(result.stderr.splitlines()) == 2
