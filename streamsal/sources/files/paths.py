"""Opening a file on disk, or saying why that cannot be done."""

import os
from pathlib import Path

import av

from streamsal.errors import SourceError
from streamsal.sources.ffmpeg.opened import OPENING_OTHERS, Opened, open_container
from streamsal.sources.ffmpeg.playlist import Playlist


def open_file(path: Path) -> Opened:
    """Open a local file, whatever characters its name holds."""
    if path.is_file() and path.stat().st_size == 0:
        raise SourceError(f"{path} is empty.")
    named = OPENING_OTHERS.get(path.suffix.lower())
    playlist = Playlist() if named == "hls" else None
    try:
        return open_container(
            f"file:{os.path.abspath(path)}", {"pattern_type": "none"}, named, playlist=playlist
        )
    except av.FFmpegError as error:
        cause = f"cannot be read: {(playlist and playlist.failure) or error.strerror}"
        if path.is_file() and not (named or isinstance(error, PermissionError)):
            with path.open("rb") as file:
                cause = _unreadable_because(file.read(8))
        raise SourceError(f"{path} {cause}.") from None


def _unreadable_because(start: bytes) -> str:
    if start[4:] == b"ftyp":
        return "is an MP4 whose index is missing or broken: it was cut short, or is still being written"
    if start.startswith((b"ffconcat", b"#EXTM3U")):
        return "is a playlist. It may open other files only if its name ends in .ffconcat or .m3u8"
    return "is not a video or a picture that FFmpeg can read"
