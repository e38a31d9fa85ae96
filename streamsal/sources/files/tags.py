"""What a file says of itself that a rendered video should say too. The place of recording is left out."""

import re
from contextlib import suppress
from datetime import datetime
from fractions import Fraction

import av

from streamsal.sources.description import Chapter
from streamsal.sources.ffmpeg.decoding import fraction, valid_text


def chapters_of(container: av.container.InputContainer, origin: Fraction) -> tuple[Chapter, ...]:
    """With times since the first frame, whose stamp is `origin`."""
    return tuple(
        Chapter(
            one["start"] * tick - origin,
            one["end"] * tick - origin,
            valid_text(one["metadata"].get("title", "")),
        )
        for one in container.chapters()
        if (tick := fraction(one["time_base"]))
    )


def tags_of(stream: av.VideoStream, first_frame: int, rate: Fraction) -> dict[str, str]:
    """The time of recording, and the timecode of the first frame that is read."""
    tags, container = {}, stream.container
    holders = [container.metadata, *(one.metadata for one in container.streams.data), stream.metadata]
    stated = {key.lower(): value for metadata in holders for key, value in metadata.items()}
    with suppress(KeyError, ValueError):
        tags["creation_time"] = datetime.fromisoformat(stated["creation_time"]).isoformat()
    if parts := re.fullmatch(r"(\d+):(\d\d):(\d\d)([:;.])(\d+)", stated.get("timecode", ""), re.ASCII):
        tags["timecode"] = _timecode_after(parts, first_frame, max(round(rate), 1))
    return tags


def _timecode_after(timecode: re.Match[str], frames: int, rate: int) -> str:
    """Drop-frame timecode skips the first few numbers of each minute but every tenth (SMPTE 12M)."""
    hours, minutes, seconds, count = map(int, timecode.group(1, 2, 3, 5))
    minutes, skipped = 60 * hours + minutes, 0 if timecode[4] == ":" else rate // 15
    frames += (60 * minutes + seconds) * rate + count - skipped * (minutes - minutes // 10)
    tens, rest = divmod(frames, 600 * rate - 9 * skipped)
    frames += skipped * (9 * tens + max(rest - skipped, 0) // (60 * rate - skipped))
    seconds, count = divmod(frames, rate)
    return f"{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{timecode[4]}{count:02}"
