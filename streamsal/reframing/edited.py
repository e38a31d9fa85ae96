"""Reading back a crop path that someone has edited."""

import json
import math
from pathlib import Path

import numpy as np

from streamsal.errors import SourceError
from streamsal.reframing.framing import Framing
from streamsal.sources.addresses import require_file_name

_FIELDS = ("frame", "x", "y", "w", "h")


class EditedPath:
    """Windows by frame number. Missing frames are interpolated, so keyframes are enough."""

    def __init__(self, path: Path) -> None:
        require_file_name(path)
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
