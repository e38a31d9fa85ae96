"""MOTChallenge's ground-truth text, as CVAT imports it. Frames count from 1."""

from streamsal.sinks.annotations.base import Format
from streamsal.tracking.frame import Frame


class Mot(Format):
    grows = True
    thinned = False  # To its readers, an object with no line is absent.

    def add(self, frame: Frame) -> None:
        for one in sorted(frame.objects, key=lambda one: one.id):
            # In ground truth the seventh column is a flag: a truncated score would hide the box.
            print(
                frame.index + 1,
                one.id,
                *frame.source.placement.stored_box(one.box),
                1,
                1,
                1.0,
                sep=",",
                file=self.file,
            )
