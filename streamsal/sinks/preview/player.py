"""The preview: frames at the source's pace, a line of help, pause, snapshot and quit."""

from collections import deque
from collections.abc import Callable
from itertools import count
from pathlib import Path
from time import monotonic, perf_counter
from typing import Generic, Protocol

import cv2

from streamsal.image.drawing import Rendered
from streamsal.kernels.arrays import Bytes
from streamsal.pipeline.timing import lap, restart_at
from streamsal.sinks.pace import Pace
from streamsal.sinks.pictures import image_of, save_picture
from streamsal.sinks.preview.window import QUIT, Drag, Window
from streamsal.sinks.sink import Context, Item, Taken_contra
from streamsal.sources.description import Ending

_HELP = "space pause   s snapshot   q quit"
_LARGEST = (1280, 800)
_NARROWEST = 640
_PAUSED_REDRAW_SECONDS = 0.05
_REMARK_SECONDS = 3


class Controls(Protocol[Taken_contra]):
    """A job's own keys, and its way of drawing."""

    help: str

    @property
    def status(self) -> str: ...

    def press(self, key: str) -> None: ...

    def point(self, item: Taken_contra, drag: Drag, /) -> None: ...

    def draw(self, item: Taken_contra, /, *, paused: bool) -> Rendered: ...

    def close(self) -> None: ...


class Preview(Generic[Item]):
    """Pausing holds a file up. A live source runs on behind the held picture."""

    def __init__(self, context: Context, controls: Controls[Item], quit: Callable[[], None]) -> None:
        """`quit` is called when the user closes the window."""
        self._source, self._stop, self._controls, self._quit = context.source, context.stop, controls, quit
        self._pace = Pace(context)
        self._paused, self._wants_snapshot = context.source.still, False
        self._held: Item | None = None
        self._times: deque[float] = deque(maxlen=30)
        self._remark = "", 0.0
        self._window = Window(self._press, self._point, context.stop)

    def _press(self, key: str) -> None:
        if key == QUIT:
            self._quit()
        elif key in (" ", "p"):
            self._paused = not self._paused or self._source.still
        elif key == "s":
            self._wants_snapshot = True
        else:
            self._controls.press(key)

    def _point(self, drag: Drag) -> None:
        if self._held is not None:
            self._controls.point(self._held, drag)

    def write(self, item: Item) -> None:
        self._pace.wait_for(item.source)
        restart_at(perf_counter())
        if self._held is None or not self._paused:
            self._held = item
            self._times.append(monotonic())
        self._show(self._held)
        lap("window")
        while self._paused and not self._source.live and not self._stop.wait(_PAUSED_REDRAW_SECONDS):
            self._show(self._held)
            restart_at(perf_counter())

    def _show(self, item: Item) -> None:
        rendered = self._controls.draw(item, paused=self._paused)
        if self._wants_snapshot:
            self._wants_snapshot = False
            self._remark = _save_snapshot(rendered), monotonic() + _REMARK_SECONDS
        picture = rendered.picture
        scale = min(
            _LARGEST[0] / picture.width, _LARGEST[1] / picture.height, max(_NARROWEST / picture.width, 1)
        )
        image = picture.packed((max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)))
        rate = (len(self._times) - 1) / max(self._times[-1] - self._times[0], 1e-6)
        remark = self._remark[0] if monotonic() < self._remark[1] else ""
        _caption(
            image,
            f"{'paused' if self._paused else f'{rate:.0f} fps'}   {self._controls.status}   {remark}",
            top=True,
        )
        _caption(image, f"{self._controls.help}   {_HELP}".strip(), top=False)
        self._window.show(image)

    def close(self, ending: Ending) -> None:
        self._window.close()
        self._controls.close()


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
