"""A folder of numbered pictures as a video."""

import re
from collections.abc import Generator
from fractions import Fraction
from math import ceil
from pathlib import Path
from time import perf_counter

import av

from streamsal.errors import SourceError
from streamsal.options import PICTURE_SUFFIXES, Reading
from streamsal.sources.decoding import Decoded, decoded_picture, video_stream
from streamsal.sources.files import open_file
from streamsal.sources.source import DEFAULT_RATE, TIME_TOLERANCE, Source

_NUMBER = re.compile(r"([0-9]+)")


def natural_order(path: Path) -> tuple[list[int | str], str]:
    """A sort key that puts 2 before 10."""
    parts = _NUMBER.split(path.with_suffix("").as_posix().casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def pictures_in(folder: Path) -> list[Path]:
    """The folder's pictures in order, without hidden files."""
    try:
        found = [path for path in folder.iterdir() if path.suffix.lower() in PICTURE_SUFFIXES]
    except OSError as error:
        raise SourceError(f"{folder} cannot be read: {error.strerror}.") from None
    return sorted(
        (path for path in found if not path.name.startswith(".") and path.is_file()), key=natural_order
    )


class FolderSource(Source):
    def __init__(self, folder: Path, reading: Reading) -> None:
        super().__init__(str(folder), reading)
        pictures = pictures_in(folder)
        # Among numbered frames, a picture with no number is a cover or a thumbnail.
        self.paths = [path for path in pictures if _NUMBER.search(path.stem)] or pictures
        if not self.paths:
            raise SourceError(f"{folder} holds no pictures. For a folder of videos, use `streamsal batch`.")
        self.rate = reading.fps or DEFAULT_RATE
        self.time_base, self.length = 1 / self.rate, float(len(self.paths) / self.rate)
        self.begin(self._prepared())

    def picture_name(self, index: int) -> str:
        return self.paths[index].name

    def _decoded(self) -> Generator[Decoded]:
        first = ceil((Fraction(self.reading.start) - TIME_TOLERANCE) * self.rate)
        damaged, missing = list[str](), 0
        for number, path in enumerate(self.paths[first:], first):
            frame, whole = _read(path)
            if not whole:
                damaged.append(path.name)
                self.damage = f"{len(damaged)} of its pictures could not be fully decoded, first {damaged[0]}"
            missing += frame is None
            if frame:
                yield Decoded(
                    frame, number, number * self.time_base, self.time_base, Fraction(1), perf_counter()
                )
        if missing == len(self.paths[first:]):
            raise SourceError(f"{self.name} holds no picture that can be decoded from frame {first} on.")


def _read(path: Path) -> tuple[av.VideoFrame | None, bool]:
    try:
        with open_file(path).container as container:
            stream = video_stream(container, path.name)
            return decoded_picture(stream, next(container.demux(stream)))
    except (SourceError, av.FFmpegError):
        return None, False
