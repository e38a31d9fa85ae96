"""Every option, once. The commands' flags and the Python functions' keywords are both made from this.

An option sets the field of its name in one of the classes of `settings`, which holds its default.
"""

import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypedDict, get_args

from streamsal.formats import FORMATS, PRODUCTS, YOLO_FORMATS
from streamsal.options.parsing import (
    Places,
    Size,
    parse_background,
    parse_host_and_port,
    parse_places,
    parse_ratio,
    parse_seconds,
    parse_size,
)
from streamsal.settings import MethodName, ModeName, Transport, ViewName

if TYPE_CHECKING:
    from streamsal.analysis.methods import Method
else:
    Method = Any

PathName = str | os.PathLike[str]
PathNames = PathName | Iterable[PathName]


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    _: KW_ONLY
    parse: Callable[[Any], object] | None = None
    choices: Collection[str] = ()
    repeatable: bool = False
    short: str | None = None
    automatic: bool = False
    """Its default depends on other options."""
    setting: str | None = None
    """The field that it sets, if that has another name."""
    output: str | None = None
    """For an output: the module in `sinks`, and its class."""


METHOD_NAMES = ", ".join(get_args(MethodName))
_RENDERED = "A video, a picture, an rtsp:// or rtmp:// URL, - for standard output, or camera. Repeatable."


class RenderedOutputOption(TypedDict, total=False):
    output: Annotated[
        PathNames | None, Option(_RENDERED, "PATH", short="-o", repeatable=True, output="rendered:ViewOutput")
    ]


class DataOutputOptions(TypedDict, total=False):
    """What else `run` can write. A new kind is a line here, and a subclass of `Output` in `sinks`."""

    maps: Annotated[
        PathName | None,
        Option("Lossless maps: a folder, a .mkv, or for a picture a .png.", "PATH", output="maps:MapsOutput"),
    ]
    frames: Annotated[
        PathName | None,
        Option(
            "The annotated frames, as the JPEGs that COCO and YOLO need.",
            "FOLDER",
            output="frames:FramesOutput",
        ),
    ]
    annotations: Annotated[
        PathName | None,
        Option(
            "Tracked objects: .jsonl, .xml, .txt or .json, or for YOLO a folder.",
            "PATH",
            output="annotations:AnnotationsOutput",
        ),
    ]


class WatchOptions(TypedDict, total=False):
    show: Annotated[bool, Option("Open a preview window.")]
    serve: Annotated[
        str | int | None,
        Option(
            "Show the preview as a web page. Port 0 takes a free one.",
            "[HOST:]PORT",
            parse=parse_host_and_port,
        ),
    ]
    stats: Annotated[PathName | None, Option("Write counts and timings as JSON.", "PATH", parse=Path)]


class MethodOptions(TypedDict, total=False):
    method: Annotated[
        str | Method | None,
        Option(
            f"One of {METHOD_NAMES}. By default fpisa, and net for a cutout or a blur.",
            "NAME",
            automatic=True,
        ),
    ]
    raw: Annotated[bool, Option("The method's own map for each frame, without the subject stage.")]


class IgnoreOption(TypedDict, total=False):
    ignore: Annotated[
        Places | None,
        Option(
            "Nothing in this box is a subject. Repeatable.", "X,Y,W,H", parse=parse_places, repeatable=True
        ),
    ]


class SteeringOptions(IgnoreOption, total=False):
    follow: Annotated[
        Places | None,
        Option(
            "The thing at this point or in this box is the subject. In pixels or with %. Repeatable.",
            "X,Y[,W,H][@TIME]",
            parse=parse_places,
            repeatable=True,
        ),
    ]


class SoftOption(TypedDict, total=False):
    soft: Annotated[bool, Option("Graded importance in place of the near-binary map.")]


class ViewOptions(TypedDict, total=False):
    view: Annotated[
        ViewName | None,
        Option(
            "What outputs and previews show. overlay by default.", choices=get_args(ViewName), automatic=True
        ),
    ]
    background: Annotated[
        PathName | None,
        Option("Put the subject on this picture or colour.", "PATH|COLOUR", parse=parse_background),
    ]
    opacity: Annotated[
        float, Option("The strength of the overlay, the spotlight's shade or the blur.", "0..1")
    ]
    mirror: Annotated[bool, Option("Flip the view left to right.")]
    boxes: Annotated[bool, Option("Draw each object's box and identity.")]


class ObjectOptions(TypedDict, total=False):
    threshold: Annotated[
        float, Option("The saliency at which an object begins: 0 to 1, or 2 to 255.", "LEVEL")
    ]
    min_area: Annotated[
        float, Option("The smallest object: a share of the frame, or from 1 up in pixels.", "AREA")
    ]
    min_score: Annotated[float, Option("Leave out objects whose score is lower.", "0..1")]


class AnnotationOptions(ObjectOptions, total=False):
    format: Annotated[
        str | None,
        Option("The annotations' format, where their name does not tell.", choices=[*FORMATS, *YOLO_FORMATS]),
    ]
    label: Annotated[str, Option("The class name of every object.", "NAME")]
    every: Annotated[int, Option("Annotate each Nth frame. All are still analysed.", "N")]
    all_keyframes: Annotated[
        bool, Option("Make every box a keyframe, for importers that do not interpolate.")
    ]


class ShapeOptions(TypedDict, total=False):
    aspect: Annotated[
        str | float | None, Option("The shape to make, such as 9:16, 1:1 or 2.39.", "W:H", parse=parse_ratio)
    ]
    mode: Annotated[
        ModeName,
        Option(
            "One window, padding with blur, a squeezed background, two windows, or the best for each shot.",
            choices=get_args(ModeName),
        ),
    ]


class WindowOptions(TypedDict, total=False):
    zoom: Annotated[float, Option("Let the window close in on its subject, by up to this many times.", "N")]
    no_faces: Annotated[bool, Option("Go by the map alone, and give faces no priority.")]
    size: Annotated[Size | None, Option("The result's size in pixels.", "WxH", parse=parse_size)]


class PathOptions(TypedDict, total=False):
    crops: Annotated[
        PathName | None,
        Option("Write each frame's window as JSON Lines.", "PATH", output="crops:CropsOutput"),
    ]
    review: Annotated[
        PathName | None,
        Option(
            "Draw a row for each shot, with its window, into this picture.",
            "PATH",
            output="review:ReviewOutput",
        ),
    ]
    from_crops: Annotated[
        PathName | None, Option("Render the windows of an edited --crops file.", "PATH", parse=Path)
    ]
    view: Annotated[
        str,
        Option(
            "split shows the window on the source too.",
            choices=("result", "split"),
            setting="split",
            parse=lambda view: view == "split",
        ),
    ]


class FileOptions(TypedDict, total=False):
    start: Annotated[
        float | str, Option("Where to begin, in seconds or h:mm:ss.", "TIME", parse=parse_seconds)
    ]
    duration: Annotated[
        float | str | None, Option("How much to process, in seconds or h:mm:ss.", "TIME", parse=parse_seconds)
    ]
    max_frames: Annotated[int | None, Option("Stop after this many frames.", "N")]
    threads: Annotated[
        int | None,
        Option("Threads for a source's analysis and codecs. By default the cores are shared out.", "N"),
    ]


class SourceOptions(FileOptions, total=False):
    fps: Annotated[
        float | str | None,
        Option("The rate to ask of a camera, or that of a folder of frames (25).", "RATE", parse=parse_ratio),
    ]
    camera_size: Annotated[Size | None, Option("The size to ask of a camera.", "WxH", parse=parse_size)]
    transport: Annotated[Transport, Option("How RTSP carries the video.", choices=get_args(Transport))]
    wait: Annotated[bool, Option("Keep trying until a camera or stream can be opened.")]


class WritingOptions(TypedDict, total=False):
    codec: Annotated[
        str | None, Option("FFmpeg's name for the video encoder. By default one that suits the file.", "NAME")
    ]
    crf: Annotated[float | None, Option("Quality: lower is better. 23 for H.264.", "N")]
    preset: Annotated[str | None, Option("The encoder's speed. veryfast for H.264.", "NAME")]
    overwrite: Annotated[bool, Option("Replace files that are in the way.")]


class WorkOptions(TypedDict, total=False):
    write: Annotated[
        str | Iterable[str] | None,
        Option(f"Any of {', '.join(PRODUCTS)}. The first by default.", "WHAT,…", repeatable=True),
    ]
    jobs: Annotated[int | None, Option("Worker processes. One for each core by default.", "N")]
    scheduler: Annotated[str | None, Option("Run on the Dask cluster with this scheduler.", "ADDRESS")]


# For each job, `…Options` are all of its options. `…Keywords` leave out those that Python takes by position.


class DetectorKeywords(SteeringOptions, SoftOption, ObjectOptions): ...


class DetectorOptions(MethodOptions, DetectorKeywords): ...


class StreamKeywords(DetectorKeywords, SourceOptions): ...


class StreamOptions(MethodOptions, StreamKeywords): ...


class RunKeywords(
    DataOutputOptions,
    WatchOptions,
    MethodOptions,
    SteeringOptions,
    SoftOption,
    ViewOptions,
    AnnotationOptions,
    SourceOptions,
    WritingOptions,
): ...


class RunOptions(RenderedOutputOption, RunKeywords): ...


class RetargetKeywords(
    WindowOptions, PathOptions, WatchOptions, MethodOptions, SteeringOptions, SourceOptions, WritingOptions
): ...


class RetargetOptions(RenderedOutputOption, ShapeOptions, RetargetKeywords): ...


class BatchOptions(
    WorkOptions,
    MethodOptions,
    IgnoreOption,
    SoftOption,
    ViewOptions,
    AnnotationOptions,
    ShapeOptions,
    WindowOptions,
    FileOptions,
    WritingOptions,
): ...
