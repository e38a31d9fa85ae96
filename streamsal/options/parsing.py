"""Times, sizes, ratios, places and lists, as people type them."""

import math
import os
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from numbers import Real
from pathlib import Path

from streamsal.errors import UsageError, require, require_choice
from streamsal.limits import MOST_PIXELS
from streamsal.settings import BackgroundFile, Length, Place

Size = str | tuple[int, int]
Places = str | Sequence[float] | Sequence[str | Sequence[float]]

_NOT_A_PLACE = "{!r} is not a place. Give X,Y or X,Y,W,H in pixels or with %, as in 75%,40%."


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
    except ValueError, ZeroDivisionError:
        value = Fraction(0)
    require(value > 0, f"{ratio!r} is not a ratio or a positive number. Give one such as 9:16 or 2.39.")
    return value


def parse_places(places: Places) -> tuple[Place, ...]:
    """From "75%,40%@0:04", "10,20,300,200" or a tuple of pixels, or from a list of those."""
    require(isinstance(places, Iterable), _NOT_A_PLACE.format(places))
    given = [places] if isinstance(places, str) else list(places)
    return tuple(map(_parse_place, [given] if given and isinstance(given[0], Real) else given))


def _parse_place(place: object) -> Place:
    text = (
        ",".join(map(str, place))
        if isinstance(place, Iterable) and not isinstance(place, str)
        else str(place)
    )
    where, timed, when = text.partition("@")
    try:
        lengths = tuple(
            Length(float(part.strip().removesuffix("%")), "%" in part) for part in where.split(",")
        )
    except ValueError:
        lengths = ()
    finite = all(math.isfinite(one.value) for one in lengths)
    require(
        len(lengths) in (2, 4) and finite and all(one.value > 0 for one in lengths[2:]),
        _NOT_A_PLACE.format(text),
    )
    fractions = [one for one in lengths if 0 < one.value < 1]
    require(
        not fractions or any(one.percent or one.value > 1 for one in lengths),
        f"{text!r} would be less than a pixel. For shares of the frame use %, as in 75%,40%.",
    )
    return Place(lengths, parse_seconds(when) if timed else None)


def parse_host_and_port(address: str | int) -> tuple[str, int]:
    """From "8000", "0.0.0.0:8000" or "[::]:8000". With no host it is this machine alone."""
    parts = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]:|([\w.-]+):)?([0-9]{1,5})", str(address))
    if not parts or int(parts[3]) > 65_535:
        raise UsageError(f"{address!r} is not PORT or HOST:PORT, as in 8000 or 0.0.0.0:8000.")
    return parts[1] or parts[2] or "127.0.0.1", int(parts[3])


def parse_background(name: str | os.PathLike[str]) -> BackgroundFile | tuple[int, int, int]:
    """A file, or a colour as CSS writes it."""
    from PIL.ImageColor import getrgb

    if os.path.isfile(name):
        return BackgroundFile(Path(name).absolute(), os.stat(name).st_mtime_ns)
    with suppress(ValueError):
        red, green, blue, *_ = getrgb(os.fspath(name))
        if max(red, green, blue) < 256:
            return blue, green, red
    raise UsageError(f"{os.fspath(name)!r} is neither a file nor a colour such as green or '#00b140'.")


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
