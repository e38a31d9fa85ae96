"""The margins that a container tells a player to cut off: MOV's clean aperture, and Matroska's crop."""

import re
import struct
import threading
from typing import NamedTuple

import av

_LOG_LEVEL = threading.Lock()


class Margins(NamedTuple):
    top: int = 0
    bottom: int = 0
    left: int = 0
    right: int = 0


NO_MARGINS = Margins()


def margins_of(stream: av.VideoStream) -> Margins:
    decoder = stream.codec_context
    if hasattr(decoder, "coded_side_data"):
        margins = Margins(*struct.unpack("<4I", decoder.coded_side_data.get("frame_cropping", bytes(16))))
    else:
        margins = _from_the_description(stream)
    fits = margins.top + margins.bottom < decoder.height and margins.left + margins.right < decoder.width
    return margins if fits else Margins()


def _from_the_description(stream: av.VideoStream) -> Margins:
    """PyAV 18 shows them only in FFmpeg's printed description of a file."""
    if not stream.container.format.name.startswith(("mov", "matroska")):
        return Margins()
    with _LOG_LEVEL:
        level = av.logging.get_level()
        av.logging.set_level(av.logging.INFO)
        try:
            description = stream.container.dumps_format()
        finally:
            av.logging.set_level(level)
    own = description.partition(f"Stream #0:{stream.index}")[2].partition("Stream #")[0]
    if found := re.search(r"Frame [Cc]ropping: (\d+)/(\d+)/(\d+)/(\d+)", own):
        left, right, top, bottom = map(int, found.groups())
        return Margins(top, bottom, left, right)
    return Margins()
