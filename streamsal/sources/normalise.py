"""Whatever was decoded becomes progressive, upright, square-pixel, 8-bit and one size."""

from collections.abc import Generator
from contextlib import closing
from fractions import Fraction
from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from streamsal.errors import SourceError
from streamsal.image.avframes import MATRIX_TAGS, converted, frame_of, picture_of, video_encoding
from streamsal.image.bars import Bars
from streamsal.image.picture import Encoding, Picture, fitted_box
from streamsal.kernels.arrays import Bytes
from streamsal.pipeline.timing import Laps, lap, recording, restart_at
from streamsal.settings import MOST_PIXELS
from streamsal.sources import hdr
from streamsal.sources.description import SourceFrame
from streamsal.sources.ffmpeg.decoding import BEFORE_PYAV_19, TOO_LARGE, Decoded
from streamsal.sources.ffmpeg.filters import deinterlaced, filter_graph

_BEHIND_TRANSPARENCY = 128
"""Grey, against which both black and white artwork shows."""
_BT709 = 1
_BT601_TAGS = (5, 6)


class Normaliser:
    """Converts one source's frames to the size and encoding of its first."""

    def __init__(self) -> None:
        self.primaries = self.transfer = _BT709
        """The colour tags that a rendered video should carry, as codes of ITU-T H.273."""
        self._shape: tuple[int, int, Encoding] | None = None
        self._reformatter = VideoReformatter()

    def frames(
        self, decoded: Generator[Decoded], *, still: bool = False, live: bool = False
    ) -> Generator[SourceFrame]:
        """Each decoded frame as a picture, with its black bars and the time that it took."""
        bars = Bars()
        with closing(decoded):
            progressive = deinterlaced(decoded)
            while True:
                laps: Laps = {}
                with recording(laps):
                    if (one := next(progressive, None)) is None:
                        return
                    if live:  # Waiting for the sender is not work.
                        restart_at(one.arrived)
                    lap("decode")
                    picture = self._picture(one.frame, one.pixel_aspect, still=still)
                    content = bars.content(picture)
                    lap("convert")
                yield SourceFrame(one.number, one.time, one.duration, picture, content, one.arrived, laps)

    def _picture(self, frame: av.VideoFrame, pixel_aspect: Fraction, *, still: bool) -> Picture:
        picture = self._eight_bit(frame, still=still)
        if pixel_aspect != 1:
            width = max(round(picture.width * pixel_aspect), 1)
            if width * picture.height > MOST_PIXELS:
                raise SourceError(f"Shown with square pixels, the video is {TOO_LARGE}.")
            picture = picture.resized(width, picture.height)
        picture = _upright(picture, frame)
        if self._shape is None:
            self._shape = picture.width, picture.height, picture.encoding
            if frame.color_trc not in (hdr.PQ, hdr.HLG):
                tags = frame.color_primaries, frame.color_trc
                self.primaries, self.transfer = (tag if tag > 3 else _BT709 for tag in tags)
        return _conformed(picture, *self._shape)

    def _eight_bit(self, frame: av.VideoFrame, *, still: bool) -> Picture:
        layout = frame.format
        if frame.color_trc in (hdr.PQ, hdr.HLG):
            matrix = Colorspace.BT2020 if layout.is_rgb else None
            return hdr.tone_mapped(
                self._reformatter.reformat(
                    frame,
                    format="yuv420p10le",
                    dst_colorspace=matrix,
                    dst_color_range=ColorRange.MPEG,
                    threads=1,
                )
            )
        if not layout.is_rgb and not _is_matrix(frame.colorspace):
            frame.colorspace = MATRIX_TAGS[
                Encoding.BT601 if still else video_encoding(frame.width, frame.height)
            ]
        if layout.has_palette or any(component.is_alpha for component in layout.components):
            return _flattened(
                cast(Bytes, converted(frame, "bgra", Encoding.BGR, self._reformatter).to_ndarray())
            )
        if still or layout.is_rgb or layout.chroma_width(64) == 64:
            return picture_of(converted(frame, "gbrp", Encoding.BGR, self._reformatter), Encoding.BGR)
        encoding = Encoding.BT601 if frame.colorspace in _BT601_TAGS else Encoding.BT709
        if (
            layout.name != "yuv420p"
            or frame.color_range == ColorRange.JPEG
            or frame.colorspace not in (_BT709, *_BT601_TAGS)
        ):
            frame = converted(frame, "yuv420p", encoding, self._reformatter)
        return picture_of(frame, encoding)


def _is_matrix(tag: int) -> bool:
    """Whether swscale knows this YCbCr matrix."""
    return tag in (1, 4, 5, 6, 7, 9)


def _flattened(image: Bytes) -> Picture:
    """BGRA over a plain ground, so that colours hidden by transparency stay hidden."""
    blue, green, red, alpha = cv2.split(image)
    planes = [blue, green, red]
    if alpha.min() < 255:
        ground = cv2.convertScaleAbs(255 - alpha, alpha=_BEHIND_TRANSPARENCY / 255)
        planes = [cv2.add(cv2.multiply(plane, alpha, scale=1 / 255), ground) for plane in planes]
    return Picture(
        cast(tuple[Bytes, Bytes, Bytes], tuple(planes)), image.shape[1], image.shape[0], Encoding.BGR
    )


def _upright(picture: Picture, frame: av.VideoFrame) -> Picture:
    """Apply the display matrix, which also carries EXIF orientation, to the nearest quarter turn."""
    if BEFORE_PYAV_19 and not frame.format.name.startswith("yuv"):
        frame = _without_profile(frame)
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return picture
    # A stored (p, q) is shown at (a p + c q, b p + d q).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    transposed = abs(b) > abs(a)
    flips = (c < 0, b < 0) if transposed else (a < 0, d < 0)
    code = {(True, False): 1, (False, True): 0, (True, True): -1}.get(flips)

    def turned(plane: Bytes) -> Bytes:
        result = cv2.transpose(plane) if transposed else plane
        return cast(Bytes, result if code is None else cv2.flip(result, code, result if transposed else None))

    return picture.mapped(turned) if transposed or code is not None else picture


def _without_profile(frame: av.VideoFrame) -> av.VideoFrame:
    """PyAV 18 frees the name of a PNG's colour profile twice when any side data is read."""
    graph = filter_graph(frame, "sidedata", mode="delete", type="ICC_PROFILE")
    graph.vpush(frame)
    return graph.vpull()


def _conformed(picture: Picture, width: int, height: int, encoding: Encoding) -> Picture:
    """The picture in that size and encoding, between black bars if it has another shape."""
    if picture.encoding is not encoding:
        name = "gbrp" if encoding is Encoding.BGR else "yuv420p"
        picture = picture_of(converted(frame_of(picture), name, encoding, VideoReformatter()), encoding)
    if (picture.width, picture.height) == (width, height):
        return picture
    box = fitted_box(picture.width / picture.height, width, height)
    canvas = Picture.black(width, height, encoding)
    canvas.paste(picture.resized(box.width, box.height), box.x, box.y)
    return canvas
