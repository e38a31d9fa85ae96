"""The controls of `streamsal run`'s preview."""

from dataclasses import replace
from typing import Any, NamedTuple, get_args

import numpy as np

from streamsal.analysis.following.follower import Click, Follower
from streamsal.image.drawing import Rendered
from streamsal.jobs.analysis_controls import AnalysisControls
from streamsal.settings import AnalysisSettings, ViewName, ViewSettings
from streamsal.sinks.preview.player import Control, Drag, Value
from streamsal.sinks.views import render, rendered_size
from streamsal.tracking.frame import Frame


class _Held(NamedTuple):
    frame: Frame
    made_with: tuple[AnalysisSettings, tuple[Click | None, ...]]
    shown: Frame


class RunControls:
    """The view, its opacity and the mirror change only the preview."""

    def __init__(self, view: ViewSettings, analysis: AnalysisControls) -> None:
        self._view, self._analysis = view, analysis
        self._held: _Held | None = None
        self._orders: tuple[Frame | None, tuple[Click | None, ...]] = None, ()
        """A frame, and the clicks that were made on it. None lets go."""

    @property
    def offered(self) -> dict[str, Control]:
        view = self._view
        return self._analysis.offered | {
            "view": Control(view.view, get_args(ViewName)),
            "opacity": Control(view.opacity),
            "mirror": Control(view.mirror),
        }

    @property
    def status(self) -> str:
        return f"{self._analysis.status}   {self._view.view} {self._view.opacity:.0%}"

    def change(self, name: str, value: Value) -> None:
        if name not in self._analysis.offered:
            changed: Any = min(max(round(float(value), 2), 0), 1) if name == "opacity" else value
            self._view = replace(self._view, **{name: changed})
            return
        self._analysis.change(name, value)
        if name == "following" and self._held:
            self._note_order(self._held.frame, None)

    def point(self, frame: Frame, drag: Drag) -> None:
        picture, view = frame.source.picture, self._view
        corners = np.clip(np.reshape(drag, (2, 2)), 0, 1) * rendered_size(picture.width, picture.height, view)
        corners[:, 0] -= picture.width * (corners[0, 0] > picture.width)  # the right half of a split view
        if view.mirror:
            corners[:, 0] = picture.width - corners[:, 0]
        self._note_order(frame, self._analysis.follow(frame.source, corners))

    def _note_order(self, frame: Frame, click: Click | None) -> None:
        earlier_frame, earlier = self._orders
        self._orders = frame, (*(earlier if earlier_frame is frame else ()), click)

    def draw(self, frame: Frame, /, *, paused: bool) -> Rendered:
        """A paused frame is analysed again by itself, to show what a key or a click has changed."""
        held, (ordered_on, orders) = self._held, self._orders
        wanted = self._analysis.running, orders if ordered_on is frame else ()
        if held is None or held.frame is not frame or not paused:
            held = _Held(frame, (self._analysis.running, ()), frame)
        if paused and held.made_with != wanted:
            follower, original = Follower((), lambda _: None), frame.source
            for order in wanted[1]:
                follower.order(order)
            analyser = self._analysis.analyser_for(follower)
            estimate = analyser.estimate(analyser.observe(original.picture, original.shot), frame.time)
            held = _Held(frame, wanted, Frame(original, estimate))
        self._held = held
        return render(held.shown, self._view)

    def close(self) -> None:
        self._analysis.close()
