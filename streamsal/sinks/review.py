"""`--review`: sheets with a row for each shot, which shows a few of its frames and their windows."""

from dataclasses import dataclass, field
from itertools import count, takewhile
from pathlib import Path

import cv2
import numpy as np

from streamsal.errors import require
from streamsal.image.drawing import WHITE, YELLOW, Colour
from streamsal.image.picture import scaled_size
from streamsal.kernels.arrays import Bytes
from streamsal.pipeline.timing import lap
from streamsal.reframing.framing import Choice, Framed
from streamsal.settings import JobSettings
from streamsal.sinks.pictures import WRITABLE_SUFFIXES, save_picture
from streamsal.sinks.sink import Context, Output
from streamsal.sinks.staged import StagedPath
from streamsal.sinks.staging import Staging
from streamsal.sources.addresses import shown
from streamsal.sources.description import Ending

_ROWS, _COLUMNS = 12, 5
_CELL, _LABEL, _GAP, _LEAST_HEIGHT = 256, 190, 6, 104
"""In pixels: a frame's longer side, the width of a row's text, the space between, and the text's height."""
_GROUND, _WARNING = 32, (60, 130, 255)
_SHADE = 0.45


class ReviewOutput(Output[Framed]):
    """The first sheet has the name that was given, and the next ones -2, -3 and so on before the ending."""

    def __init__(self, name: str, settings: JobSettings, staging: Staging) -> None:
        self._path, self._staging = Path(name), staging
        endings = " ".join(WRITABLE_SUFFIXES)
        require(
            self._path.suffix.lower() in WRITABLE_SUFFIXES,
            f"A review is a picture, so {shown(name)} has to end in one of {endings}",
        )
        self._first = staging.add(self._path)
        for path in takewhile(Path.exists, map(self._named, count(2))):
            staging.check(path)

    def _named(self, sheet: int) -> Path:
        return self._path.with_stem(f"{self._path.stem}-{sheet}")

    def file_of(self, sheet: int) -> StagedPath:
        return self._first if sheet == 1 else self._staging.add(self._named(sheet))

    def open(self, context: Context) -> _Sheets:
        return _Sheets(self)


@dataclass
class _Row:
    """Keeps every `step`th frame, and doubles the step when it has too many."""

    first: float
    choice: Choice
    last: float = 0.0
    frames: int = 0
    step: int = 1
    cells: list[Bytes] = field(default_factory=list)

    def add(self, item: Framed) -> None:
        self.choice, self.last = item.choice, float(item.source.time + item.source.duration)
        if self.frames % self.step == 0:
            self.cells.append(_cell(item))
            if len(self.cells) > 4 * _COLUMNS:
                self.cells, self.step = self.cells[::2], 2 * self.step
        self.frames += 1

    def drawn(self) -> Bytes:
        height, width = self.cells[0].shape[:2]
        size = max(height, _LEAST_HEIGHT) + _GAP, _LABEL + _COLUMNS * (width + _GAP), 3
        row = np.full(size, _GROUND, np.uint8)
        chosen = np.unique(((np.arange(_COLUMNS) + 0.5) / _COLUMNS * len(self.cells)).astype(int))
        for column, number in enumerate(chosen):
            row[:height, _LABEL + column * (width + _GAP) :][:, :width] = self.cells[number]
        _write(row, f"Shot {self.choice.shot}", (14, 24), WHITE, 0.7)
        _write(row, f"{_clock(self.first)} - {_clock(self.last)}", (14, 48), WHITE)
        _write(row, self.choice.mode, (14, 70), WHITE)
        if self.choice.doubtful:
            _write(row, "? close choice", (14, 94), _WARNING, 0.55)
            row[:-_GAP, :_GAP] = _WARNING
        return row


class _Sheets:
    def __init__(self, output: ReviewOutput) -> None:
        self._output, self._sheets = output, count(1)
        self._rows: list[_Row] = []

    def write(self, item: Framed) -> None:
        if not self._rows or item.choice.shot != self._rows[-1].choice.shot:
            if len(self._rows) == _ROWS:
                self._save()
            self._rows.append(_Row(float(item.source.time), item.choice))
        self._rows[-1].add(item)
        lap("review")

    def _save(self) -> None:
        rows, self._rows = self._rows, []
        save_picture(
            self._output.file_of(next(self._sheets)).begin(), np.vstack([row.drawn() for row in rows])
        )

    def close(self, ending: Ending) -> None:
        if self._rows:
            self._save()


def _cell(item: Framed) -> Bytes:
    """The frame with its time, in shade outside the windows."""
    picture = item.source.picture
    scale = _CELL / max(picture.width, picture.height)
    image = picture.packed(scaled_size(picture.width, picture.height, scale))
    cell = (image * _SHADE).astype(np.uint8)
    boxes = [[round(value * scale) for value in window[:4]] for window in item.framing.windows]
    for x, y, width, height in boxes:
        cell[y : y + height, x : x + width] = image[y : y + height, x : x + width]
    for box in boxes:
        cv2.rectangle(cell, box, YELLOW, 2)
    cell[-18:, :64] //= 3
    _write(cell, _clock(float(item.source.time)), (4, len(cell) - 5), WHITE, 0.4)
    return cell


def _write(image: Bytes, text: str, at: tuple[int, int], colour: Colour, size: float = 0.42) -> None:
    cv2.putText(image, text, at, cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)


def _clock(seconds: float) -> str:
    """As `--follow` takes it. It is rounded up, so that it never names the frame before."""
    minutes, hundredths = divmod(int(np.ceil(seconds * 100 - 1e-6)), 6000)
    hours = f"{minutes // 60}:{minutes % 60:02d}" if minutes >= 60 else minutes
    return f"{hours}:{hundredths / 100:05.2f}"
