"""Times, sizes, ratios and lists, as people type them."""

import math
from collections.abc import Collection, Iterable
from fractions import Fraction

from streamsal.errors import require, require_choice
from streamsal.settings import MOST_PIXELS

Size = str | tuple[int, int]


def parse_seconds(text: str | float) -> float:
    """Seconds from "90", "1:30" or "0:01:30.5"."""
    try:
        parts = [float(part) for part in str(text).split(":")]
    except ValueError:
        parts = []
    valid = (
        0 < len(parts) <= 3
        and all(math.copysign(1, part) > 0 for part in parts)
        and math.isfinite(sum(parts))
    )
    require(valid, f"{text!r} is not a time. Give seconds or h:mm:ss.")
    return float(sum(part * 60**power for power, part in enumerate(reversed(parts))))


def parse_size(size: Size) -> tuple[int, int]:
    """Width and height from "1280x720" or a pair."""
    parts = size.lower().replace("×", "x").split("x") if isinstance(size, str) else size
    try:
        width, height = map(int, parts)
    except ValueError:
        width = height = 0
    require(width > 0 and height > 0, f"{size!r} is not a size. Give WIDTHxHEIGHT, as in 1280x720.")
    require(
        width * height <= MOST_PIXELS, f"{size!r} is over the limit of {MOST_PIXELS // 10**6} megapixels."
    )
    return width, height


def parse_ratio(ratio: str | float) -> Fraction:
    """A positive number from "9:16", "30000/1001", "2.39:1" or 0.8."""
    top, _, bottom = str(ratio).replace("/", ":").partition(":")
    try:
        value = Fraction(top) / Fraction(bottom or 1)
    except (ValueError, ZeroDivisionError):
        value = Fraction(0)
    require(value > 0, f"{ratio!r} is not a ratio or a positive number. Give one such as 9:16 or 2.39.")
    return value


def parse_list(values: str | Iterable[str], name: str, choices: Collection[str]) -> tuple[str, ...]:
    """Choices given one by one, or with commas between."""
    chosen = [
        part.strip()
        for value in ([values] if isinstance(values, str) else values)
        for part in value.split(",")
    ]
    for one in chosen:
        require_choice(name, one, choices)
    return tuple(dict.fromkeys(chosen))
