"""The margins that a container tells a player to cut off: MOV's clean aperture, and Matroska's crop."""

import struct
from typing import NamedTuple

import av


class Margins(NamedTuple):
    top: int = 0
    bottom: int = 0
    left: int = 0
    right: int = 0


NO_MARGINS = Margins()


def margins_of(stream: av.VideoStream) -> Margins:
    decoder = stream.codec_context
    margins = Margins(*struct.unpack("<4I", decoder.coded_side_data.get("frame_cropping", bytes(16))))
    fits = margins.top + margins.bottom < decoder.height and margins.left + margins.right < decoder.width
    return margins if fits else Margins()
