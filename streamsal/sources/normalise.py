"""Whatever was decoded becomes progressive, upright, square-pixel, 8-bit and one size."""

from collections.abc import Generator
from contextlib import closing
from typing import cast

import av
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from streamsal.image.avframes import MATRIX_TAGS, converted, frame_of, picture_of, video_encoding
from streamsal.image.picture import Encoding, Picture, fitted_box
from streamsal.image.shots import Shot, ShotWatcher
from streamsal.image.transparency import as_picture, over_grey
from streamsal.kernels.arrays import Bytes
from streamsal.pipeline.timing import Laps, lap, recording, restart_at
from streamsal.sources import hdr
from streamsal.sources.description import Placement, SourceFrame
from streamsal.sources.ffmpeg.decoding import Decoded
from streamsal.sources.ffmpeg.filters import deinterlaced
from streamsal.sources.geometry import geometry_of

_BT709 = 1
_BT601_TAGS = (5, 6)


class Normaliser:
    """Converts one source's frames to the size and encoding of its first."""

    def __init__(self, *, finds_shots: bool = True) -> None:
        self._finds_shots = finds_shots
        self.primaries = self.transfer = _BT709
        """The colour tags that a rendered video should carry, as codes of ITU-T H.273."""
        self._shape: tuple[int, int, Encoding] | None = None
        self._reformatter = VideoReformatter()

    def frames(
        self, decoded: Generator[Decoded], *, still: bool = False, live: bool = False
    ) -> Generator[SourceFrame]:
        """Each decoded frame as a picture, with its shot and the time that it took."""
        shots = ShotWatcher()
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
                    picture, alpha, placement = self._picture(one, still=still)
                    lap("convert")
                    shot = Shot(0, picture.whole)
                    if self._finds_shots:
                        shot = shots.shot_of(picture, float(one.time))
                        lap("cuts")
                yield SourceFrame(
                    one.number,
                    one.time,
                    one.duration,
                    picture,
                    shot,
                    one.arrived,
                    placement,
                    alpha,
                    still,
                    laps,
                )

    def _picture(self, decoded: Decoded, *, still: bool) -> tuple[Picture, Bytes | None, Placement]:
        frame, geometry = decoded.frame, geometry_of(decoded)
        picture, alpha = self._eight_bit(frame, still=still)
        picture = geometry.shown(picture)
        if self._shape is None:
            self._shape = picture.width, picture.height, picture.encoding
            if frame.color_trc not in (hdr.PQ, hdr.HLG):
                tags = frame.color_primaries, frame.color_trc
                self.primaries, self.transfer = (tag if tag > 3 else _BT709 for tag in tags)
        width, height, encoding = self._shape
        box = fitted_box(picture.width / picture.height, width, height)
        if alpha is not None and encoding is Encoding.BGR:
            alpha = conformed(geometry.shown(as_picture(alpha)), width, height, encoding).views()[0]
        else:
            alpha = None
        return conformed(picture, width, height, encoding), alpha, Placement(*geometry.upright(), box)

    def _eight_bit(self, frame: av.VideoFrame, *, still: bool) -> tuple[Picture, Bytes | None]:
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
            ), None
        if not layout.is_rgb and not _is_matrix(frame.colorspace):
            frame.colorspace = MATRIX_TAGS[
                Encoding.BT601 if still else video_encoding(frame.width, frame.height)
            ]
        if layout.has_palette or any(component.is_alpha for component in layout.components):
            return over_grey(
                cast(Bytes, converted(frame, "bgra", Encoding.BGR, self._reformatter).to_ndarray())
            )
        if still or layout.is_rgb or layout.chroma_width(64) == 64:
            return picture_of(converted(frame, "gbrp", Encoding.BGR, self._reformatter), Encoding.BGR), None
        encoding = Encoding.BT601 if frame.colorspace in _BT601_TAGS else Encoding.BT709
        if (
            layout.name != "yuv420p"
            or frame.color_range == ColorRange.JPEG
            or frame.colorspace not in (_BT709, *_BT601_TAGS)
        ):
            frame = converted(frame, "yuv420p", encoding, self._reformatter)
        return picture_of(frame, encoding), None


def _is_matrix(tag: int) -> bool:
    """Whether swscale knows this YCbCr matrix."""
    return tag in (1, 4, 5, 6, 7, 9)


def conformed(picture: Picture, width: int, height: int, encoding: Encoding) -> Picture:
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
