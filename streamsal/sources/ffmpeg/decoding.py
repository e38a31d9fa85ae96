"""Choosing a container's video, and decoding it."""

from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import av
from av.container import InputContainer
from av.stream import Disposition

from streamsal.errors import SourceError
from streamsal.limits import MOST_PIXELS, TOO_LARGE
from streamsal.sources.ffmpeg.margins import NO_MARGINS, Margins

if TYPE_CHECKING:
    Packet = av.Packet[Any]
else:
    Packet = av.Packet

LIMITS: dict[str, Any] = {"max_pixels": str(MOST_PIXELS)}
_TEXT_AS_VIDEO = {"tty", "bin", "xbin", "adf", "idf"}
_NOT_THE_VIDEO = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image


class Decoded(NamedTuple):
    """A frame as its decoder left it."""

    frame: av.VideoFrame
    number: int
    time: Fraction
    duration: Fraction
    pixel_aspect: Fraction
    arrived: float
    """When its last packet was read, by `perf_counter`."""
    margins: Margins = NO_MARGINS


def video_stream(container: InputContainer, name: str) -> av.VideoStream:
    """The stream that a player would show, ready to decode."""
    if container.format.name in _TEXT_AS_VIDEO:
        raise SourceError(f"{name} is text, not a video or a picture.")
    streams = [one for one in container.streams.video if not one.disposition & _NOT_THE_VIDEO]
    if not streams:
        raise SourceError(f"{name} has no video stream.")
    if any(one.disposition & Disposition.dependent for one in streams):
        raise SourceError(f"{name} is a tiled HEIF picture, which can be read only from a whole file.")
    moving = [one for one in streams if one.frames != 1] or streams
    best = container.streams.best("video")
    stream = next((one for one in moving if one is best), moving[0])
    if stream.codec_context is None:
        raise SourceError(f"{name} uses a video codec that FFmpeg cannot decode.")
    width, height = stream.codec_context.width, stream.codec_context.height
    if width * height > MOST_PIXELS:
        raise SourceError(f"{name} is {width}x{height}, {TOO_LARGE}.")
    stream.codec_context.options = LIMITS
    return stream


def video_decoder(stream: av.VideoStream) -> av.VideoCodecContext:
    """FFmpeg's own VP8 and VP9 decoders ignore transparency, so libvpx takes those that have it."""
    transparent = {key.lower(): value for key, value in stream.metadata.items()}.get("alpha_mode") == "1"
    if transparent and (name := {"vp8": "libvpx", "vp9": "libvpx-vp9"}.get(stream.codec_context.name)):
        return _new_decoder(name)
    return stream.codec_context


def _new_decoder(name: str) -> av.VideoCodecContext:
    decoder = cast(av.VideoCodecContext, av.CodecContext.create(name, "r"))
    decoder.options = LIMITS
    return decoder


def decoded_picture(stream: av.VideoStream, packet: Packet) -> tuple[av.VideoFrame | None, bool]:
    """A still picture if anything of it decodes, and whether it is whole.

    Unless it is told to be strict, FFmpeg paints over a JPEG's missing part without a word.
    """
    if stream.codec_context.name == "mjpeg":
        stream.codec_context.options = LIMITS | {"err_detect": "explode"}
    for strict, decoder in ((True, stream.codec_context), (False, _new_decoder(stream.codec_context.name))):
        decoder.thread_count = 1
        with suppress(av.FFmpegError, IndexError):
            return (decoder.decode(packet) or decoder.decode(None))[0], strict
    return None, False


def decoded_sound(decoder: Any, packet: Packet) -> list[av.AudioFrame]:
    """A broken audio packet is a moment of silence."""
    try:
        return list(decoder.decode(packet))
    except av.FFmpegError:
        return []


def pixel_aspect(
    stream: av.VideoStream, frame: av.VideoFrame, first_size: tuple[int, int], margins: Margins = NO_MARGINS
) -> Fraction:
    """A pixel's width over its height. The container's word wins, but only describes the first size."""
    same = (frame.width, frame.height) == first_size
    # For a cropped MOV, FFmpeg takes the ratio of the cropped shape to the whole for that of a pixel.
    cropped = Fraction(
        frame.width - margins.left - margins.right, frame.height - margins.top - margins.bottom
    )
    mistaken = any(margins) and fraction(stream.sample_aspect_ratio) == cropped * frame.height / frame.width
    ratio = stream.sample_aspect_ratio if same and not mistaken else stream.codec_context.sample_aspect_ratio
    return fraction(ratio) or Fraction(1)


def fraction(ratio: Any) -> Fraction | None:
    """One of FFmpeg's ratios, unless it is unset."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else None


def stream_of(packet: Packet) -> av.stream.Stream:
    """A packet that was read always has one."""
    return cast(av.stream.Stream, packet.stream)


def seconds(ticks: int | None, stream: av.stream.Stream | None) -> Fraction | None:
    base = fraction(stream.time_base) if stream else None
    return None if ticks is None or base is None else ticks * base


def valid_text(tag: str) -> str:
    """A tag that was not UTF-8 cannot be written as it was read."""
    return tag.encode(errors="replace").decode()
