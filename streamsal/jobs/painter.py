"""Drawing reframed pictures, for the output and for the window."""

from dataclasses import dataclass

import numpy as np

from streamsal.image.drawing import Rendered
from streamsal.image.transparency import as_picture, without_grey
from streamsal.pipeline.timing import lap
from streamsal.reframing.framing import Framed, beside_source, reframed
from streamsal.sinks.preview.window import Drag


@dataclass
class Painter:
    size: tuple[int, int]
    split: bool
    transparent: bool = False
    help = "v view"
    status = ""

    def press(self, key: str) -> None:
        self.split ^= key == "v"

    def point(self, item: Framed, drag: Drag) -> None:
        pass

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
        pass
