"""A picture, or an animated WebP, as a source."""

import os
from collections.abc import Generator
from contextlib import closing, suppress
from fractions import Fraction
from pathlib import Path
from statistics import median_low
from time import perf_counter

import av
from PIL.Image import Image

from streamsal.errors import SourceError
from streamsal.settings import ReadSettings
from streamsal.sources import hdr
from streamsal.sources.ffmpeg.decoding import Decoded, decoded_picture, video_stream
from streamsal.sources.files.finite import FiniteSource
from streamsal.sources.files.paths import open_file
from streamsal.sources.files.picture_files import UNREADABLE, is_animated, open_picture
from streamsal.sources.files.picture_frames import shown_frame
from streamsal.sources.source import DEFAULT_RATE

_MILLISECOND = Fraction(1, 1000)
_SHORTEST, _INSTEAD = 10, 100
"""In milliseconds. Browsers show a frame that asks for no more than the first for as long as the second."""


def read_picture(path: Path, opened: Image | None = None) -> tuple[av.VideoFrame | None, bool]:
    """A picture if anything of it decodes, and whether it is whole."""
    if picture := opened or open_picture(path):
        with closing(picture), suppress(*UNREADABLE):
            if not _is_hdr(picture, path):
                return shown_frame(picture), True
    # FFmpeg gives the part of a broken picture that is there, and the levels of an HDR one.
    try:
        with open_file(path).container as container:
            stream = video_stream(container, path.name)
            return decoded_picture(stream, next(container.demux(stream)))
    except SourceError, av.FFmpegError:
        return None, False


def _is_hdr(picture: Image, path: Path) -> bool:
    if picture.format in ("AVIF", "HEIF"):
        with suppress(SourceError), open_file(path).container as container:
            return video_stream(container, path.name).codec_context.color_trc in (hdr.PQ, hdr.HLG)
    return False


def _frame_durations(path: Path) -> list[Fraction]:
    """Of an animated WebP, from its chunks. Pillow tells a frame's only after decoding it."""
    durations = []
    with path.open("rb") as file:
        file.seek(12)
        while len(chunk := file.read(24)) == 24:
            size = int.from_bytes(chunk[4:8], "little")
            if chunk.startswith(b"ANMF"):
                stated = int.from_bytes(chunk[20:23], "little")
                durations.append((stated if stated > _SHORTEST else _INSTEAD) * _MILLISECOND)
            file.seek(size + size % 2 - 16, os.SEEK_CUR)
    return durations or [1 / DEFAULT_RATE]


class PictureSource(FiniteSource):
    def __init__(self, path: Path, picture: Image, name: str, reading: ReadSettings, *, local: bool) -> None:
        super().__init__(name, reading)
        self._path, self._picture, self._still = path, picture, not is_animated(picture)
        self._durations = [1 / DEFAULT_RATE] if self._still else _frame_durations(path)
        first = self._first_frame(still=self._still)
        self.info = self._described(
            first,
            1 / median_low(self._durations),
            float(sum(self._durations)),
            time_base=_MILLISECOND,
            steady=self._still,
            still=self._still,
            leading=self._lead_of(first),
            local=local,
            pictures=(path,) if self._still and local else (),
        )

    def _decoded(self) -> Generator[Decoded]:
        with closing(self._picture):
            yield from self._from_the_start(self._only_frame() if self._still else self._animation())

    def _only_frame(self) -> Generator[Decoded]:
        frame, whole = read_picture(self._path, self._picture)
        self._damage = None if whole else "part of it could not be decoded"
        if frame:
            yield Decoded(frame, 0, Fraction(0), 1 / DEFAULT_RATE, Fraction(1), perf_counter())

    def _animation(self) -> Generator[Decoded]:
        time = Fraction(0)
        for number, duration in enumerate(self._durations):
            try:
                self._picture.seek(number)
                frame = shown_frame(self._picture)
            except UNREADABLE:
                self._damage = f"it stops at {float(time):.2f} s, where reading failed"
                return
            yield Decoded(frame, number, time, duration, Fraction(1), perf_counter())
            time += duration
