"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from streamsal.options import FormatName, MethodName, ModeName, Transport, ViewName, require_choice


def option(text: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=text, metavar=metavar)


SOURCE_HELP = (
    "A video, a picture, a folder of frames, a camera's number or name, a URL, or - for standard input."
)

Source = Annotated[str, typer.Argument(metavar="SOURCE", help=SOURCE_HELP)]
Output = Annotated[
    str | None, option("A video, a picture, or an rtsp:// URL to publish to.", "PATH", "-o", "--output")
]
Method = Annotated[MethodName, option("The saliency method.")]
Raw = Annotated[
    bool, option("The method's own map for each frame, without the subject stage.", None, "--raw")
]
Soft = Annotated[bool, option("Graded importance in place of the near-binary map.", None, "--soft")]
Show = Annotated[bool, option("Open a preview window.", None, "--show")]
Stats = Annotated[Path | None, option("Write counts and timings as JSON.", "PATH")]
Json = Annotated[
    str | None,
    option("Write the figures as JSON to this file, or with - to standard output.", "PATH", "--json"),
]
Overwrite = Annotated[bool, option("Replace outputs that exist.", None, "--overwrite")]
Quiet = Annotated[bool, option("Print only errors and warnings.", None, "-q", "--quiet")]

View = Annotated[ViewName, option("What the output and the window show.")]
Opacity = Annotated[float, option("Of the overlay, or of the spotlight's shade.", "0..1")]
Mirror = Annotated[bool, option("Flip the view left to right.", None, "--mirror")]
Boxes = Annotated[bool, option("Draw each object's box and identity.", None, "--boxes")]

Format = Annotated[FormatName | None, option("The annotations' format, where their name does not tell.")]
Label = Annotated[str, option("The class name of every object.", "NAME")]
Threshold = Annotated[float, option("The saliency at which an object begins: 0 to 1, or 2 to 255.", "LEVEL")]
MinArea = Annotated[
    float, option("The smallest object: a share of the frame, or from 1 up in pixels.", "AREA")
]
Every = Annotated[int, option("Annotate each Nth frame. All are still analysed.", "N")]

Aspect = Annotated[str | None, option("The shape to make, such as 9:16, 1:1 or 2.39.", "W:H")]
Size = Annotated[str | None, option("The result's size in pixels.", "WxH")]
Mode = Annotated[ModeName, option("Move a window, pad with blur, or squeeze the background.")]

Start = Annotated[str, option("Where to begin, in seconds or h:mm:ss.", "TIME")]
Duration = Annotated[str | None, option("How much to process, in seconds or h:mm:ss.", "TIME")]
MaxFrames = Annotated[int | None, option("Stop after this many frames.", "N")]
Fps = Annotated[
    str | None, option("The rate to ask of a camera, or that of a folder of frames (25).", "RATE")
]
CameraSize = Annotated[str | None, option("The size to ask of a camera.", "WxH")]
RtspTransport = Annotated[Transport, option("How RTSP carries the video.")]
Wait = Annotated[bool, option("Keep trying until a camera or stream can be opened.", None, "--wait")]
Threads = Annotated[
    int | None, option("Frames analysed at once, and the codecs' threads. One for each core by default.", "N")
]

Codec = Annotated[
    str | None, option("FFmpeg's name for the video encoder. By default one that suits the file.", "NAME")
]
Crf = Annotated[float | None, option("Quality: lower is better. 23 for H.264.", "N")]
Preset = Annotated[str | None, option("The encoder's speed. veryfast for H.264.", "NAME")]


def listed(values: list[str] | None, choices: object, name: str) -> list[Any]:
    """The choices of an option that may be repeated, or take several with commas between."""
    chosen = [part.strip() for value in values or () for part in value.split(",")]
    for one in chosen:
        require_choice(name, one, choices)
    return list(dict.fromkeys(chosen))
