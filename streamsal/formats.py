"""The kinds of file that are read and written, by name."""

from typing import Literal, NamedTuple

PICTURE_SUFFIXES = frozenset(
    {
        ".jpg",
        ".jpeg",
        ".jfif",
        ".png",
        ".webp",
        ".bmp",
        ".tif",
        ".tiff",
        ".avif",
        ".heic",
        ".heif",
        ".hif",
        ".ppm",
        ".pgm",
    }
)


class FormatEntry(NamedTuple):
    ending: str
    """Of a batch's results. Its last part is the format's own suffix."""
    kind: str
    """The module in `sinks.annotations`, and its class."""


FORMATS = {
    "jsonl": FormatEntry("jsonl", "jsonl:JsonLines"),
    "coco": FormatEntry("coco.json", "coco:Coco"),
    "cvat": FormatEntry("cvat.xml", "cvat:Cvat"),
    "mot": FormatEntry("mot.txt", "mot:Mot"),
    "label-studio": FormatEntry("label-studio.json", "label_studio:LabelStudio"),
}
YOLO_FORMATS = ("yolo", "yolo-seg")
"""These have a file for each picture."""
DATASET_FORMATS = (*YOLO_FORMATS, "coco")


class Product(NamedTuple):
    """A kind of result that a batch can make."""

    job: Literal["run", "retarget"]
    option: str
    """The job's option that names this result."""
    shaped_by: tuple[str, ...]
    """The fields of `JobSettings` that it depends on, besides the analysis and the part that is read."""
    endings: tuple[str, str] | None
    """For a video and for a picture. None means that of the annotation format."""


PRODUCTS = {
    "overlay": Product("run", "output", ("view", "encoder"), ("mp4", "png")),
    "maps": Product("run", "maps", (), ("mkv", "png")),
    "annotations": Product("run", "annotations", ("annotation",), None),
    "retarget": Product("retarget", "output", ("reframing", "encoder"), ("mp4", "png")),
    "dataset": Product("run", "dataset", ("annotation",), ("jsonl", "jsonl")),
}
