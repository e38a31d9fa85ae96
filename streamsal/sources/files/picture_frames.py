"""Pillow's pictures as FFmpeg's frames, also where FFmpeg has read their file."""

from contextlib import suppress

import av
from PIL import Image

from streamsal.settings import MOST_PIXELS
from streamsal.sources.ffmpeg.decoding import Packet, decoded_picture
from streamsal.sources.files.picture_files import UNREADABLE, picture_in, shown_pixels

_PNG_START, _NO_PIXELS = b"\x89PNG\r\n\x1a\n", b"\0\0\0\0IDAT"


def shown_frame(picture: Image.Image) -> av.VideoFrame:
    pixels = shown_pixels(picture)
    return av.VideoFrame.from_ndarray(pixels, "rgba" if pixels.shape[2] == 4 else "rgb24")


def still_frame(stream: av.VideoStream, packet: Packet) -> tuple[av.VideoFrame | None, bool]:
    """The picture in a packet if anything of it decodes, and whether it is whole."""
    if (picture := picture_in(bytes(packet))) and picture.width * picture.height <= MOST_PIXELS:
        with suppress(*UNREADABLE):
            return shown_frame(picture), True
    return decoded_picture(stream, packet)


def profile_of(stream: av.VideoStream) -> bytes | None:
    """An animated PNG's colour profile. FFmpeg keeps the chunks before its first frame as extra data."""
    decoder = stream.codec_context
    header = decoder.name == "apng" and picture_in(_PNG_START + (decoder.extradata or b"") + _NO_PIXELS)
    return header.info.get("icc_profile") if header else None


def in_srgb(frame: av.VideoFrame, profile: bytes) -> av.VideoFrame:
    picture = Image.fromarray(frame.to_ndarray(format="rgba"))
    picture.info["icc_profile"] = profile
    return shown_frame(picture)
