"""Reading pictures as a viewer shows them, with Pillow. This imports no PyAV, so a batch can ask cheaply."""

import struct
from contextlib import suppress
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Any, cast

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps

from streamsal.errors import SourceError
from streamsal.kernels.arrays import Bytes
from streamsal.settings import MOST_PIXELS, TOO_LARGE

UNREADABLE = (
    OSError,
    SyntaxError,
    ValueError,
    EOFError,
    RuntimeError,
    IndexError,
    TypeError,
    struct.error,
    Image.DecompressionBombError,
)
"""What Pillow's readers raise for a broken file."""
_PLUGINS = {
    "JPEG": "Jpeg",
    "PNG": "Png",
    "WEBP": "WebP",
    "TIFF": "Tiff",
    "BMP": "Bmp",
    "GIF": "Gif",
    "PPM": "Ppm",
    "AVIF": "Avif",
}
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"mif1")
_JPEG_STREAMS = (".mjpeg", ".mjpg")


def open_picture(path: Path) -> ImageFile.ImageFile | None:
    """The picture or animated WebP in a file, by its content and not yet decoded. None for anything else."""
    if (picture := _opened(path)) is None:
        return None
    if picture.width * picture.height > MOST_PIXELS:
        picture.close()
        raise SourceError(f"{path} is {picture.width}x{picture.height}, {TOO_LARGE}.")
    with suppress(*UNREADABLE):
        if picture.format == "WEBP" or not is_animated(picture):  # FFmpeg plays the other animations.
            return picture
    picture.close()
    return None


def _opened(path: Path) -> ImageFile.ImageFile | None:
    if path.is_file() and path.suffix.lower() not in _JPEG_STREAMS:
        with suppress(OSError), path.open("rb") as file:
            return _picture_in(str(path), file.read(16))  # Given a name, Pillow closes the file itself.
    return None


def picture_in(data: bytes) -> ImageFile.ImageFile | None:
    """The picture in a file's bytes, not yet decoded."""
    return _picture_in(BytesIO(data), data[:16])


def _picture_in(file: str | BytesIO, start: bytes) -> ImageFile.ImageFile | None:
    """Not `Image.open`: its limit on pixels is lower than ours, and is not ours to change."""
    for name, plugin in _PLUGINS.items():
        import_module(f"PIL.{plugin}ImagePlugin")
        reader, accepts = Image.OPEN[name]
        if accepts and accepts(start) is True:
            with suppress(*UNREADABLE):  # An AVIF and a HEIC may begin alike.
                return reader(cast(Any, file))  # type: ignore[call-arg]
    if start[4:8] == b"ftyp" and start[8:12] in _HEIF_BRANDS:
        with suppress(*UNREADABLE):
            return import_module("pillow_heif").HeifImageFile(file)
    return None


def is_animated(picture: Image.Image) -> bool:
    """Further pictures in a TIFF, a JPEG or a HEIC are pages, previews or depth maps."""
    return picture.format in ("WEBP", "PNG", "GIF", "AVIF") and getattr(picture, "is_animated", False)


def is_still(path: Path) -> bool | None:
    """None if Pillow cannot tell."""
    if picture := _opened(path):
        with picture, suppress(*UNREADABLE):
            return not is_animated(picture)
    return None


def shown_pixels(picture: Image.Image) -> Bytes:
    """The current frame, upright and in sRGB, as RGB or RGBA. A broken file raises one of `UNREADABLE`."""
    picture.load()
    profile, mode = picture.info.get("icc_profile"), "RGBA" if picture.has_transparency_data else "RGB"
    if picture.mode.startswith(("I", "F")):
        picture = _eight_bit_grey(picture)
    with suppress(*UNREADABLE):  # Viewers ignore broken EXIF.
        if picture.getexif().get(ExifTags.Base.Orientation, 1) != 1:
            picture = ImageOps.exif_transpose(picture)
    if profile:
        picture = _in_srgb(picture, profile, mode)
    return np.asarray(picture if picture.mode == mode else picture.convert(mode))


def _eight_bit_grey(deep: Image.Image) -> Image.Image:
    """Pillow would clip deep grey, not scale it. Levels with no fixed range are shown at their own."""
    levels = np.nan_to_num(np.asarray(deep, np.float32), posinf=0, neginf=0)
    low, high = 0.0, 65_535.0
    if deep.mode == "F" and 0 <= levels.min() <= levels.max() <= 1:
        high = 1
    elif deep.mode in ("I", "F"):
        low, high = min(float(levels.min()), 0), float(levels.max())
    if getattr(deep, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0:  # White is zero.
        low, high = high, low
    grey = Image.fromarray(np.rint((levels - low) * (255 / (high - low or 1))).astype(np.uint8))
    if "transparency" in deep.info:
        grey.putalpha(Image.fromarray(levels != deep.info["transparency"]))
    grey.info = {key: value for key, value in deep.info.items() if key == "exif"}
    return grey


def _in_srgb(picture: Image.Image, profile: bytes, mode: str) -> Image.Image:
    """Viewers ignore a profile that is broken, or is for other channels than the picture has."""
    with suppress(OSError, ImageCms.PyCMSError):
        source = ImageCms.ImageCmsProfile(BytesIO(profile))
        if not (source.profile.profile_description or "").startswith("sRGB"):
            known = (
                picture
                if picture.mode == "CMYK" or (picture.mode, mode) == ("L", "RGB")
                else picture.convert(mode)
            )
            return (
                ImageCms.profileToProfile(known, source, ImageCms.createProfile("sRGB"), outputMode=mode)
                or picture
            )
    return picture
