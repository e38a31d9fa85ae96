"""What a viewer can change of the analysis: the method, raw, and what is followed. Outputs change too."""

import subprocess
import sys
import threading
from dataclasses import replace
from typing import get_args

import numpy as np

from streamsal.analysis.analyser import Analyser
from streamsal.analysis.following.follower import Click, Follower
from streamsal.analysis.following.looking import Scene
from streamsal.kernels.arrays import Doubles
from streamsal.settings import AnalysisSettings, JobSettings, MethodName
from streamsal.sinks.preview.player import Control, Value
from streamsal.sources.description import SourceFrame

_LEAST_DRAG = 0.02
"""Of the frame's height. Anything less is a click with an unsteady hand."""
_COMPILE = """
from streamsal.analysis.analyser import Analyser
from streamsal.settings import AnalysisSettings
Analyser({analysis!r}).warm_up()
"""


class AnalysisControls:
    def __init__(self, settings: JobSettings, follower: Follower) -> None:
        self._ignore, self._follower = settings.steering.ignore, follower
        self._wanted = self.running = settings.analysis
        self.analyser = self.analyser_for(follower)
        self._compilers: list[subprocess.Popen[bytes]] = []
        self._compiled = [self.running]
        self._preparing, self._closed = threading.Lock(), False

    def analyser_for(self, follower: Follower, analysis: AnalysisSettings | None = None) -> Analyser:
        return Analyser(analysis or self.running, ignore=self._ignore, follower=follower)

    @property
    def offered(self) -> dict[str, Control]:
        return {
            "method": Control(self._wanted.name.removesuffix(" raw"), get_args(MethodName)),
            "raw": Control(self._wanted.raw),
            "following": Control(self._follower.active),
        }

    @property
    def status(self) -> str:
        return (self._follower.status or self._wanted.name) + " (preparing)" * (self._wanted != self.running)

    def change(self, name: str, value: Value) -> None:
        if name == "following":
            self._follower.order(None)
            return
        wanted = self._wanted
        self._wanted = (
            replace(wanted, raw=bool(value), soft=False)
            if name == "raw"
            else replace(wanted, method=str(value))
        )
        threading.Thread(target=self._prepare, name="streamsal-prepare", daemon=True).start()

    def follow(self, frame: SourceFrame, corners: Doubles) -> Click:
        """Follow what is under a click, or within a drag. `corners` are its two ends, in pixels."""
        (x, y), (width, height) = corners.min(axis=0), np.ptp(corners, axis=0)
        dragged = min(width, height) > _LEAST_DRAG * frame.picture.height
        scene = Scene(self.analyser.scaled(frame.picture, frame.shot.content), float(frame.time))
        click = Click((x, y, width, height) if dragged else tuple(corners[0]), scene, frame.shot.number)
        self._follower.order(click)
        return click

    def _prepare(self) -> None:
        with self._preparing:
            analysis = self._wanted
            if analysis == self.running or self._closed or not self._compile(analysis):
                return
            analyser = self.analyser_for(self._follower, analysis)
            analyser.warm_up()
            if analysis == self._wanted:
                self.analyser, self.running = analyser, analysis

    def _compile(self, analysis: AnalysisSettings) -> bool:
        """Compiling holds the GIL, so another process fills the kernel cache while frames flow on."""
        if analysis not in self._compiled and isinstance(analysis.method, str):
            command = [sys.executable, "-P", "-c", _COMPILE.format(analysis=analysis)]
            self._compilers.append(
                compiler := subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )
            )
            if compiler.wait():
                return False
            self._compiled.append(analysis)
        return True

    def close(self) -> None:
        self._closed = True
        for compiler in self._compilers:
            compiler.kill()
