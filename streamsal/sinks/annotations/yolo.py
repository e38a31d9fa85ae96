"""Labels as ultralytics reads them: a file for each picture, with a line for each object."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from streamsal.errors import require
from streamsal.pipeline.timing import lap
from streamsal.settings import JobSettings
from streamsal.sinks.annotations.pictures import Depicted, depicted, keeps_own_pictures
from streamsal.sinks.sink import Context, Output, Sink
from streamsal.sinks.staged import Numbered
from streamsal.sinks.staging import Staging
from streamsal.sources.description import Ending
from streamsal.tracking.frame import Frame

_LABELS = Numbered(".txt")


def labels_of(picture: Depicted, format: str | None) -> str:
    """Class 0, and then a box's middle and size or a polygon's corners, as shares of the picture."""
    lines = []
    for one in picture.objects:
        x, y, width, height = one.box
        pairs = one.polygon if format == "yolo-seg" else [(x + width / 2, y + height / 2), (width, height)]
        shares = np.divide(pairs, (picture.width, picture.height))
        lines.append(f"0 {' '.join(f'{share:.6f}' for share in shares.flat)}\n")
    return "".join(lines)


class YoloOutput(Output[Frame]):
    """A folder of labels, or the one file of one picture."""

    def __init__(self, name: str, settings: JobSettings, staging: Staging) -> None:
        self._staging = staging
        self._place = staging.add(Path(name), None if name.lower().endswith(".txt") else _LABELS)

    def open(self, context: Context) -> Sink[Frame]:
        source, place = context.source, self._place
        require(place.numbered or source.single, f"{place.path} holds one picture's labels. Name a folder.")
        if place.numbered and keeps_own_pictures(source, context.settings):
            stems = frozenset(picture.stem for picture in source.pictures)
            require(
                len(stems) == len(source.pictures), "Two pictures differ only in ending. Add --frames FOLDER."
            )
            place.numbered = replace(place.numbered, stems=stems)
            self._staging.check_again()
        return _Labels(place.begin(in_place=source.live), context)


class _Labels:
    def __init__(self, place: Path, context: Context) -> None:
        self._place, self._context, self._in_folder = place, context, place.is_dir()

    def write(self, frame: Frame) -> None:
        settings = self._context.settings
        if not self._in_folder or frame.index % settings.annotation.every == 0:
            picture = depicted(frame, self._context.source, settings)
            path = self._place / f"{Path(picture.name).stem}.txt" if self._in_folder else self._place
            path.write_text(labels_of(picture, settings.annotation.format))
            lap("annotate")

    def close(self, ending: Ending) -> None:
        pass
