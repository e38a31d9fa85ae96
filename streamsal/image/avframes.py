"""Pictures as FFmpeg's frames, and back."""

from typing import Any

import av
import numpy as np
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter
from numpy.typing import NDArray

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
    """Copy a picture into a tagged frame, which may be cut or grown by a row and column to `size`."""
    first, second, third = picture.views()
    if picture.encoding is Encoding.BGR:
        planes, name = [second, first, third], "gbrp" if alpha is None else "gbrap"
    else:
        planes, name = [first, second, third], "yuv420p" if alpha is None else "yuva420p"
    frame = av.VideoFrame(*(size or (picture.width, picture.height)), name)
    for source, plane in zip([*planes, alpha], frame.planes, strict=False):
        assert source is not None
        plane_array(plane)[:, : plane.width] = source[: plane.height, : plane.width]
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
    return reformatter.reformat(
        frame,
        format=name,
        dst_colorspace=_SWSCALE_MATRICES[encoding],
        dst_color_range=color_range_of(name, encoding),
        interpolation=_FAITHFUL,
        threads=1,
    )
