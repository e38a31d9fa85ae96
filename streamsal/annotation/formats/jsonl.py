"""JSON Lines: one line for each frame."""

import json

from streamsal.annotation.formats.base import Format
from streamsal.frame import Frame


class JsonLines(Format):
    suffix = ".jsonl"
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
