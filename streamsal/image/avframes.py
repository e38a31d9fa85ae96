"""Pictures as FFmpeg's frames, and back."""

from typing import Any

import av
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray
from PIL import Image

from streamsal.image.picture import Encoding, Picture
from streamsal.kernels.arrays import Bytes

MATRIX_TAGS = {Encoding.BGR: 0, Encoding.BT709: 1, Encoding.BT601: 6}
"""Each encoding's code in ITU-T H.273."""
_SWSCALE_MATRICES = {Encoding.BGR: None, Encoding.BT709: Colorspace.ITU709, Encoding.BT601: Colorspace.ITU601}
_FAITHFUL = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
"""swscale's flags for conversions that must not shift colours."""


def plane_array(plane: VideoPlane, dtype: type = np.uint8) -> NDArray[Any]:
    """A plane's own memory, with the padding at the end of each row."""
    rows: NDArray[Any] = np.frombuffer(plane, dtype).reshape(plane.height, -1)
    return rows if plane.line_size > 0 else rows[::-1].copy()


def picture_of(frame: av.VideoFrame, encoding: Encoding) -> Picture:
    """Share the memory of a `yuv420p` or `gbrp` frame."""
    first, second, third = map(plane_array, frame.planes)
    planes = (second, first, third) if encoding is Encoding.BGR else (first, second, third)
    return Picture(planes, frame.width, frame.height, encoding)


def frame_of(
    picture: Picture, alpha: Bytes | None = None, size: tuple[int, int] | None = None
) -> av.VideoFrame:
    """Copy a picture into a tagged frame, whose last row and column are repeated to fill `size`."""
    first, second, third = picture.views()
    if picture.encoding is Encoding.BGR:
        planes, name = [second, first, third], "gbrp" if alpha is None else "gbrap"
    else:
        planes, name = [first, second, third], "yuv420p" if alpha is None else "yuva420p"
    frame = av.VideoFrame(*(size or (picture.width, picture.height)), name)
    for source, plane in zip([*planes, alpha], frame.planes, strict=False):
        assert source is not None
        target, (height, width) = plane_array(plane)[:, : plane.width], source.shape
        target[:height, :width], target[:height, width:] = source, source[:, -1:]
        target[height:] = target[height - 1]
    frame.colorspace = MATRIX_TAGS[picture.encoding]
    frame.color_range = ColorRange.JPEG if picture.encoding is Encoding.BGR else ColorRange.MPEG
    return frame


def video_encoding(width: int, height: int) -> Encoding:
    """The matrix that players assume when a video names none."""
    return Encoding.BT709 if max(width, height) >= 1280 or min(width, height) > 576 else Encoding.BT601


def color_range_of(name: str, encoding: Encoding) -> ColorRange:
    """Full for BGR and for JPEG's pixel formats, and otherwise limited."""
    return ColorRange.JPEG if encoding is Encoding.BGR or name.startswith("yuvj") else ColorRange.MPEG


def converted(
    frame: av.VideoFrame, name: str, encoding: Encoding, reformatter: VideoReformatter
) -> av.VideoFrame:
    """`frame` in the pixel format `name`, with `encoding`'s matrix."""
    if name == "pal8":
        return _with_its_own_palette(converted(frame, "rgb24", encoding, reformatter))
    return reformatter.reformat(
        frame,
        format=name,
        dst_colorspace=_SWSCALE_MATRICES[encoding],
        dst_color_range=color_range_of(name, encoding),
        interpolation=_FAITHFUL,
        threads=1,
    )


def _with_its_own_palette(frame: av.VideoFrame) -> av.VideoFrame:
    image = Image.fromarray(frame.to_ndarray())
    # Choosing colours from a sample takes a tenth of the time.
    sample = image.resize((128, 128), Image.Resampling.NEAREST).quantize()
    indexed = image.quantize(palette=sample, dither=Image.Dither.NONE)
    palette, colours = np.full((256, 4), 255, np.uint8), np.reshape(indexed.getpalette() or [], (-1, 3))
    palette[: len(colours), 1:] = colours  # Alpha comes first.
    return av.VideoFrame.from_ndarray((np.asarray(indexed), palette), "pal8")
