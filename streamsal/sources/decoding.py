"""Choosing a container's video, and putting its frames on a steady timeline."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import av
from av.container import InputContainer
from av.filter import Graph
from av.stream import Disposition

from streamsal.errors import SourceError
from streamsal.options import MOST_PIXELS

if TYPE_CHECKING:
    Packet = av.Packet[Any]
else:
    Packet = av.Packet

TOO_LARGE = f"larger than the limit of {MOST_PIXELS // 10**6} megapixels"
LIMITS: dict[str, Any] = {"max_pixels": str(MOST_PIXELS)}
BEFORE_PYAV_19 = av.__version__.startswith("18.")
_TEXT_AS_VIDEO = {"tty", "bin", "xbin", "adf", "idf"}
_NOT_THE_VIDEO = Disposition.attached_pic | Disposition.timed_thumbnails | Disposition.still_image
_LARGEST_JUMP = 10
"""Seconds between frames beyond which a clock that may be reset is taken to have been."""


class Decoded(NamedTuple):
    """A frame as its decoder left it."""

    frame: av.VideoFrame
    number: int
    time: Fraction
    duration: Fraction
    pixel_aspect: Fraction
    arrived: float
    """When its last packet was read, by `perf_counter`."""


def video_stream(container: InputContainer, name: str) -> av.VideoStream:
    """The stream that a player would show, ready to decode."""
    if container.format.name in _TEXT_AS_VIDEO:
        raise SourceError(f"{name} is text, not a video or a picture.")
    streams = [one for one in container.streams.video if not one.disposition & _NOT_THE_VIDEO]
    if not streams:
        raise SourceError(f"{name} has no video stream.")
    if any(one.disposition & Disposition.dependent for one in streams):
        raise SourceError(f"{name} is a tiled HEIF picture, which is not supported. Save it as JPEG or PNG.")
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


def pixel_aspect(stream: av.VideoStream, frame: av.VideoFrame, first_size: tuple[int, int]) -> Fraction:
    """A pixel's width over its height. The container's word wins, but only describes the first size."""
    same = (frame.width, frame.height) == first_size
    ratio = stream.sample_aspect_ratio if same else stream.codec_context.sample_aspect_ratio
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


class Timeline:
    """Makes one stream's times rise, through missing or repeated stamps and resets of its clock."""

    def __init__(self, *, resets: bool) -> None:
        self._resets = resets
        self._shift = Fraction(0)
        self._last: Fraction | None = None
        self._next = Fraction(0)

    def place(self, stamp: Fraction | None, duration: Fraction) -> Fraction:
        time = self._next if stamp is None else stamp + self._shift
        if self._last is not None:
            if time < self._last - 4 * duration or (self._resets and time > self._next + _LARGEST_JUMP):
                self._shift += self._next - time
                time = self._next
            elif time <= self._last:
                time = (self._last + self._next) / 2
        self._last, self._next = time, time + duration
        return time


def filter_graph(frame: av.VideoFrame, name: str, **options: str) -> Graph:
    """One of FFmpeg's filters, ready for frames like this one."""
    graph = Graph()
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
    )
    graph.link_nodes(source, graph.add(name, None, **options), graph.add("buffersink")).configure()
    return graph


def deinterlaced(frames: Iterator[Decoded]) -> Iterator[Decoded]:
    """One progressive frame for each frame. The filter, which lags by one, runs only where needed."""
    waiting: deque[Decoded] = deque()
    graph = shape = None

    def filtered(frame: av.VideoFrame | None) -> Iterator[Decoded]:
        if graph:
            graph.vpush(frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while waiting:
                    result = graph.vpull()
                    yield waiting.popleft()._replace(frame=result)

    for decoded in frames:
        frame = decoded.frame
        if graph and shape != (frame.width, frame.height, frame.format.name):
            yield from filtered(None)
            graph = None
        if not graph and frame.interlaced_frame and min(frame.width, frame.height) >= 16:
            graph = filter_graph(frame, "bwdif", mode="send_frame", deint="interlaced")
            shape = frame.width, frame.height, frame.format.name
        if graph:
            frame.pts = decoded.number
            waiting.append(decoded)
            yield from filtered(frame)
        else:
            yield decoded
    yield from filtered(None)
