"""The crop path as JSON Lines: writing it, and reading back one that someone has edited."""

import json
import math
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import numpy as np

from streamsal.errors import SourceError
from streamsal.reframing.framing import Framed, Framing

_FIELDS = ("frame", "x", "y", "w", "h")


class CropsWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("w", 1, "utf-8", newline="\n")

    def write(self, item: Framed) -> None:
        self._write_window(item.source.index, float(item.source.time), item.framing)

    def write_path(self, first_index: int, times: Iterable[float], framings: Iterable[Framing]) -> None:
        """Write a planned path with no frames at hand."""
        for index, time, framing in zip(count(first_index), times, framings):
            self._write_window(index, time, framing)

    def _write_window(self, index: int, time: float, framing: Framing) -> None:
        x, y, width, height = (round(float(value), 3) for value in framing[:4])
        print(
            json.dumps({"frame": index, "time": round(time, 6), "x": x, "y": y, "w": width, "h": height}),
            file=self._file,
        )

    def close(self) -> None:
        self._file.close()


class EditedPath:
    """Windows by frame number. Missing frames are interpolated, so keyframes are enough."""

    def __init__(self, path: Path) -> None:
        rows: dict[float, list[float]] = {}
        try:
            with path.open(encoding="utf-8-sig") as lines:
                for number, line in enumerate(lines, 1):
                    if line.strip():
                        frame, *window = _parsed(line, f"{path}, line {number}")
                        if rows.setdefault(frame, window) != window:
                            raise SourceError(
                                f"{path}, line {number}: frame {frame:g} already has another window."
                            )
        except UnicodeDecodeError:
            raise SourceError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
        except SourceError:
            raise
        except OSError as error:
            raise SourceError(f"Cannot read {path}: {error.strerror}.") from None
        if not rows:
            raise SourceError(f"{path} holds no windows.")
        self._frames = np.array(sorted(rows))
        self._windows = np.array([rows[frame] for frame in self._frames]).T.copy()

    @property
    def usual_size(self) -> tuple[float, float]:
        return float(np.median(self._windows[2])), float(np.median(self._windows[3]))

    def framing(self, index: int, width: int, height: int) -> Framing:
        """A frame's window, moved and shrunk as needed to lie within a frame of that size."""
        x, y, across, down = (float(np.interp(index, self._frames, values)) for values in self._windows)
        scale = min(width / across, height / down, 1)
        across, down = across * scale, down * scale
        return Framing(min(max(x, 0), width - across), min(max(y, 0), height - down), across, down)


def _parsed(line: str, place: str) -> list[float]:
    try:
        record = json.loads(line)
        values = [float(record[name]) for name in _FIELDS]
    except (ValueError, TypeError, KeyError):
        raise SourceError(
            f"{place}: expected one JSON object with the numbers {', '.join(_FIELDS)}."
        ) from None
    if not all(map(math.isfinite, values)) or min(values[3:]) < 1:
        raise SourceError(f"{place}: the numbers must be finite, and w and h at least 1 pixel.")
    return values
