"""Text subtitles in another container's own codec."""

from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple, cast

import av
from av.container import OutputContainer

from streamsal.sinks.sink import Context
from streamsal.sources.description import SidePacket
from streamsal.sources.ffmpeg.decoding import fraction

TEXT_CODECS = {"subrip", "ass", "ssa", "mov_text", "webvtt", "text"}
_MILLISECOND = Fraction(1, 1000)


class _Line(NamedTuple):
    """Times are in milliseconds."""

    start: int
    end: int
    data: bytes


class ConvertedSubtitles:
    def __init__(self, output: OutputContainer, codec: str, side: Any, context: Context) -> None:
        self._decoder: Any = av.CodecContext.create(side.codec_context.name, "r")
        self._decoder.extradata = side.codec_context.extradata
        self._decoder.open()
        self.stream = stream = cast(Any, output.add_stream(codec))
        stream.codec_context.subtitle_header = self._decoder.subtitle_header
        stream.codec_context.time_base = stream.time_base = _MILLISECOND
        self._output, self._context, self._one_at_a_time = output, context, codec == "mov_text"
        self._showing: list[_Line] = []
        self._written = -1

    def write(self, side_packet: SidePacket, time: Fraction) -> None:
        packet = side_packet.content
        assert isinstance(packet, av.Packet)
        end = min(
            float(time + (packet.duration or 0) * (fraction(packet.time_base) or 0)),
            self._context.part_length,
        )
        try:
            if not (text := self._decoder.decode2(packet)):
                return
            data = bytes(self.stream.codec_context.encode_subtitle(text))
        except av.InvalidDataError:
            self._context.note("Dropped subtitle lines that are not UTF-8. A .mkv keeps them.")
            return
        line = _Line(max(round(1000 * time), 0), round(1000 * end), data)
        if self._one_at_a_time:
            self._write_showing(until=line.start)
            self._showing.append(line)
        else:
            self._mux(line)

    def _write_showing(self, until: int) -> None:
        """MP4 shows one text at a time, so lines that overlap are joined for as long as they do."""
        lines = self._showing
        for start, end in pairwise(sorted({min(time, until) for line in lines for time in line[:2]})):
            if shown := [line.data for line in lines if line.start <= start < line.end]:
                # Each is a length of two bytes, the text, and then its styles.
                joined = b"\n".join(data[2 : 2 + int.from_bytes(data[:2])] for data in shown)[:0xFFFF]
                self._mux(
                    _Line(start, end, shown[0] if len(shown) == 1 else len(joined).to_bytes(2) + joined)
                )
        self._showing = [line._replace(start=max(line.start, until)) for line in lines if line.end > until]

    def _mux(self, line: _Line) -> None:
        packet = av.Packet(line.data)
        packet.pts = packet.dts = self._written = max(line.start, self._written + 1)
        packet.stream, packet.time_base, packet.duration = (
            self.stream,
            _MILLISECOND,
            max(line.end - line.start, 1),
        )
        self._output.mux(packet)

    def close(self) -> None:
        self._write_showing(until=max((line.end for line in self._showing), default=0))
