"""The window as a screen: a line of status, a line of help, snapshots and quitting."""

import threading
from collections import deque
from itertools import count
from pathlib import Path
from time import monotonic
from typing import Any

import cv2

from streamsal.image.drawing import Rendered
from streamsal.image.picture import scaled_size
from streamsal.kernels.arrays import Bytes
from streamsal.sinks.pictures import image_of, save_picture
from streamsal.sinks.preview.player import KEYS, Player
from streamsal.sinks.preview.window import QUIT, Window

_LARGEST = (1280, 800)
_NARROWEST = 640
_REMARK_SECONDS = 3


class CaptionedWindow:
    def __init__(self, player: Player[Any], stop: threading.Event) -> None:
        """Closing the window sets `stop`."""
        self._player, self._stop = player, stop
        keys = [key.help for key in KEYS.values() if key.help and key.control in player.offered]
        self._help = "   ".join([*keys, "s snapshot", "q quit"])
        self._times: deque[float] = deque(maxlen=30)
        self._wants_snapshot, self._remark = False, ("", 0.0)
        self._window = Window(self._press, player.point, stop)

    def _press(self, key: str) -> None:
        if key == QUIT:
            self._stop.set()
        elif key == "s":
            self._wants_snapshot = True
        else:
            self._player.press(key)

    def show(self, rendered: Rendered, arrived: float | None) -> None:
        if arrived is not None:
            self._times.append(monotonic())
        if self._wants_snapshot:
            self._wants_snapshot = False
            self._remark = _save_snapshot(rendered), monotonic() + _REMARK_SECONDS
        picture = rendered.picture
        scale = min(
            _LARGEST[0] / picture.width, _LARGEST[1] / picture.height, max(_NARROWEST / picture.width, 1)
        )
        image = picture.packed(scaled_size(picture.width, picture.height, scale))
        rate = (len(self._times) - 1) / max(self._times[-1] - self._times[0], 1e-6)
        remark = self._remark[0] if monotonic() < self._remark[1] else ""
        pace = "paused" if self._player.paused else f"{rate:.0f} fps"
        _caption(image, f"{pace}   {self._player.controls.status}   {remark}", top=True)
        _caption(image, self._help, top=False)
        self._window.show(image)

    def close(self) -> None:
        self._window.close()


def _save_snapshot(rendered: Rendered) -> str:
    path = next(path for number in count(1) if not (path := Path(f"streamsal-{number:03d}.png")).exists())
    try:
        save_picture(path, image_of(rendered))
    except OSError as error:
        return f"cannot save: {error.strerror}"
    return f"saved {path}"


def _caption(image: Bytes, text: str, *, top: bool) -> None:
    strip = image[:22] if top else image[-22:]
    strip //= 3
    width = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 1, 1)[0][0]
    scale = min(0.5, (image.shape[1] - 12) / width)
    cv2.putText(
        strip, text, (6, 16), cv2.FONT_HERSHEY_SIMPLEX, max(scale, 0.2), (255, 255, 255), 1, cv2.LINE_AA
    )
