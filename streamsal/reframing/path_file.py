"""Reading a crop path that someone may have edited."""

import json
import math
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from streamsal.errors import SourceError
from streamsal.options.parsing import parse_seconds
from streamsal.sources.addresses import require_file_name

KEYFRAME = np.dtype(
    [
        ("line", float),
        ("frame", float),
        ("time", float),
        ("shot", float),
        ("size", float, 2),
        ("windows", float, (2, 4)),
        ("stacked", float),
    ]
)
"""What a line leaves out is NaN."""
Keyframes = np.ndarray[tuple[int], np.dtype[np.void]]

_EXPECTED = (
    'expected one JSON object with "frame", "time" or "shot", and some of "x", "y", "w", "h" and "second"'
)


def read_keyframes(path: Path) -> Keyframes:
    require_file_name(path)
    values = array("d")
    try:
        with path.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    values.extend([number, *_parsed(line, f"{path}, line {number}")])
    except UnicodeDecodeError:
        raise SourceError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except SourceError:
        raise
    except OSError as error:
        raise SourceError(f"Cannot read {path}: {error.strerror}.") from None
    if not values:
        raise SourceError(f"{path} holds no windows.")
    return np.frombuffer(values, KEYFRAME)


def _parsed(line: str, place: str) -> list[float]:
    try:
        record = json.loads(line)
        if isinstance(time := record.get("time"), str) or "frame" in record:
            record["time"] = (
                time if isinstance(time, float | int) else None if "frame" in record else parse_seconds(time)
            )
        when, first = [*_numbers(record, "frame", "time", "shot")], [*_numbers(record, *"xywh")]
        second = [*_numbers(record.get("second") or {}, *"xywh")]
        width, height = map(float, record.get("size") or (math.nan, math.nan))
    except ValueError, TypeError, AttributeError, OverflowError:
        raise SourceError(f"{place}: {_EXPECTED}, as finite numbers.") from None
    if all(map(math.isnan, when)) or (all(map(math.isnan, first)) and "second" not in record):
        raise SourceError(f"{place}: {_EXPECTED}.")
    if any(side < 1 or side == math.inf for side in (*first[2:], *second[2:], width, height)):
        raise SourceError(f"{place}: w, h and size must be at least 1 pixel.")
    says = "second" in record or not any(map(math.isnan, first))
    return [*when, width, height, *first, *second, bool(record.get("second")) if says else math.nan]


def _numbers(record: dict[str, Any], *names: str) -> Iterator[float]:
    for name in names:
        if (value := record.get(name)) is not None and not math.isfinite(float(value)):
            raise ValueError
        yield math.nan if value is None else float(value)
