"""What a job is to do, as checked and frozen values. Importing this is cheap, for the sake of `--help`."""

import math
import os
from dataclasses import dataclass, field
from fractions import Fraction
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from streamsal.errors import require, require_choice
from streamsal.formats import DATASET_FORMATS, YOLO_FORMATS
from streamsal.limits import MOST_FOLLOWED, MOST_THREADS, MOST_ZOOM

if TYPE_CHECKING:
    from streamsal.analysis.methods import Method

Address = str | int | os.PathLike[str]
MethodName = Literal["fpisa", "pisa", "sbd", "net"]
ViewName = Literal["overlay", "map", "outline", "spotlight", "cutout", "blur", "split"]
FeatureName = Literal["follow", "blur", "stack", "page"]
ModeName = Literal["crop", "pad", "warp", "stack", "auto"]
Transport = Literal["tcp", "udp"]

VIEW_METHODS = {"cutout": "net", "blur": "net"}
"""These views are useless with only a part of the subject, so they have a default method of their own."""


def is_count(value: object) -> bool:
    return isinstance(value, Real) and value % 1 == 0 and float(value) >= 1


def usable_cores() -> int:
    return os.process_cpu_count() or 1


@dataclass(frozen=True, kw_only=True)
class ReadSettings:
    """Which part of a source to read, and how."""

    start: float = 0.0
    duration: float | None = None
    max_frames: int | None = None
    fps: Fraction | None = None
    camera_size: tuple[int, int] | None = None
    transport: Transport = "tcp"
    wait: bool = False
    threads: int | None = None
    finds_shots: bool = True
    """A second pass over a file has no need to."""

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

    @property
    def thread_count(self) -> int:
        return int(self.threads or 0) or min(usable_cores(), MOST_THREADS)


@dataclass(frozen=True)
class AnalysisSettings:
    method: str | Method = "fpisa"
    raw: bool = False
    soft: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.method, type) or not hasattr(self.method, "prepare"):
            require_choice("method", self.method, get_args(MethodName))
        require(
            not (self.raw and self.soft),
            "Choose raw or soft: the soft map comes from the subject stage, which raw turns off.",
        )

    @property
    def name(self) -> str:
        """As the console and the window show it."""
        method = self.method if isinstance(self.method, str) else type(self.method).__name__
        return f"{method} raw" if self.raw else method


class Length(NamedTuple):
    value: float
    percent: bool = False

    def within(self, side: int) -> float:
        """In pixels, along a frame's side of that length."""
        return self.value * side / 100 if self.percent else self.value


class Place(NamedTuple):
    """A point, or a box from its top left, as the user gave it."""

    lengths: tuple[Length, ...]
    """x and y, and for a box its width and height."""
    time: float | None = None

    def __str__(self) -> str:
        lengths = ",".join(f"{value:g}{'%' * percent}" for value, percent in self.lengths)
        return lengths if self.time is None else f"{lengths}@{self.time:g}"

    def in_pixels(self, width: int, height: int) -> tuple[float, ...]:
        """It is an error if none of it lies in the frame."""
        x, y, *size = (one.within(side) for one, side in zip(self.lengths, (width, height) * 2, strict=False))
        inside = (
            -size[0] < x < width and -size[1] < y < height if size else 0 <= x <= width and 0 <= y <= height
        )
        require(inside, f"{self} is outside the frame, which is {width}x{height}.")
        return x, y, *size


@dataclass(frozen=True, kw_only=True)
class SteeringSettings:
    """What the user says is the subject, and where there is none."""

    follow: tuple[Place, ...] = ()
    ignore: tuple[Place, ...] = ()

    def __post_init__(self) -> None:
        require(len(self.follow) <= MOST_FOLLOWED, f"At most {MOST_FOLLOWED} things can be followed.")
        for place in self.ignore:
            require(len(place.lengths) == 4 and place.time is None, f"--ignore takes X,Y,W,H, not {place}.")

    def check(self, width: int, height: int, first: float = 0, end: float = math.inf) -> None:
        """Refuse places outside the frame, and times outside the part that is read."""
        ignored = [place.in_pixels(width, height) for place in self.ignore]
        for place in self.follow:
            x, y, *size = place.in_pixels(width, height)
            require(
                size or not any(0 <= x - left < w and 0 <= y - top < h for left, top, w, h in ignored),
                f"{place} is to be followed, and lies where --ignore says that there is nothing.",
            )
            if place.time is not None:
                require(place.time >= first, f"{place} is before the start, at {first:g} s.")
                require(place.time < end, f"{place} is past the end of what is read, at {end:.2f} s.")


class BackgroundFile(NamedTuple):
    path: Path
    changed: int
    """When, so that a batch notices a new picture."""


@dataclass(frozen=True, kw_only=True)
class ViewSettings:
    """How a frame and its map are shown."""

    view: ViewName = "overlay"
    opacity: float = 0.6
    mirror: bool = False
    boxes: bool = False
    background: BackgroundFile | tuple[int, int, int] | None = None
    """What a cutout stands on: a picture, or blue, green and red."""

    @property
    def transparent(self) -> bool:
        return self.view == "cutout" and self.background is None

    def __post_init__(self) -> None:
        require(0 <= self.opacity <= 1, "The opacity must be from 0 to 1.")


@dataclass(frozen=True, kw_only=True)
class EncoderSettings:
    """Encoder settings, with FFmpeg's names. What is left out suits the container."""

    codec: str | None = None
    crf: float | None = None
    preset: str | None = None

    def __post_init__(self) -> None:
        require(self.crf is None or 0 <= self.crf <= 63, "The CRF must be from 0 to 63.")


@dataclass(frozen=True, kw_only=True)
class AnnotationSettings:
    """What counts as an object, and how objects are written."""

    label: str = "subject"
    threshold: float = 0.5
    """The saliency at which an object begins, as a share of the maximum or from 2 to 255."""
    min_area: float = 0.002
    """The smallest object, as a share of the frame or, from 1 up, in pixels."""
    min_score: float = 0.0
    every: int = 1
    format: str | None = None
    """One of `FORMATS` or `YOLO_FORMATS`, or None to go by the file's name."""
    all_keyframes: bool = False

    def __post_init__(self) -> None:
        require(
            self.label.strip() and self.label.isprintable(), "The label must be one line of printable text."
        )
        require(0 < self.threshold <= 255, "The threshold must be above 0, and at most 1 (or 255).")
        require(self.min_area >= 0, "The smallest area cannot be negative.")
        require(0 <= self.min_score <= 1, "The lowest score must be from 0 to 1.")
        require(is_count(self.every), "--every must be a whole number, at least 1.")

    @property
    def dataset_format(self) -> str:
        return self.format or "yolo"

    @property
    def level(self) -> int:
        """The threshold as a value of the map."""
        return math.ceil(self.threshold * 255 if self.threshold <= 1 else self.threshold)


@dataclass(frozen=True, kw_only=True)
class ReframeSettings:
    """The shape to retarget to, and the way."""

    aspect: Fraction | None = None
    size: tuple[int, int] | None = None
    mode: ModeName = "crop"
    zoom: float = 1.0
    """How many times the window may close in."""
    no_faces: bool = False
    split: bool = False
    """Show the window on the source, beside the result."""
    from_crops: Path | None = None

    def __post_init__(self) -> None:
        require(
            self.aspect is None or 1 / 100 <= self.aspect <= 100,
            "The aspect ratio must be from 1:100 to 100:1.",
        )
        require(1 <= self.zoom <= MOST_ZOOM, f"The zoom must be from 1 to {MOST_ZOOM}.")
        require(
            self.zoom == 1 or self.mode not in ("pad", "warp"),
            f"--zoom does not work with --mode {self.mode}.",
        )
        if self.aspect and self.size:
            width, height = self.size
            agree = abs(width / height / self.aspect - 1) <= 2 / min(width, height)
            require(
                agree, f"The size {width}x{height} has another shape than the aspect ratio. Give just one."
            )

    @property
    def ratio(self) -> float | None:
        """Width over height."""
        return self.size[0] / self.size[1] if self.size else float(self.aspect) if self.aspect else None


class NamedOutput(NamedTuple):
    kind: str
    """The module in `sinks`, and its class."""
    name: str
    """The path or URL that the user gave."""


@dataclass(frozen=True, kw_only=True)
class JobSettings:
    source: Address
    outputs: dict[str, NamedOutput] = field(default_factory=dict)
    """By the name of the option. Where one is repeated, later ones are numbered, as in "output 2"."""
    show: bool = False
    serve: tuple[str, int] | None = None
    """The page's host and port."""
    stats: Path | None = None
    overwrite: bool = False
    frames_prefix: str = ""
    """What COCO puts before the name of each frame's picture."""
    reading: ReadSettings = field(default_factory=ReadSettings)
    analysis: AnalysisSettings = field(default_factory=AnalysisSettings)
    steering: SteeringSettings = field(default_factory=SteeringSettings)
    view: ViewSettings = field(default_factory=ViewSettings)
    encoder: EncoderSettings = field(default_factory=EncoderSettings)
    annotation: AnnotationSettings = field(default_factory=AnnotationSettings)
    reframing: ReframeSettings = field(default_factory=ReframeSettings)

    @property
    def previewed(self) -> bool:
        """A window or a page was asked for."""
        return self.show or self.serve is not None


@dataclass(frozen=True)
class BatchSettings:
    products: tuple[str, ...]
    """Of `PRODUCTS`."""
    job: JobSettings
    """What to do with each file, but for its source and outputs."""
    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        shaped = "retarget" not in self.products or self.job.reframing.ratio or self.job.reframing.zoom > 1
        require(shaped, "--write retarget needs a shape, as in --aspect 9:16, or --zoom.")
        format = self.job.annotation.format
        require(
            "dataset" not in self.products or format in (None, *DATASET_FORMATS),
            f"A data set's format is one of {', '.join(DATASET_FORMATS)}.",
        )
        require(
            "annotations" not in self.products or format not in YOLO_FORMATS,
            f"A batch writes {format} with its pictures, as --write dataset.",
        )
        require(self.jobs is None or is_count(self.jobs), "--jobs must be a whole number, at least 1.")
        require(isinstance(self.job.analysis.method, str), "A batch takes its method by name.")
