"""One file's share of a batch: plain values that travel to a worker, and what comes back."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from streamsal.errors import MissingSourceError, SourceError
from streamsal.options import (
    PICTURE_SUFFIXES,
    Drawing,
    Encoder,
    FormatName,
    Labelling,
    MethodName,
    Product,
    Reading,
    Reframing,
    require,
)
from streamsal.secrets import require_file_name

RECORDS = ".streamsal"
"""The folder within an output folder that remembers what was written."""
_VIDEO_ENDINGS = """mp4 m4v mov mkv webm avi ts mts m2ts mpg mpeg m2v vob wmv asf flv 3gp 3g2 ogv mxf dv
gif apng y4m h264 264 h265 265 hevc mjpeg heic heif"""
_MEDIA_SUFFIXES = PICTURE_SUFFIXES | {f".{ending}" for ending in _VIDEO_ENDINGS.split()}
_ANNOTATION_ENDINGS = {
    "jsonl": "jsonl",
    "coco": "coco.json",
    "cvat": "cvat.xml",
    "mot": "mot.txt",
    "label-studio": "label-studio.json",
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What to make of every file."""

    products: tuple[Product, ...] = ("overlay",)
    method: MethodName = "fpisa"
    raw: bool = False
    soft: bool = False
    format: FormatName = "jsonl"
    overwrite: bool = False
    reading: Reading = field(default_factory=Reading)
    drawing: Drawing = field(default_factory=Drawing)
    encoder: Encoder = field(default_factory=Encoder)
    labelling: Labelling = field(default_factory=Labelling)
    reframing: Reframing = field(default_factory=Reframing)

    def settings_for(self, product: Product) -> str:
        """Everything that shapes one product, so that a change redoes only what it touches."""
        own: dict[Product, list[object]] = {
            "overlay": [self.drawing, self.encoder, self.drawing.boxes and self.labelling],
            "maps": [],
            "annotations": [self.format, self.labelling],
            "retarget": [self.reframing, self.encoder],
        }
        return repr([self.method, self.raw, self.soft, replace(self.reading, threads=None), *own[product]])


class Task(NamedTuple):
    folder: Path
    name: Path
    """The file, relative to `folder`."""
    out: Path
    recipe: Recipe

    @property
    def source(self) -> Path:
        return self.folder / self.name

    @property
    def record(self) -> Path:
        return self.out / RECORDS / f"{self.name}.json"

    def path_of(self, product: Product) -> Path:
        """The input's whole name is kept, so that `a.mp4` and `a.mov` never collide."""
        picture = self.name.suffix.lower() in PICTURE_SUFFIXES
        video = "webm" if self.recipe.drawing.view == "cutout" and product == "overlay" else "mp4"
        endings = {
            "maps": "png" if picture else "mkv",
            "annotations": _ANNOTATION_ENDINGS[self.recipe.format],
        }
        return self.out / f"{self.name}.{product}.{endings.get(product, 'png' if picture else video)}"


class Outcome(NamedTuple):
    state: Literal["done", "skipped", "damaged", "failed"]
    remarks: tuple[str, ...] = ()


class Progress(NamedTuple):
    activity: str
    frames: int
    expected: int | None


def find_tasks(folder: Path, out: Path, recipe: Recipe) -> list[Task]:
    """A task for each video and picture, largest first so that no long one is left for the end."""
    require_file_name(folder)
    require_file_name(out)
    if not folder.is_dir():
        raise MissingSourceError(f"{folder} is not a folder.")
    folder, out = folder.resolve(), out.resolve()
    require(folder != out, "The output folder must not be the input folder. One inside it is fine.")
    require(out.is_dir() or not out.exists(), f"{out} is not a folder.")
    paths = sorted(
        _media_in(folder, out), key=lambda path: (-path.stat().st_size if path.exists() else 0, path)
    )
    return [Task(folder, path.relative_to(folder), out, recipe) for path in paths]


def _media_in(folder: Path, out: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, onerror=_raise):
        # A folder with records holds the results of some batch, this one's or another's.
        folders[:] = [
            name
            for name in folders
            if name[0] != "." and Path(parent, name) != out and not Path(parent, name, RECORDS).is_dir()
        ]
        for name in names:
            if name[0] != "." and Path(name).suffix.lower() in _MEDIA_SUFFIXES:
                yield Path(parent, name)


def _raise(error: OSError) -> None:
    raise SourceError(f"Cannot list {error.filename}: {error.strerror}.")
