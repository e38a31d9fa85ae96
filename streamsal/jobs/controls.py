"""The keys of `streamsal run`'s window."""

import subprocess
import sys
import threading
from dataclasses import replace
from typing import TypeVar, get_args

from streamsal.analyser import Analyser, Analysis
from streamsal.frame import Frame
from streamsal.options import Drawing, MethodName, ViewName
from streamsal.pump import Pump
from streamsal.sinks.views import Rendered, render

Choice = TypeVar("Choice")

_OPACITY_STEP = 0.1
_COMPILE = "from streamsal.analyser import Analyser, Analysis; Analyser({analysis!r}).warm_up()"


def _after(current: Choice, choices: tuple[Choice, ...]) -> Choice:
    return choices[(choices.index(current) + 1) % len(choices)]


class RunControls:
    """Method and raw change the pump's analysis. The other keys change only the window."""

    help = "m method   v view   r raw   +/- opacity   f mirror"

    def __init__(self, pump: Pump, analysis: Analysis, drawing: Drawing) -> None:
        self._pump, self._drawing = pump, drawing
        self._wanted = self._running = analysis
        self._compilers: list[subprocess.Popen[bytes]] = []
        self._compiled = {analysis}
        self._paused_on: tuple[Frame, Analysis, Frame] | None = None

    @property
    def status(self) -> str:
        pending = "" if self._wanted == self._running else " (preparing)"
        method = f"{self._wanted.method}{' raw' * self._wanted.raw}"
        return f"{method}{pending}   {self._drawing.view} {self._drawing.opacity:.0%}"

    def press(self, key: str) -> None:
        drawing, wanted = self._drawing, self._wanted
        match key:
            case "v":
                self._drawing = replace(drawing, view=_after(drawing.view, get_args(ViewName)))
            case "f":
                self._drawing = replace(drawing, mirror=not drawing.mirror)
            case "+" | "=" | "-":
                opacity = drawing.opacity + (-_OPACITY_STEP if key == "-" else _OPACITY_STEP)
                self._drawing = replace(drawing, opacity=min(max(round(opacity, 2), 0), 1))
            case "m":
                self._switch_to(replace(wanted, method=_after(wanted.method, get_args(MethodName))))
            case "r":
                self._switch_to(replace(wanted, raw=not wanted.raw, soft=False))

    def _switch_to(self, analysis: Analysis) -> None:
        self._wanted = analysis
        threading.Thread(target=self._prepare, args=[analysis], name="streamsal-prepare", daemon=True).start()

    def _prepare(self, analysis: Analysis) -> None:
        """Compiling holds the GIL, so another process fills the kernel cache while frames flow on."""
        if analysis not in self._compiled:
            command = [sys.executable, "-P", "-c", _COMPILE.format(analysis=analysis)]
            self._compilers.append(
                compiler := subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
            if compiler.wait():
                return
            self._compiled.add(analysis)
        analyser = Analyser(analysis)
        analyser.warm_up()
        if analysis == self._wanted:
            self._pump.analyser, self._running = analyser, analysis

    def draw(self, frame: Frame, /, *, paused: bool) -> Rendered:
        held, analysis, shown = self._paused_on or (None, None, frame)
        if held is not frame or not paused:
            shown = frame
        elif analysis != self._running:
            analyser, original = Analyser(self._running), frame.source
            shown = Frame(original, analyser.follow(analyser.look(original.picture, original.content), 0))
        self._paused_on = frame, self._running, shown
        return render(shown, self._drawing)

    def close(self) -> None:
        for compiler in self._compilers:
            compiler.kill()
