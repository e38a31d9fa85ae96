"""One file's share of a batch: plain values that travel to a worker, and what comes back."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from streamsal.errors import MissingSourceError, SourceError, require
from streamsal.formats import FORMATS, PICTURE_SUFFIXES, PRODUCTS
from streamsal.jobs.batch.shares import FILE_NAME, PARTS, RECORDS, Share
from streamsal.pipeline.report import Progress
from streamsal.settings import BatchSettings, JobSettings
from streamsal.sources.addresses import require_file_name
from streamsal.sources.files.picture_files import is_still

_VIDEO_ENDINGS = """mp4 m4v mov mkv webm avi ts mts m2ts mpg mpeg m2v vob wmv asf flv 3gp 3g2 ogv mxf dv
gif apng y4m h264 264 h265 265 hevc mjpeg"""
_MEDIA_SUFFIXES = PICTURE_SUFFIXES | {f".{ending}" for ending in _VIDEO_ENDINGS.split()}


class Task(NamedTuple):
    folder: Path
    name: Path
    """The file, relative to `folder`."""
    out: Path
    products: tuple[str, ...]
    settings: JobSettings
    still: bool
    """The file is a picture, by its content."""

    @property
    def source(self) -> Path:
        return self.folder / self.name

    @property
    def record(self) -> Path:
        return self.out / RECORDS / f"{self.name}.json"

    @property
    def format(self) -> str:
        return self.settings.annotation.format or "jsonl"

    @property
    def share(self) -> Share:
        return Share(self.out, self.name.as_posix())

    @property
    def frames(self) -> Path | None:
        """The folder of the pictures that a video's COCO file names."""
        wanted = "annotations" in self.products and self.format == "coco" and not self.still
        return self.out / f"{self.name}.frames" if wanted else None

    def path_of(self, product: str) -> Path:
        """The input's whole name is kept, so that `a.mp4` and `a.mov` never collide."""
        if product == "dataset":
            return self.share.index
        if (endings := PRODUCTS[product].endings) is None:
            ending = FORMATS[self.format].ending
        elif self.still:
            ending = endings[1]
        else:
            ending = "webm" if product == "overlay" and self.settings.view.transparent else endings[0]
        return self.out / f"{self.name}.{product}.{ending}"


class Outcome(NamedTuple):
    """How one file of a batch ended. `skipped` means that its results were up to date."""

    state: Literal["done", "skipped", "damaged", "failed"]
    remarks: tuple[str, ...] = ()


Tell = Callable[[Task, Progress | Outcome], object]
"""Hears of a task's progress, and then of its outcome, on any thread."""


def find_tasks(folder: Path, out: Path, batch: BatchSettings) -> list[Task]:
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
    return [
        Task(folder, path.relative_to(folder), out, batch.products, batch.job, _is_picture(path))
        for path in paths
    ]


def _is_picture(path: Path) -> bool:
    """A broken file goes by its ending."""
    still = is_still(path)
    return path.suffix.lower() in PICTURE_SUFFIXES if still is None else still


def _media_in(folder: Path, out: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, onerror=_raise):
        folders[:] = [
            name
            for name in folders
            if name[0] != "." and Path(parent, name) != out and not _is_a_result(Path(parent, name))
        ]
        media = [name for name in names if name[0] != "." and Path(name).suffix.lower() in _MEDIA_SUFFIXES]
        yield from (Path(parent, name) for name in media if not _is_a_result(Path(parent, name)))


def _is_a_result(path: Path) -> bool:
    """Whether some batch wrote this, or is writing it: its name says so, and that batch has a record."""
    if FILE_NAME.fullmatch(path.name) and path.parent.name in PARTS:
        return (path.parent.parent.parent / RECORDS / "dataset.json").exists()
    records = [folder / RECORDS / path.parent.relative_to(folder) for folder in path.parents]
    if re.search(r"\.partial-[0-9a-f]{8}(\.\w+)?$", path.name):
        return any(folder.is_dir() for folder in records)
    named = re.fullmatch(rf"(.+)\.(frames|({'|'.join(PRODUCTS)})\.\w+)", path.name)
    return named is not None and any((folder / f"{named[1]}.json").exists() for folder in records)


def _raise(error: OSError) -> None:
    raise SourceError(f"Cannot list {error.filename}: {error.strerror}.")
