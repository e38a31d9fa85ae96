"""Reading pictures as a viewer shows them, with Pillow. This imports no PyAV, so a batch can ask cheaply."""

import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from importlib import import_module
from io import BytesIO
from itertools import product
from pathlib import Path
from typing import Any, cast

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageFile, ImageOps

from streamsal.errors import SourceError
from streamsal.kernels.arrays import Bytes
from streamsal.limits import MOST_PIXELS, TOO_LARGE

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
        for reader in _readers_for(path):
            with suppress(*UNREADABLE):
                return reader(str(path))
    return None


def _readers_for(path: Path) -> Iterator[Callable[[str], ImageFile.ImageFile]]:
    """Not `Image.open`: its limit on pixels is lower than ours, and is not ours to change."""
    try:
        with path.open("rb") as file:
            start = file.read(16)
    except OSError:
        return
    for name, plugin in _PLUGINS.items():
        import_module(f"PIL.{plugin}ImagePlugin")
        reader, accepts = Image.OPEN[name]
        if accepts and accepts(start) is True:
            yield cast(Any, reader)  # It takes a name too, and then closes the file itself.
    if start[4:8] == b"ftyp" and start[8:12] in _HEIF_BRANDS:
        yield import_module("pillow_heif").HeifImageFile


def is_animated(picture: Image.Image) -> bool:
    """Further pictures in a TIFF, a JPEG or a HEIC are pages, previews or depth maps."""
    return picture.format in ("WEBP", "PNG", "GIF", "AVIF") and getattr(picture, "is_animated", False)


def is_still(path: Path) -> bool | None:
    """None if Pillow cannot tell."""
    if picture := _opened(path):
        with picture, suppress(*UNREADABLE):
            return not is_animated(picture)
    return None


def profile_of(path: Path) -> bytes | None:
    """The colour profile of a picture or an animation."""
    if picture := _opened(path):
        with picture:
            return picture.info.get("icc_profile")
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
        as_it_is = picture.mode in ("CMYK", mode) or (picture.mode, mode) == ("L", "RGB")
        if transform := _transform_to_srgb(profile, picture.mode if as_it_is else mode, mode):
            return transform.apply(picture if as_it_is else picture.convert(mode))
    return picture


@lru_cache(4)
def _transform_to_srgb(profile: bytes, given: str, wanted: str) -> ImageCms.ImageCmsTransform | None:
    """None if it would change nothing, as for the many editions of sRGB itself."""
    transform = ImageCms.buildTransform(
        ImageCms.ImageCmsProfile(BytesIO(profile)), ImageCms.createProfile("sRGB"), given, wanted
    )
    if given != wanted:
        return transform
    probe = Image.fromarray(np.array([list(product((20, 90, 160, 230), repeat=3))], np.uint8)).convert(given)
    return (
        transform if np.abs(np.asarray(transform.apply(probe), int) - np.asarray(probe)).max() > 1 else None
    )
