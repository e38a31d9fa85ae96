"""A video or picture with an end: a file, standard input, or a file behind a URL."""

import os
from collections.abc import Generator, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from time import perf_counter

import av
from av.container import InputContainer
from av.format import Flags

from streamsal.errors import SourceError
from streamsal.options import Reading
from streamsal.sources.damage import Damage
from streamsal.sources.decoding import (
    TOO_LARGE,
    Decoded,
    Packet,
    Timeline,
    decoded_picture,
    fraction,
    pixel_aspect,
    seconds,
    stream_of,
    video_decoder,
    video_stream,
)
from streamsal.sources.opened import OPENING_OTHERS, Opened, open_container
from streamsal.sources.playlist import Playlist
from streamsal.sources.seeking import skip_ahead
from streamsal.sources.source import DEFAULT_RATE, TIME_TOLERANCE, Companion, Source, described

_INTERLEAVING = 5
"""Seconds by which a container may store audio behind its video."""
_NOTICEABLE_LEAD = Fraction(1, 10)
"""Audio that starts less than this before the video is an encoder's priming."""


def open_file(path: Path) -> Opened:
    """Open a local file, whatever characters its name holds."""
    if path.is_file() and path.stat().st_size == 0:
        raise SourceError(f"{path} is empty.")
    named = OPENING_OTHERS.get(path.suffix.lower())
    playlist = Playlist(local=True) if named == "hls" else None
    try:
        return open_container(
            f"file:{os.path.abspath(path)}", {"pattern_type": "none"}, named, playlist=playlist
        )
    except av.FFmpegError as error:
        cause = f"cannot be read: {(playlist and playlist.failure) or error.strerror}"
        if path.is_file() and not (named or isinstance(error, PermissionError)):
            with path.open("rb") as file:
                cause = _unreadable_because(file.read(8))
        raise SourceError(f"{path} {cause}.") from None


def _unreadable_because(start: bytes) -> str:
    if start[4:] == b"ftyp":
        return "is an MP4 whose index is missing or broken: it was cut short, or is still being written"
    if start.startswith((b"ffconcat", b"#EXTM3U")):
        return "is a playlist. It may open other files only if its name ends in .ffconcat or .m3u8"
    return "is not a video or a picture that FFmpeg can read"


def _is_picture(container: InputContainer, stream: av.VideoStream) -> bool:
    name = container.format.name
    heif = container.metadata.get("major_brand") in ("avif", "heic", "heix", "mif1")
    piped = name.endswith("_pipe") and not str(container.name).lower().endswith((".mjpeg", ".mjpg"))
    return (
        name == "image2"
        or heif
        or (piped and container.name != "pipe:0")
        or (name == "gif" and stream.frames == 1)
    )


def _length(companion: Companion) -> Fraction:
    packet = companion.content
    assert isinstance(packet, av.Packet)
    return seconds(packet.duration, packet.stream) or Fraction(0)


class FileSource(Source):
    """Never drops a frame. Damage is noted in `damage`, and decoding goes on past it."""

    def __init__(self, opened: Opened, name: str, reading: Reading, *, local: bool) -> None:
        super().__init__(name, reading)
        self.local, self._opened = local, opened
        self._container = container = opened.container
        try:
            self._stream = stream = video_stream(container, name)
        except SourceError:
            container.close()
            raise
        self.still = _is_picture(container, stream)
        self._decoder = video_decoder(stream)
        self._decoder.thread_type, self._decoder.thread_count = "AUTO", reading.thread_count
        flags = Flags(container.format.flags)
        self._resets, self._stamped = Flags.ts_discont in flags, Flags.no_timestamps not in flags
        if self._stamped:
            self.rate = fraction(stream.average_rate or stream.guessed_rate) or DEFAULT_RATE
        else:
            self.rate = reading.fps or fraction(stream.codec_context.framerate) or DEFAULT_RATE
        even_rate = abs(float(stream.base_rate or 0) / self.rate - 1) < 0.005
        self.steady = not self._stamped or (stream.frames > 0 and even_rate)
        self.time_base = (self._stamped and seconds(1, stream)) or 1 / self.rate
        self.length = (
            float(seconds(stream.duration, stream) or (container.duration or 0) / av.time_base) or None
        )
        others = [*container.streams.audio, *container.streams.subtitles]
        self.tracks = [described(track, copyable=True) for track in others]
        self._track_clocks = {
            track.number: (number, Timeline(resets=self._resets)) for number, track in enumerate(self.tracks)
        }
        self._damage = Damage(stream, open_ended=not self.still and (self._resets or not self._stamped))
        self._start = Fraction(reading.start) - TIME_TOLERANCE
        self._origin: Fraction | None = None
        self._opening_stamps: list[int | None] = []
        self._packets: Iterator[Packet] = self._video_packets()
        self.begin(self._prepared())

    def _decoded(self) -> Generator[Decoded]:
        with self._container:
            decoded = None
            for decoded in self._timed():
                self.damage = self._missing_part() or self._damage.after_frame(decoded)
                if decoded.time >= self._start:
                    yield decoded
                if self.still:
                    break
            if decoded is None:
                raise SourceError(
                    f"{self.name} holds no picture that can be decoded: it is damaged, or {TOO_LARGE}."
                )
            if decoded.time < self._start:
                raise SourceError(
                    f"The last frame of {self.name} is at {float(decoded.time):.2f} s, before the start."
                )
            if not self.still:
                self.damage = self._missing_part() or self._damage.at_end(decoded)

    def _missing_part(self) -> str | None:
        playlist = self._opened.playlist
        return f"a segment could not be read: {playlist.failure}" if playlist and playlist.failure else None

    def _timed(self) -> Iterator[Decoded]:
        """Every frame, except those that can be skipped on the way to the start."""
        frames = self._frames()
        first = next(frames, None)
        if first is None:
            return
        timeline, number, size = Timeline(resets=self._resets), 0, (first.width, first.height)
        origin = self._stamp(first) or Fraction(0)
        self._set_origin(origin)
        frames = chain([first], frames)
        # Fields may be stored as packets of their own, which would spoil the count of frames.
        if (
            self._start > 0
            and self._stamp(first) is not None
            and self._in_order_shown
            and not first.interlaced_frame
        ):
            target = int((origin + self._start + 2 * TIME_TOLERANCE) / self.time_base)
            landing = skip_ahead(self._packets, self._opening_stamps, first.pts or 0, target)
            self._packets = chain(landing.packets, self._packets)
            if (keyframe := landing.keyframe) is not None:
                self._decoder.flush_buffers()
                frames = (frame for frame in self._frames() if frame.pts is None or frame.pts >= keyframe)
                number = landing.number
        for frame in frames:
            duration = (self._stamped and seconds(frame.duration, self._stream)) or 1 / self.rate
            time = timeline.place(self._stamp(frame), duration) - origin
            yield Decoded(
                frame, number, time, duration, pixel_aspect(self._stream, frame, size), perf_counter()
            )
            number += 1

    @property
    def _in_order_shown(self) -> bool:
        """AVI, alone, stamps frames in the order of decoding."""
        return self._container.format.name != "avi"

    def _stamp(self, frame: av.VideoFrame) -> Fraction | None:
        ticks = frame.pts if self._in_order_shown else frame.dts
        return seconds(ticks, self._stream) if self._stamped else None

    def _frames(self) -> Iterator[av.VideoFrame]:
        while packet := next(self._packets, None):
            if self.still:
                frame, whole = decoded_picture(self._stream, packet)
                if not whole:
                    self._damage.note_fault()
                yield from filter(None, [frame])
                return
            yield from self._decode(packet)
        yield from self._decode(None)

    def _decode(self, packet: Packet | None) -> list[av.VideoFrame]:
        try:
            return self._decoder.decode(packet)
        except av.FFmpegError:
            self._damage.note_fault()
            return []

    def _video_packets(self) -> Iterator[Packet]:
        """The video's packets. Audio and subtitles are put aside on the way."""
        try:
            for packet in self._opened.packets():
                if packet.stream is not self._stream and stream_of(packet).index not in self._track_clocks:
                    continue
                self._damage.note_packet(packet)
                if packet.stream is not self._stream:
                    self._put_aside(packet)
                    continue
                if packet.is_corrupt and not self._resets:
                    # Half a packet, at a cut. It would cost the frames that other threads are decoding.
                    self._damage.note_fault()
                    continue
                if self._origin is None:
                    self._opening_stamps.append(packet.pts)
                yield packet
        except av.FFmpegError:
            self._damage.note_broken_read()

    def _put_aside(self, packet: Packet) -> None:
        number, clock = self._track_clocks[stream_of(packet).index]
        time, duration = (
            seconds(packet.pts, packet.stream),
            seconds(packet.duration, packet.stream) or Fraction(0),
        )
        if stream_of(packet).type == "audio" or time is None:
            time = clock.place(time, duration)
        time -= self._origin or 0
        if self._origin is None or self._is_wanted(time + duration):
            self.trailing.append(Companion(number, time, packet, stream_of(packet).codec_context))

    def _is_wanted(self, end: Fraction) -> bool:
        return self._start <= 0 or end > self._start

    def _set_origin(self, origin: Fraction) -> None:
        self._origin = origin
        shifted = (one._replace(time=one.time - origin) for one in self.trailing)
        self.trailing = [one for one in shifted if self._is_wanted(one.time + _length(one))]
        starts = [seconds(track.start_time, track) for track in self._container.streams.audio]
        lead = origin - min((start for start in starts if start is not None), default=origin)
        if self._start <= 0 and lead > _NOTICEABLE_LEAD:
            self.leading = lead

    def _read_companions_until(self, end: Fraction) -> None:
        sounds = {number for number, track in enumerate(self.tracks) if track.type == "audio"}
        while sounds - {one.track for one in self.trailing if one.time >= end}:
            packet = next(self._packets, None)
            if (
                packet is None
                or (seconds(packet.dts, self._stream) or 0) - (self._origin or 0) > end + _INTERLEAVING
            ):
                return
