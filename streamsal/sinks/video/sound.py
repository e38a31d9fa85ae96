"""Encoding a sound track that cannot be copied."""

from fractions import Fraction
from typing import cast

import av
from av.container import OutputContainer

from streamsal.sinks.video.file_types import FileType
from streamsal.sources.description import SidePacket, Sound

LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "quad", 5: "5.0", 6: "5.1", 7: "6.1", 8: "7.1"}
"""By the number of channels: those that both AAC and Opus take."""
_SAMPLE_RATE = 48_000
_LARGEST_SLIP = _SAMPLE_RATE // 25
"""Samples by which re-encoded audio may stray from its stamps before it is put right."""
_LONGEST_FILL = 10 * _SAMPLE_RATE
"""A longer outage stays a gap in the stamps: encoding its silence would hold up the picture."""


class EncodedSound:
    """One audio stream that is decoded and encoded again."""

    def __init__(self, output: OutputContainer, file_type: FileType, channels: int) -> None:
        layout = LAYOUTS.get(channels, "stereo")
        surround = {"mapping_family": "1"} if file_type.audio == "libopus" and channels > 2 else {}
        stream = output.add_stream(str(file_type.audio), _SAMPLE_RATE, surround, layout=layout)
        assert isinstance(stream, av.AudioStream)
        stream.codec_context.bit_rate = 80_000 * stream.codec_context.layout.nb_channels
        stream.codec_context.time_base = Fraction(1, _SAMPLE_RATE)
        self.stream, self._output, self._gapless = stream, output, file_type.constant_rate
        self._shape: tuple[str, str, int] | None = None
        self._position: int | None = None

    def write(self, side_packet: SidePacket, time: Fraction) -> None:
        content = side_packet.content
        frames, delay = side_packet.sound() if side_packet.sound else Sound([cast(av.AudioFrame, content)])
        due = round((time + delay) * _SAMPLE_RATE)
        if frames and (self._gapless or isinstance(content, av.AudioFrame)):
            self._fill_until(due)
        if not frames or (self._position is not None and due < self._position - _LARGEST_SLIP):
            return
        if self._position is None or due > self._position + _LARGEST_SLIP:
            self._position = due
        for frame in map(self._labelled, frames):
            if self._shape != (shape := (frame.format.name, frame.layout.name, frame.sample_rate)):
                encoder = self.stream.codec_context
                self._shape = shape
                self._resampler = av.AudioResampler(encoder.format, encoder.layout, _SAMPLE_RATE)
            frame.pts = None
            for samples in self._resampler.resample(frame):
                # A frame that needed no change is shared with other writers, and is about to be stamped.
                self._encode(_copy_of(frame, frame.layout.name) if samples is frame else samples)

    def _labelled(self, frame: av.AudioFrame) -> av.AudioFrame:
        """Channels with no stated places, as a field recorder's, pass one to one. FFmpeg would mix them."""
        layout = self.stream.codec_context.layout
        return (
            _copy_of(frame, layout.name) if frame.layout.name == f"{layout.nb_channels} channels" else frame
        )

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


def _copy_of(frame: av.AudioFrame, layout: str) -> av.AudioFrame:
    copy = av.AudioFrame.from_ndarray(frame.to_ndarray(), frame.format.name, layout)
    copy.sample_rate = frame.sample_rate
    return copy
