"""What a user chooses, as plain values. Importing this is cheap, for the sake of `--help`."""

import math
import os
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any, Literal, get_args

from streamsal.errors import UsageError

MethodName = Literal["fpisa", "pisa", "sbd"]
ViewName = Literal["overlay", "map", "outline", "spotlight", "cutout", "split"]
FormatName = Literal["jsonl", "coco", "cvat", "mot", "label-studio"]
ModeName = Literal["crop", "pad", "warp"]
Product = Literal["overlay", "maps", "annotations", "retarget"]
Size = str | tuple[int, int]
Transport = Literal["tcp", "udp"]

MOST_PIXELS = 250_000_000
"""The largest frame: above 16K video and 200-megapixel pictures, and just within FFmpeg's reach."""

PICTURE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".bmp", ".tif", ".tiff", ".avif", ".ppm", ".pgm"}
)


def require(condition: object, message: str) -> None:
    if not condition:
        raise UsageError(message)


def require_choice(name: str, value: object, choices: object) -> None:
    """Refuse a value that is not among those of the Literal type `choices`."""
    names = get_args(choices)
    require(value in names, f"Unknown {name} {value!r}. Choose from {', '.join(names)}.")


def is_count(value: object) -> bool:
    return isinstance(value, Real) and value % 1 == 0 and float(value) >= 1


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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


@dataclass(frozen=True, kw_only=True)
class Reading:
    """Which part of a source to read, and how."""

    start: float = 0.0
    duration: float | None = None
    max_frames: int | None = None
    fps: Fraction | None = None
    camera_size: tuple[int, int] | None = None
    transport: Transport = "tcp"
    wait: bool = False
    threads: int | None = None

    def __post_init__(self) -> None:
        require(0 <= self.start < math.inf, "The start must be 0 or later.")
        require(self.duration is None or 0 < self.duration < math.inf, "The duration must be above 0.")
        require(
            self.max_frames is None or is_count(self.max_frames),
            "The number of frames must be a whole number, at least 1.",
        )
        require(
            self.threads is None or (is_count(self.threads) and self.threads <= 256),
            "The number of threads must be a whole number from 1 to 256.",
        )
        require(
            self.fps is None or 0.001 <= self.fps <= 10_000, "The frame rate must be from 0.001 to 10000."
        )
        require_choice("transport", self.transport, Transport)

    @classmethod
    def parsed(
        cls,
        start: str | float,
        duration: str | float | None,
        fps: str | float | None = None,
        camera_size: Size | None = None,
        **plain: Any,
    ) -> "Reading":
        """From values as people type them."""
        return cls(
            start=parse_seconds(start),
            duration=None if duration is None else parse_seconds(duration),
            fps=None if fps is None else parse_ratio(fps),
            camera_size=None if camera_size is None else parse_size(camera_size),
            **plain,
        )

    @property
    def thread_count(self) -> int:
        """Beyond sixteen, FFmpeg's codecs gain memory and no speed."""
        return int(self.threads or 0) or min(usable_cores(), 16)


@dataclass(frozen=True, kw_only=True)
class Drawing:
    """How a frame and its map are shown."""

    view: ViewName = "overlay"
    opacity: float = 0.6
    mirror: bool = False
    boxes: bool = False

    def __post_init__(self) -> None:
        require_choice("view", self.view, ViewName)
        require(0 <= self.opacity <= 1, "The opacity must be from 0 to 1.")


@dataclass(frozen=True, kw_only=True)
class Encoder:
    """Encoder settings, with FFmpeg's names. What is left out suits the container."""

    codec: str | None = None
    crf: float | None = None
    preset: str | None = None

    def __post_init__(self) -> None:
        require(self.crf is None or 0 <= self.crf <= 63, "The CRF must be from 0 to 63.")


@dataclass(frozen=True, kw_only=True)
class Labelling:
    """What counts as an object, and how objects are written."""

    label: str = "subject"
    threshold: float = 0.5
    """The saliency at which an object begins, as a share of the maximum or from 2 to 255."""
    min_area: float = 0.002
    """The smallest object, as a share of the frame or, from 1 up, in pixels."""
    every: int = 1

    def __post_init__(self) -> None:
        require(
            self.label.strip() and self.label.isprintable(), "The label must be one line of printable text."
        )
        require(0 < self.threshold <= 255, "The threshold must be above 0, and at most 1 (or 255).")
        require(self.min_area >= 0, "The smallest area cannot be negative.")
        require(is_count(self.every), "--every must be a whole number, at least 1.")

    @property
    def level(self) -> int:
        """The threshold as a value of the map."""
        return math.ceil(self.threshold * 255 if self.threshold <= 1 else self.threshold)


@dataclass(frozen=True, kw_only=True)
class Reframing:
    """The shape to retarget to, and the way."""

    aspect: Fraction | None = None
    size: tuple[int, int] | None = None
    mode: ModeName = "crop"

    def __post_init__(self) -> None:
        require_choice("mode", self.mode, ModeName)
        require(
            self.aspect is None or 1 / 100 <= self.aspect <= 100,
            "The aspect ratio must be from 1:100 to 100:1.",
        )
        if self.aspect and self.size:
            width, height = self.size
            agree = abs(width / height / self.aspect - 1) <= 2 / min(width, height)
            require(
                agree, f"The size {width}x{height} has another shape than the aspect ratio. Give just one."
            )

    @classmethod
    def parsed(cls, aspect: str | float | None, size: Size | None, mode: ModeName) -> "Reframing":
        """From values as people type them."""
        return cls(
            aspect=None if aspect is None else parse_ratio(aspect),
            size=None if size is None else parse_size(size),
            mode=mode,
        )

    @property
    def ratio(self) -> float | None:
        """Width over height."""
        return self.size[0] / self.size[1] if self.size else float(self.aspect) if self.aspect else None
