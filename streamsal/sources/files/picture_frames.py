"""Pillow's pictures as FFmpeg's frames."""

import av
from PIL import Image

from streamsal.sources.files.picture_files import shown_pixels


def shown_frame(picture: Image.Image) -> av.VideoFrame:
    pixels = shown_pixels(picture)
    return av.VideoFrame.from_ndarray(pixels, "rgba" if pixels.shape[2] == 4 else "rgb24")


def in_srgb(frame: av.VideoFrame, profile: bytes) -> av.VideoFrame:
    """A frame of an animation that FFmpeg decoded, with its colour profile applied."""
    picture = Image.fromarray(frame.to_ndarray(format="rgba"))
    picture.info["icc_profile"] = profile
    return shown_frame(picture)
