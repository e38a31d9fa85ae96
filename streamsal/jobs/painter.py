"""Drawing reframed pictures, for the output and for the preview."""

from dataclasses import dataclass

import numpy as np

from streamsal.image.drawing import Rendered, side_by_side_size
from streamsal.image.transparency import as_picture, without_grey
from streamsal.jobs.analysis_controls import AnalysisControls
from streamsal.pipeline.timing import lap
from streamsal.reframing.framing import Framed, beside_source, reframed, source_point
from streamsal.sinks.preview.player import Control, Drag, Value


@dataclass
class Painter:
    size: tuple[int, int]
    split: bool
    transparent: bool = False
    analysis: AnalysisControls | None = None
    """If that is still going on, as it is for a source that is read once."""

    @property
    def offered(self) -> dict[str, Control]:
        view = Control("split" if self.split else "result", ("result", "split"))
        return (self.analysis.offered if self.analysis else {}) | {"view": view}

    @property
    def status(self) -> str:
        return self.analysis.status if self.analysis else ""

    def change(self, name: str, value: Value) -> None:
        if name == "view":
            self.split = value == "split"
        elif self.analysis:
            self.analysis.change(name, value)

    def point(self, item: Framed, drag: Drag) -> None:
        if not self.analysis:
            return
        whole = item.source.picture.width, item.source.picture.height
        shown = side_by_side_size(whole, self.size) if self.split else self.size
        corners = np.clip(np.reshape(drag, (2, 2)), 0, 1) * shown
        if not self.split or corners[0, 0] > whole[0]:
            corners -= np.subtract(shown, self.size) * (1, 0.5)
            corners = np.array([source_point(item.framing, self.size, corner) for corner in corners])
        self.analysis.follow(item.source, corners)

    def draw(self, item: Framed, /, *, paused: bool = False) -> Rendered:
        picture = reframed(item.source.picture, item.framing, self.size)
        alpha = None
        if self.split:
            picture = beside_source(item.source.picture, item.framing, picture)
        elif self.transparent:
            own = item.source.alpha
            alpha = np.full(self.size[::-1], 255, np.uint8)
            if own is not None:
                alpha = reframed(as_picture(own), item.framing, self.size, fill_brightness=1).planes[0]
                picture = without_grey(picture, alpha)
        lap("reframe")
        return Rendered(picture, alpha)

    def close(self) -> None:
        if self.analysis:
            self.analysis.close()
