"""Carrying a source's audio and subtitles into a rendered video."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from io import BytesIO
from typing import NamedTuple, cast

import av
from av.container import OutputContainer
from av.stream import Stream

from streamsal.sinks.sink import Context
from streamsal.sinks.video.file_types import FileType
from streamsal.sources.description import SidePacket, SideStream
from streamsal.sources.ffmpeg.decoding import decoded_sound, fraction

_SAMPLE_RATE = 48_000
_LARGEST_SLIP = _SAMPLE_RATE // 25
"""Samples by which re-encoded audio may stray from its stamps before it is put right."""
_LONGEST_FILL = 10 * _SAMPLE_RATE
"""A longer outage stays a gap in the stamps: encoding its silence would hold up the picture."""


class _Encoded:
    """One audio stream that is decoded and encoded again."""

    def __init__(self, output: OutputContainer, file_type: FileType, channels: int) -> None:
        layout = {1: "mono", 6: "5.1", 8: "7.1"}.get(channels, "stereo")
        stream = output.add_stream(str(file_type.audio), rate=_SAMPLE_RATE, layout=layout)
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = 80_000 * stream.codec_context.layout.nb_channels
        stream.codec_context.time_base = Fraction(1, _SAMPLE_RATE)
        self.stream, self._output, self._gapless = stream, output, file_type.constant_rate
        self._shape: tuple[str, str, int] | None = None
        self._position: int | None = None

    def write(self, side_packet: SidePacket, time: Fraction) -> None:
        content = side_packet.content
        if isinstance(content, av.AudioFrame):
            frames = [content]
        else:
            frames = decoded_sound(side_packet.decoder, content)
            if frames:  # The decoder may have trimmed the packet's start.
                trimmed = ((frames[0].pts or 0) - (content.pts or 0)) * (fraction(content.time_base) or 0)
                time += trimmed if 0 < trimmed < 1 else 0
        due = round(time * _SAMPLE_RATE)
        if frames and (self._gapless or isinstance(content, av.AudioFrame)):
            self._fill_until(due)
        if not frames or (self._position is not None and due < self._position - _LARGEST_SLIP):
            return
        if self._position is None or due > self._position + _LARGEST_SLIP:
            self._position = due
        for frame in frames:
            if self._shape != (shape := (frame.format.name, frame.layout.name, frame.sample_rate)):
                encoder = self.stream.codec_context
                self._shape = shape
                self._resampler = av.AudioResampler(encoder.format, encoder.layout, _SAMPLE_RATE)
            frame.pts = None
            for samples in self._resampler.resample(frame):
                self._encode(samples)

    def _fill_until(self, due: int) -> None:
        """Silence for a gap, since many players close gaps in live sound and so lose step."""
        gap = due - (self._position or 0)
        if gap <= (0 if self._position is None else _LARGEST_SLIP) or (
            gap > _LONGEST_FILL and not self._gapless
        ):
            return
        encoder = self.stream.codec_context
        for left in range(gap, 0, -_SAMPLE_RATE):
            silence = av.AudioFrame(
                cast(av.AudioFormat, encoder.format).name, encoder.layout.name, min(left, _SAMPLE_RATE)
            )
            silence.sample_rate = _SAMPLE_RATE
            for plane in silence.planes:
                plane.update(bytes(plane.buffer_size))
            self._encode(silence)

    def _encode(self, samples: av.AudioFrame) -> None:
        samples.pts, samples.time_base = self._position or 0, Fraction(1, _SAMPLE_RATE)
        self._position = samples.pts + samples.samples
        self._output.mux(self.stream.encode(samples))

    def close(self) -> None:
        self._output.mux(self.stream.encode(None))


class _Copied:
    def __init__(self, output: OutputContainer, side: Stream) -> None:
        self.stream, self._output = output.add_stream_from_template(side), output
        self._last: int | None = None

    def write(self, side_packet: SidePacket, time: Fraction) -> None:
        packet = side_packet.content
        assert isinstance(packet, av.Packet)
        stamp = round(time / (fraction(packet.time_base) or 1))
        if self.stream.type == "subtitle" and stamp < 0:  # A line that is showing at the start.
            packet.duration, stamp = max((packet.duration or 0) + stamp, 1), 0
        if self._last is not None:
            if self.stream.type == "audio" and stamp < self._last + (packet.duration or 0) / 2:
                return  # It overlaps the last, as at a join. Players that ignore stamps would lose step.
            stamp = max(stamp, self._last + 1)
        packet.pts = packet.dts = self._last = stamp
        packet.stream = self.stream
        with suppress(av.InvalidDataError, av.PatchWelcomeError):  # a moment of silence
            self._output.mux(packet)

    def close(self) -> None:
        pass


class Plan(NamedTuple):
    """What to do with one of the source's side streams, decided while the source can still be asked."""

    number: int
    side: SideStream
    template: Stream | None
    """The stream to copy, or None to encode."""


def plan_side_streams(context: Context, file_type: FileType) -> list[Plan]:
    """Copy what the container takes, encode other audio, and report what has to be dropped."""
    plans = []
    for number, side in enumerate(context.source.side_streams):
        codec = side.codec or "unknown"
        if side.template and _fits(side.template, codec, file_type):
            plans.append(Plan(number, side, side.template))
        elif side.type == "audio" and side.codec and file_type.audio:
            plans.append(Plan(number, side, None))
        else:
            context.note(
                f"Dropped {side.type} track {side.number}: {codec} does not fit in {file_type.muxer}."
            )
    return plans


def _fits(side: Stream, codec: str, file_type: FileType) -> bool:
    """Ask the muxer itself, by having it write a header."""
    allowed = file_type.playable_audio
    if file_type.muxer == "rtsp" or (
        side.type == "audio" and allowed is not None and codec.partition("_")[0] not in allowed
    ):
        return False
    if side.type == "subtitle" and file_type.muxer == "mpegts" and not codec.startswith("dvb"):
        return False
    with suppress(ValueError, av.FFmpegError), av.open(BytesIO(), "w", file_type.muxer) as trial:
        trial.add_stream_from_template(side)
        trial.start_encoding()
        return True
    return False


class SideWriters:
    def __init__(self, plans: list[Plan], output: OutputContainer, file_type: FileType) -> None:
        self._before_zero = not file_type.constant_rate
        self._writers: dict[int, _Copied | _Encoded] = {}
        for plan in plans:
            writer = (
                _Copied(output, plan.template)
                if plan.template
                else _Encoded(output, file_type, plan.side.channels)
            )
            writer.stream.metadata.update(plan.side.tags)
            writer.stream.disposition = plan.side.disposition
            self._writers[plan.number] = writer

    def write(self, side_packets: Iterable[SidePacket], zero: Fraction) -> None:
        """Write packets, with the source's time `zero` at the start of the file."""
        for side_packet in side_packets:
            if (writer := self._writers.get(side_packet.stream)) and (
                self._before_zero or side_packet.time >= zero
            ):
                writer.write(side_packet, side_packet.time - zero)

    def close(self) -> None:
        for writer in self._writers.values():
            writer.close()
