"""JSON Lines: one line for each frame."""

import json

from streamsal.sinks.annotations.base import Format
from streamsal.tracking.frame import Frame


class JsonLines(Format):
    grows = True

    def add(self, frame: Frame) -> None:
        objects = [
            {"id": one.id, "label": self.label, "box": one.box, "score": one.score, "mask": one.rle}
            for one in frame.objects
        ]
        print(
            json.dumps({"frame": frame.index, "time": round(frame.time, 6), "objects": objects}),
            file=self.file,
        )
