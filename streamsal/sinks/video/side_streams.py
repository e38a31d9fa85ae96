"""Carrying a source's audio and subtitles into a rendered video."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction
from io import BytesIO
from typing import NamedTuple

import av
from av.container import OutputContainer
from av.stream import Stream

from streamsal.sinks.sink import Context
from streamsal.sinks.video.file_types import FileType
from streamsal.sinks.video.sound import LAYOUTS, EncodedSound
from streamsal.sinks.video.subtitles import TEXT_CODECS, ConvertedSubtitles
from streamsal.sources.description import SidePacket, SideStream
from streamsal.sources.ffmpeg.decoding import Packet, fraction


class _Copied:
    def __init__(self, output: OutputContainer, side: Stream, length: float) -> None:
        self.stream, self._output, self._length = output.add_stream_from_template(side), output, length
        self._last: int | None = None

    def write(self, side_packet: SidePacket, time: Fraction) -> None:
        packet = side_packet.content
        assert isinstance(packet, av.Packet)
        as_read = packet.time_base, packet.pts, packet.dts, packet.duration
        self._mux(packet, time)
        packet.time_base, packet.pts, packet.dts, packet.duration = as_read  # for other writers

    def _mux(self, packet: Packet, time: Fraction) -> None:
        stamp = round(time / (fraction(packet.time_base) or 1))
        if self.stream.type == "subtitle":  # A line may show across the part's start or end.
            end = min(stamp + (packet.duration or 0), self._length / (fraction(packet.time_base) or 1))
            stamp = max(stamp, 0)
            packet.duration = max(round(end) - stamp, 1)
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
    copied: bool


def plan_side_streams(context: Context, file_type: FileType) -> list[Plan]:
    """Copy what the container takes, encode other audio, and report what has to be dropped."""
    plans = []
    for number, side in enumerate(context.source.side_streams):
        codec = side.codec or "unknown"
        if side.template and _fits(side.template, codec, file_type):
            plans.append(Plan(number, side, True))
        elif side.type == "audio" and side.codec and file_type.audio:
            plans.append(Plan(number, side, False))
            if side.channels > max(LAYOUTS):
                context.note(f"Mixed the {side.channels} channels of audio track {side.number} down to two.")
        elif side.template and codec in TEXT_CODECS and file_type.subtitles:
            plans.append(Plan(number, side, False))
        else:
            context.note(
                f"Dropped {side.type} track {side.number}: {codec} does not fit in {file_type.muxer}."
            )
    return plans


def _fits(side: Stream, codec: str, file_type: FileType) -> bool:
    """Ask the muxer itself, by having it write a header."""
    allowed = file_type.playable_audio
    if file_type.published or (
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


def _writer_for(
    plan: Plan, output: OutputContainer, file_type: FileType, context: Context
) -> _Copied | ConvertedSubtitles | EncodedSound:
    template = plan.side.template
    if template and plan.copied:
        return _Copied(output, template, context.part_length)
    if template and plan.side.type == "subtitle":
        return ConvertedSubtitles(output, str(file_type.subtitles), template, context)
    return EncodedSound(output, file_type, plan.side.channels)


class SideWriters:
    def __init__(
        self, plans: list[Plan], output: OutputContainer, file_type: FileType, context: Context
    ) -> None:
        self._before_zero = not file_type.constant_rate
        self._writers: dict[int, _Copied | ConvertedSubtitles | EncodedSound] = {}
        for plan in plans:
            writer = _writer_for(plan, output, file_type, context)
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
