"""Telling whether what is behind a URL is a file or a live stream."""

from time import perf_counter

import av

from streamsal.sources.ffmpeg.decoding import seconds
from streamsal.sources.ffmpeg.opened import Opened

_CARRYING_FILES = ("http", "https", "ftp", "tcp", "tls", "unix")
_WINDOW = 0.5
"""Seconds over which the pace of arrival is judged."""
_FASTER = 1.1
_LONGEST_BURST = 30
"""Seconds of video beyond any that a live server sends ahead to a new viewer."""
_MOST_BYTES = 100_000_000
_FASTEST_CAMERA = 240
"""Frames a second, to time a stream that has no clock."""


def has_an_end(opened: Opened, scheme: str) -> bool:
    """A file states a duration or a size, or arrives faster than real time until it ends cleanly."""
    container = opened.container
    if container.duration or opened.playlist:  # A playlist has a size even when it is live.
        return bool(container.duration)
    return (container.size or 0) > 0 or (scheme in _CARRYING_FILES and _outruns_the_clock(opened))


def _outruns_the_clock(opened: Opened) -> bool:
    """Read ahead until that is plain. A live stream may start with a burst, but then it slows down."""
    video, stamped = opened.container.streams.best("video"), opened.stamped
    size, played, last = 0, 0.0, None
    since, played_then = perf_counter(), 0.0
    try:
        for packet in opened.peek():
            size += packet.size
            if packet.stream is video:
                stamp = seconds(packet.dts, video) if stamped else None
                step = 1 / _FASTEST_CAMERA if stamp is None or last is None else float(stamp - last)
                played, last = played + min(max(step, 0), 1), stamp
            if played > _LONGEST_BURST or size > _MOST_BYTES:
                return True
            if (passed := perf_counter() - since) > _WINDOW:
                if played - played_then < _FASTER * passed:
                    return False
                since, played_then = perf_counter(), played
    except av.FFmpegError:
        return False
    return True
