"""The keys of `streamsal run`'s window."""

import subprocess
import sys
import threading
from dataclasses import replace
from typing import TypeVar, get_args

from streamsal.analysis.analyser import Analyser
from streamsal.image.drawing import Rendered
from streamsal.settings import AnalysisSettings, MethodName, ViewName, ViewSettings
from streamsal.sinks.views import render
from streamsal.tracking.frame import Frame

Choice = TypeVar("Choice")

_OPACITY_STEP = 0.1
_COMPILE = """
from streamsal.analysis.analyser import Analyser
from streamsal.settings import AnalysisSettings
Analyser({analysis!r}).warm_up()
"""


def _after(current: Choice, choices: tuple[Choice, ...]) -> Choice:
    return choices[(choices.index(current) + 1) % len(choices) if current in choices else 0]


class RunControls:
    """Method and raw change `analyser`, and so every output. The other keys change only the window."""

    help = "m method   v view   r raw   +/- opacity   f mirror"

    def __init__(self, analysis: AnalysisSettings, view: ViewSettings) -> None:
        self.analyser, self._view = Analyser(analysis), view
        self._wanted = self.running = analysis
        self._compilers: list[subprocess.Popen[bytes]] = []
        self._compiled = [analysis]
        self._paused_on: tuple[Frame, AnalysisSettings, Frame] | None = None

    @property
    def status(self) -> str:
        pending = "" if self._wanted == self.running else " (preparing)"
        return f"{self._wanted.name}{pending}   {self._view.view} {self._view.opacity:.0%}"

    def press(self, key: str) -> None:
        view, wanted = self._view, self._wanted
        match key:
            case "v":
                self._view = replace(view, view=_after(view.view, get_args(ViewName)))
            case "f":
                self._view = replace(view, mirror=not view.mirror)
            case "+" | "=" | "-":
                opacity = view.opacity + (-_OPACITY_STEP if key == "-" else _OPACITY_STEP)
                self._view = replace(view, opacity=min(max(round(opacity, 2), 0), 1))
            case "m":
                self._switch_to(replace(wanted, method=_after(wanted.method, get_args(MethodName))))
            case "r":
                self._switch_to(replace(wanted, raw=not wanted.raw, soft=False))

    def _switch_to(self, analysis: AnalysisSettings) -> None:
        self._wanted = analysis
        threading.Thread(target=self._prepare, args=[analysis], name="streamsal-prepare", daemon=True).start()

    def _prepare(self, analysis: AnalysisSettings) -> None:
        """Compiling holds the GIL, so another process fills the kernel cache while frames flow on."""
        if analysis not in self._compiled and isinstance(analysis.method, str):
            command = [sys.executable, "-P", "-c", _COMPILE.format(analysis=analysis)]
            self._compilers.append(
                compiler := subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
            if compiler.wait():
                return
            self._compiled.append(analysis)
        analyser = Analyser(analysis)
        analyser.warm_up()
        if analysis == self._wanted:
            self.analyser, self.running = analyser, analysis

    def draw(self, frame: Frame, /, *, paused: bool) -> Rendered:
        held, analysis, shown = self._paused_on or (None, None, frame)
        if held is not frame or not paused:
            shown = frame
        elif analysis != self.running:
            analyser, original = Analyser(self.running), frame.source
            shown = Frame(original, analyser.estimate(analyser.observe(original.picture, original.shot), 0))
        self._paused_on = frame, self.running, shown
        return render(shown, self._view)

    def close(self) -> None:
        for compiler in self._compilers:
            compiler.kill()
