"""The job's end of the window: images go out, keys and clicks come back."""

import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from streamsal.errors import OutputError
from streamsal.kernels.arrays import Bytes
from streamsal.pipeline.channel import Channel
from streamsal.pipeline.stopping import interruptibly
from streamsal.sinks.preview import window_process
from streamsal.sinks.preview.player import Drag

QUIT = "q"
_START_SECONDS = 15.0


class Window:
    """Calls `press` and `point` from a thread of its own. Closing the window counts as `QUIT`."""

    def __init__(
        self, press: Callable[[str], None], point: Callable[[Drag], None], stop: threading.Event
    ) -> None:
        self._press: Callable[[str], None] = press
        self._point = point
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", window_process.__name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._images: Channel[Bytes] = Channel(1, lambda _, newest: newest)
        self._threads: list[threading.Thread] = []
        try:
            self._await_start(stop)
        except BaseException:
            self.close()
            raise
        self._threads = [
            threading.Thread(target=work, name="streamsal-window", daemon=True)
            for work in (self._send, self._listen)
        ]
        for thread in self._threads:
            thread.start()

    def _await_start(self, stop: threading.Event) -> None:
        assert self._process.stdout
        watchdog = threading.Timer(_START_SECONDS, self._process.kill)
        watchdog.start()
        try:
            answer = interruptibly(self._process.stdout.readline, stop).strip()
        finally:
            watchdog.cancel()
        if answer == b"headless":
            raise OutputError(
                "This OpenCV is headless and cannot open a window. Use --serve PORT or -o, or run:\n"
                "pip uninstall -y opencv-python-headless && "
                "pip install --force-reinstall --no-deps opencv-python"
            )
        if answer != b"ready":
            raise OutputError(
                "No display is available. Watch in a browser with --serve 8000, or write a file with -o."
            )

    def show(self, image: Bytes) -> None:
        self._images.send(image)

    def _send(self) -> None:
        assert self._process.stdin
        with suppress(OSError):
            for image in self._images.receive():
                self._process.stdin.write(window_process.HEADER.pack(*image.shape[:2]))
                self._process.stdin.write(image.data)
                self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            if line.startswith(b"drag "):
                self._point(tuple(map(float, line.split()[1:])))
            else:
                self._press(line.decode().rstrip("\r\n").lower())
        self._press(QUIT)

    def close(self) -> None:
        self._press = lambda _: None
        self._images.close()
        self._process.kill()
        for thread in self._threads:
            thread.join()
        with suppress(OSError), self._process:
            pass
