"""A folder of numbered pictures as a video."""

import re
from collections.abc import Generator
from fractions import Fraction
from math import ceil
from pathlib import Path
from time import perf_counter

from streamsal.errors import SourceError
from streamsal.formats import PICTURE_SUFFIXES
from streamsal.settings import ReadSettings
from streamsal.sources.ffmpeg.decoding import Decoded
from streamsal.sources.files.finite import FiniteSource
from streamsal.sources.files.pictures import read_picture
from streamsal.sources.source import DEFAULT_RATE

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


class FolderSource(FiniteSource):
    def __init__(self, folder: Path, reading: ReadSettings) -> None:
        super().__init__(str(folder), reading)
        pictures = pictures_in(folder)
        # Among numbered frames, a picture with no number is a cover or a thumbnail.
        self._paths = [path for path in pictures if _NUMBER.search(path.stem)] or pictures
        if not self._paths:
            raise SourceError(f"{folder} holds no pictures. For a folder of videos, use `streamsal batch`.")
        self._rate = reading.fps or DEFAULT_RATE
        length = float(len(self._paths) / self._rate)
        first = self._first_frame()
        self.info = self._described(
            first,
            self._rate,
            length,
            time_base=1 / self._rate,
            leading=self._lead_of(first),
            pictures=tuple(self._paths),
        )

    def _decoded(self) -> Generator[Decoded]:
        first = ceil(self._start * self._rate)
        if first and self._shows_after_the_start((first - 1) / self._rate, 1 / self._rate):
            first -= 1
        damaged, missing = list[str](), 0
        for number, path in enumerate(self._paths[first:], first):
            frame, whole = read_picture(path)
            if not whole:
                damaged.append(path.name)
                self._damage = (
                    f"{len(damaged)} of its pictures could not be fully decoded, first {damaged[0]}"
                )
            missing += frame is None
            if frame:
                yield Decoded(frame, number, number / self._rate, 1 / self._rate, Fraction(1), perf_counter())
        if missing == len(self._paths[first:]):
            raise SourceError(f"{self._name} holds no picture that can be decoded from frame {first} on.")
