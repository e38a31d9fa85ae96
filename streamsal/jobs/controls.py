"""The keys and the mouse of `streamsal run`'s window."""

import subprocess
import sys
import threading
from dataclasses import replace
from typing import NamedTuple, TypeVar, get_args

import numpy as np

from streamsal.analysis.analyser import Analyser
from streamsal.analysis.following.follower import Click, Follower
from streamsal.analysis.following.looking import Scene
from streamsal.image.drawing import Rendered
from streamsal.settings import AnalysisSettings, JobSettings, MethodName, ViewName
from streamsal.sinks.preview.window import Drag
from streamsal.sinks.views import render, rendered_size
from streamsal.tracking.frame import Frame

Choice = TypeVar("Choice")

_OPACITY_STEP = 0.1
_LEAST_DRAG = 0.02
"""Of the frame's height. Anything less is a click with an unsteady hand."""
_COMPILE = """
from streamsal.analysis.analyser import Analyser
from streamsal.settings import AnalysisSettings
Analyser({analysis!r}).warm_up()
"""


def _after(current: Choice, choices: tuple[Choice, ...]) -> Choice:
    return choices[(choices.index(current) + 1) % len(choices) if current in choices else 0]


class _Held(NamedTuple):
    frame: Frame
    made_with: tuple[AnalysisSettings, tuple[Click | None, ...]]
    shown: Frame


class RunControls:
    """Method, raw and following change every output. The other keys change only the window."""

    help = "click follow   x let go   m method   v view   r raw   +/- opacity   f mirror"

    def __init__(self, settings: JobSettings, follower: Follower) -> None:
        self._ignore, self._follower, self._view = settings.steering.ignore, follower, settings.view
        self._wanted = self.running = analysis = settings.analysis
        self.analyser = self._analyser_for(analysis, follower)
        self._compilers: list[subprocess.Popen[bytes]] = []
        self._compiled = [analysis]
        self._held: _Held | None = None
        self._orders: tuple[Frame | None, tuple[Click | None, ...]] = None, ()
        """A frame, and the clicks that were made on it. None lets go."""

    def _analyser_for(self, analysis: AnalysisSettings, follower: Follower) -> Analyser:
        return Analyser(analysis, ignore=self._ignore, follower=follower)

    @property
    def status(self) -> str:
        pending = "" if self._wanted == self.running else " (preparing)"
        name = self._follower.status or self._wanted.name
        return f"{name}{pending}   {self._view.view} {self._view.opacity:.0%}"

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
            case "x" if self._held:
                self._order(self._held.frame, None)

    def point(self, frame: Frame, drag: Drag) -> None:
        """Follow what is under a click, or within a drag."""
        picture, shot, view = frame.source.picture, frame.source.shot, self._view
        corners = np.clip(np.reshape(drag, (2, 2)), 0, 1) * rendered_size(picture.width, picture.height, view)
        corners[:, 0] -= picture.width * (corners[0, 0] > picture.width)  # the right half of a split view
        if view.mirror:
            corners[:, 0] = picture.width - corners[:, 0]
        (x, y), (width, height) = corners.min(axis=0), np.ptp(corners, axis=0)
        dragged = min(width, height) > _LEAST_DRAG * picture.height
        scene = Scene(self.analyser.scaled(picture, shot.content), frame.time)
        self._order(frame, Click((x, y, width, height) if dragged else tuple(corners[0]), scene, shot.number))

    def _order(self, frame: Frame, click: Click | None) -> None:
        self._follower.order(click)
        earlier_frame, earlier = self._orders
        self._orders = frame, (*(earlier if earlier_frame is frame else ()), click)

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
        analyser = self._analyser_for(analysis, self._follower)
        analyser.warm_up()
        if analysis == self._wanted:
            self.analyser, self.running = analyser, analysis

    def draw(self, frame: Frame, /, *, paused: bool) -> Rendered:
        """A paused frame is analysed again by itself, to show what a key or a click has changed."""
        held, (ordered_on, orders) = self._held, self._orders
        wanted = self.running, orders if ordered_on is frame else ()
        if held is None or held.frame is not frame or not paused:
            held = _Held(frame, (self.running, ()), frame)
        if paused and held.made_with != wanted:
            follower, original = Follower((), lambda _: None), frame.source
            for order in wanted[1]:
                follower.order(order)
            analyser = self._analyser_for(self.running, follower)
            estimate = analyser.estimate(analyser.observe(original.picture, original.shot), frame.time)
            held = _Held(frame, wanted, Frame(original, estimate))
        self._held = held
        return render(held.shown, self._view)

    def close(self) -> None:
        for compiler in self._compilers:
            compiler.kill()
