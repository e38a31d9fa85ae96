"""Writing video with each frame's own timestamp."""

from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from io import BytesIO
from math import ceil
from typing import Any

import av
from av.video.frame import PictureType
from av.video.reformatter import VideoReformatter

from streamsal.errors import UsageError
from streamsal.image.avframes import MATRIX_TAGS, color_range_of, converted, frame_of, video_encoding
from streamsal.image.drawing import Rendered
from streamsal.image.picture import Encoding
from streamsal.settings import EncoderSettings
from streamsal.sinks.sink import Context
from streamsal.sinks.video.file_types import (
    ALPHA_FORMATS,
    FileType,
    chosen_codec,
    codec_options,
    muxer_options,
    pixel_format,
    stored_size,
)
from streamsal.sinks.video.side_streams import Plan, SideWriters
from streamsal.sinks.video.stamps import ConstantRate, OwnTimes
from streamsal.sources.addresses import scheme_of
from streamsal.sources.description import Ending, SourceFrame
from streamsal.sources.ffmpeg import trust

_LIVE_KEYFRAME_SECONDS = 1
_COARSEST_TICK = Fraction(1, 10)
_FINEST_TICK = {"mpeg4": Fraction(1, 60_000)}


@dataclass(frozen=True)
class VideoPlan:
    """Everything about a video file but its name."""

    file_type: FileType
    encoder: EncoderSettings
    size: tuple[int, int]
    side_streams: list[Plan] = field(default_factory=list)
    transparent: bool = False
    grey: bool = False
    """Frames are maps, to be kept exactly."""


class VideoWriter:
    """Opens its file and its encoder at once, so that bad settings fail before any work is done."""

    def __init__(self, address: str | BytesIO, context: Context, plan: VideoPlan) -> None:
        self._source, self._threads = context.source, context.settings.reading.thread_count
        self._live = context.source.live or plan.file_type.published
        self._reformatter = VideoReformatter()
        self._zero: Fraction | None = None
        self._last_keyframe = -Fraction(_LIVE_KEYFRAME_SECONDS)
        self._durations: dict[int, int] = {}
        codec = chosen_codec(plan.file_type, plan.encoder, transparent=plan.transparent)
        options = muxer_options(plan.file_type, live=self._live) if isinstance(address, str) else {}
        if scheme_of(str(address)) in ("rtsps", "rtmps"):
            options |= trust.ffmpeg_options()
        self._output = av.open(address, "w", plan.file_type.muxer, container_options=options)
        try:
            self._add_video(codec, plan)
            self._side_streams = SideWriters(plan.side_streams, self._output, plan.file_type, context)
            if not plan.grey:
                self._output.metadata.update(self._source.tags)
                self._output.set_chapters(_chapters(context) if plan.file_type.chapters else [])
            self._output.start_encoding()
        except (av.FFmpegError, ValueError) as error:
            with suppress(av.FFmpegError):
                self._output.close()
            if isinstance(error, OSError) or plan.file_type.published:
                raise
            raise UsageError(
                f"{codec.name} cannot write {plan.size[0]}x{plan.size[1]} video "
                f"into {plan.file_type.muxer} with these settings.\n"
                "Check --codec, --preset and --crf, or choose another file type."
            ) from None

    def _add_video(self, codec: av.Codec, plan: VideoPlan) -> None:
        source = self._source
        rate = _plain(source.rate)
        stream = self._output.add_stream(
            codec.name, rate, codec_options(codec, plan.encoder, plan.size, live=self._live)
        )
        assert isinstance(stream, av.VideoStream)
        self._stream, context = stream, stream.codec_context
        context.pix_fmt = self._pixels = (
            "gray" if plan.grey else pixel_format(codec, transparent=plan.transparent)
        )
        self.transparent = self._pixels in ALPHA_FORMATS
        self._size = context.width, context.height = stored_size(codec, self._pixels, plan.size)
        # A part that begins or ends within a frame needs finer ticks than a slow video has.
        tick = source.time_base / ceil(source.time_base / _COARSEST_TICK)
        self._stamps = _stamps_for(plan.file_type, rate, max(tick, _FINEST_TICK.get(codec.name, Fraction(0))))
        context.time_base = stream.time_base = self._stamps.tick
        if not source.steady:  # With reordered frames at uneven times, MP4 states too short a duration.
            context.max_b_frames = 0
        context.thread_type = "SLICE" if self._live else "AUTO"
        context.thread_count = self._threads
        self._encoding = video_encoding(*self._size) if source.encoding is Encoding.BGR else source.encoding
        if not self._pixels.startswith("yuv"):
            self._encoding = Encoding.BGR
        elif self._pixels.startswith("yuvj"):
            self._encoding = Encoding.BT601
        context.color_range = color_range_of(self._pixels, self._encoding)
        if not plan.grey:
            context.colorspace = MATRIX_TAGS[self._encoding]
            context.color_primaries, context.color_trc = source.primaries, source.transfer

    def write(self, rendered: Rendered, original: SourceFrame) -> None:
        frame = frame_of(rendered.picture, rendered.alpha, self._size)
        self.write_frame(converted(frame, self._pixels, self._encoding, self._reformatter), original)

    def write_frame(self, frame: av.VideoFrame, original: SourceFrame) -> None:
        """Write a frame that is already in the encoder's format, at the time of `original`."""
        if self._zero is None:
            leading = self._source.leading
            if isinstance(self._stamps, ConstantRate) and leading > 0:
                leading += -leading % self._stamps.tick
                self._begin_with_no_picture()
            self._zero = original.time - leading
        time = original.time - self._zero
        if self._live and time - self._last_keyframe >= _LIVE_KEYFRAME_SECONDS:
            frame.pict_type, self._last_keyframe = PictureType.I, time
        frame.time_base = self._stamps.tick
        for stamp, length in self._stamps.slots(time, time + original.duration):
            frame.pts, self._durations[stamp] = stamp, length
            self._encode(frame)
        self._side_streams.write(original.side_packets, self._zero)

    def _begin_with_no_picture(self) -> None:
        """AVI has no stamps. Its muxer fills gaps with empty frames, but only after a first one."""
        empty = av.Packet()
        empty.stream, empty.time_base, empty.pts, empty.dts = self._stream, self._stamps.tick, 0, 0
        self._output.mux(empty)

    def _encode(self, frame: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._durations.pop(packet.pts or 0, 0)
            self._output.mux(packet)

    def close(self, ending: Ending) -> None:
        with self._output:
            self._encode(None)
            if self._zero is not None:
                self._side_streams.write(ending.trailing, self._zero)
            self._side_streams.close()


def _plain(rate: Fraction) -> Fraction:
    """Nearly that rate, in numbers below 65536, as MPEG-4 needs."""
    return (
        rate.limit_denominator(min(max(int(65_535 / rate), 1), 1001)) if rate >= 1 else 1 / _plain(1 / rate)
    )


def _stamps_for(file_type: FileType, rate: Fraction, tick: Fraction) -> OwnTimes | ConstantRate:
    if file_type.constant_rate:
        return ConstantRate(rate)
    # GIF counts hundredths of a second, and browsers show a frame of less than two for ten.
    return OwnTimes(Fraction(1, 100), shortest=2) if file_type.muxer == "gif" else OwnTimes(tick)


def _chapters(context: Context) -> list[Any]:
    """Those of the part that is read, as PyAV takes them."""
    source, length = context.source, context.part_length
    zero = source.first_time - source.leading
    within = [
        (max(float(one.start - zero), 0), min(float(one.end - zero), length), one.title)
        for one in source.chapters
    ]
    return [
        {
            "id": number,
            "start": round(1000 * start),
            "end": round(1000 * end),
            "time_base": Fraction(1, 1000),
            "metadata": {"title": title},
        }
        for number, (start, end, title) in enumerate(within, 1)
        if start < end
    ]
