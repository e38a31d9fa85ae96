"""What the window and the page share: frames at the source's pace, pause, and the way to a job's controls."""

from time import perf_counter
from typing import NamedTuple, Protocol

from streamsal.image.drawing import Rendered
from streamsal.pipeline.timing import lap, restart_at
from streamsal.sinks.pace import Pace
from streamsal.sinks.sink import Context, Result
from streamsal.sources.description import Ending

Drag = tuple[float, ...]
"""The x and y at which the pointer went down and came up, as shares of the picture."""
Value = str | float | bool

_PAUSED_REDRAW_SECONDS = 0.05


class Control(NamedTuple):
    """A choice among `choices`, a switch, or a number from 0 to 1."""

    value: Value
    choices: tuple[str, ...] = ()

    def takes(self, value: object) -> bool:
        if self.choices:
            return value in self.choices
        return isinstance(value, bool) if isinstance(self.value, bool) else isinstance(value, int | float)

    def after(self, step: float) -> Value:
        """The next choice, the other state, or the number plus `step`."""
        value, choices = self
        if isinstance(value, str):
            return choices[(choices.index(value) + 1) % len(choices) if value in choices else 0]
        return not value if isinstance(value, bool) else value + step


class Controls[Item: Result](Protocol):
    """What a job lets the viewer change, and its way of drawing."""

    @property
    def offered(self) -> dict[str, Control]:
        """By name. "following" is there if things can be followed, and turning it off lets go."""

    @property
    def status(self) -> str: ...

    def change(self, name: str, value: Value) -> None: ...

    def point(self, item: Item, drag: Drag, /) -> None: ...

    def draw(self, item: Item, /, *, paused: bool) -> Rendered: ...

    def close(self) -> None: ...


class Screen(Protocol):
    def show(self, rendered: Rendered, arrived: float | None) -> None:
        """`arrived` is that of a new frame. A held one comes again and again, as the same object."""


class Key(NamedTuple):
    control: str
    help: str = ""
    step: float = 0


KEYS = {
    "x": Key("following", "click follow   x let go"),
    "m": Key("method", "m method"),
    "v": Key("view", "v view"),
    "r": Key("raw", "r raw"),
    "+": Key("opacity", "+/- opacity", 0.1),
    "=": Key("opacity", step=0.1),
    "-": Key("opacity", step=-0.1),
    "f": Key("mirror", "f mirror"),
    " ": Key("paused", "space pause"),
    "p": Key("paused"),
}


class Player[Item: Result]:
    """Pausing holds a file up. A live source runs on behind the held picture.

    Screens call `press`, `change` and `point` from threads of their own.
    """

    def __init__(self, context: Context, controls: Controls[Item]) -> None:
        self._source, self._stop, self.controls = context.source, context.stop, controls
        self._pace, self.paused = Pace(context), context.source.still
        self.screens: list[Screen] = []
        self._held: Item | None = None
        self._changes = 0
        self._drawn: tuple[tuple[int, str], Rendered] | None = None

    @property
    def offered(self) -> dict[str, Control]:
        return self.controls.offered | ({} if self._source.still else {"paused": Control(self.paused)})

    def press(self, key: str) -> None:
        if key in KEYS and (control := self.offered.get(KEYS[key].control)):
            self.change(KEYS[key].control, control.after(KEYS[key].step))

    def change(self, name: str, value: Value) -> None:
        """What no control takes is ignored."""
        if not ((control := self.offered.get(name)) and control.takes(value)):
            return
        if name == "paused":
            self.paused = bool(value)
        else:
            self.controls.change(name, value)
        self._changes += 1

    def point(self, drag: Drag) -> None:
        if self._held is not None:
            self.controls.point(self._held, drag)
            self._changes += 1

    def write(self, item: Item) -> None:
        self._pace.wait_for(item.source)
        restart_at(perf_counter())
        if self._held is None or not self.paused:
            self._held, self._drawn = item, None
        self._show(self._held)
        lap("preview")
        while self.paused and not self._source.live and not self._stop.wait(_PAUSED_REDRAW_SECONDS):
            self._show(self._held)
            restart_at(perf_counter())

    def _show(self, item: Item) -> None:
        state, is_new = (self._changes, self.controls.status), self._drawn is None
        if self._drawn is None or self._drawn[0] != state:
            self._drawn = state, self.controls.draw(item, paused=self.paused)
        for screen in self.screens:
            screen.show(self._drawn[1], item.source.arrived if is_new else None)

    def close(self, ending: Ending) -> None:
        self.controls.close()
