"""A video or picture with an end: a file, standard input, or a file behind a URL."""

from array import array
from collections.abc import Generator, Iterator
from fractions import Fraction
from functools import cache, partial
from itertools import chain, dropwhile, islice
from pathlib import Path
from time import perf_counter
from typing import Any

import av
from av.container import InputContainer
from av.format import Flags

from streamsal.errors import SourceError
from streamsal.limits import TIME_TOLERANCE
from streamsal.settings import ReadSettings
from streamsal.sources.description import SidePacket, Sound
from streamsal.sources.ffmpeg.decoding import (
    Decoded,
    Packet,
    decoded_picture,
    decoded_sound,
    fraction,
    pixel_aspect,
    seconds,
    stream_of,
    video_decoder,
    video_stream,
)
from streamsal.sources.ffmpeg.margins import Margins, margins_of
from streamsal.sources.ffmpeg.opened import Opened
from streamsal.sources.files.damage import Damage
from streamsal.sources.files.finite import FiniteSource
from streamsal.sources.files.picture_frames import in_srgb
from streamsal.sources.files.rates import is_steady, usual_rate
from streamsal.sources.files.seeking import frames_between, skip_ahead
from streamsal.sources.files.tags import chapters_of, tags_of
from streamsal.sources.files.timeline import RisingTimes, SharedClock
from streamsal.sources.source import DEFAULT_RATE, side_stream

_INTERLEAVING = 5
"""Seconds by which a container may store audio behind its video."""
_LONGEST_SOUND = Fraction(1, 8)
"""A packet that is said to last longer than this is one frame of its codec, and then silence."""
_MOST_REORDERED = 17
"""Frames by which the order of decoding may differ from that of showing."""
_NOTICEABLE_LEAD = Fraction(1, 10)
"""Audio that starts less than this before the video is an encoder's priming."""


def is_picture(container: InputContainer) -> bool:
    """A still one, by FFmpeg's name for its format."""
    name = container.format.name
    heif = container.metadata.get("major_brand") in ("avif", "heic", "heix", "mif1")
    piped = name.endswith("_pipe") and not str(container.name).lower().endswith((".mjpeg", ".mjpg"))
    return name == "image2" or heif or (piped and container.name != "pipe:0")


def _length(side_packet: SidePacket) -> Fraction:
    packet = side_packet.content
    assert isinstance(packet, av.Packet)
    return seconds(packet.duration, packet.stream) or Fraction(0)


def _end_with_its_sound(packet: Packet) -> None:
    """MP4 has no gaps: it says that the packet before one lasts until the next."""
    stream = stream_of(packet)
    decoder = stream.codec_context
    if isinstance(decoder, av.AudioCodecContext) and decoder.frame_size and decoder.sample_rate:
        stated = seconds(packet.duration, stream) or 0
        if stated > _LONGEST_SOUND:
            heard = Fraction(decoder.frame_size, decoder.sample_rate)
            packet.duration = round(min(heard, stated) / (seconds(1, stream) or 1))


def _lasting_until_the_next(frames: Iterator[Decoded]) -> Iterator[Decoded]:
    """A player shows a frame until the next is due, whatever length the file states for it."""
    held = next(frames, None)
    while held:
        following = next(frames, None)
        yield held._replace(duration=following.time - held.time) if following else held
        held = following


def _released(frames: list[av.VideoFrame]) -> Iterator[av.VideoFrame]:
    """Each frame is let go of once it has been yielded."""
    while frames:
        yield frames.pop(0)


class FileSource(FiniteSource):
    """Damage is noted, and decoding goes on past it."""

    def __init__(
        self, opened: Opened, name: str, reading: ReadSettings, *, local: bool, profile: bytes | None = None
    ) -> None:
        super().__init__(name, reading)
        self._opened = opened
        self._container = container = opened.container
        try:
            self._stream = stream = video_stream(container, name)
        except SourceError:
            container.close()
            raise
        self._still = is_picture(container)
        self._margins, self._profile = margins_of(stream), profile
        self._decoder = video_decoder(stream)
        self._decoder.thread_type, self._decoder.thread_count = "AUTO", reading.thread_count
        flags = Flags(container.format.flags)
        self._resets, self._stamped = Flags.ts_discont in flags, Flags.no_timestamps not in flags
        self._clock = SharedClock()
        if self._stamped:
            self._rate = DEFAULT_RATE if self._still else usual_rate(opened, stream)
        else:
            self._rate = reading.fps or fraction(stream.codec_context.framerate) or DEFAULT_RATE
        self._time_base = (self._stamped and seconds(1, stream)) or 1 / self._rate
        length = float(seconds(stream.duration, stream) or (container.duration or 0) / av.time_base) or None
        others = [*container.streams.audio, *container.streams.subtitles]
        self._side_streams = tuple(side_stream(one, copyable=True) for one in others)
        self._side_clocks = {
            side.number: (number, RisingTimes()) for number, side in enumerate(self._side_streams)
        }
        self._watch = Damage(stream, open_ended=not self._still and (self._resets or not self._stamped))
        self._origin: Fraction | None = None
        self._counted: array[int] | None = array("q")
        """The stamps of the packets that are read on the way to the start."""
        self._packets: Iterator[Packet] = self._video_packets()
        self._leading = Fraction(0)
        try:
            first = self._first_frame(still=self._still)
        except BaseException:
            container.close()
            raise
        self.info = self._described(
            first,
            self._rate,
            length,
            average_rate=fraction(stream.average_rate) if self._stamped else None,
            time_base=self._time_base,
            steady=not self._stamped or is_steady(stream),
            still=self._still,
            local=local,
            side_streams=self._side_streams,
            leading=self._leading or self._lead_of(first),
            chapters=chapters_of(container, self._origin or Fraction(0)),
            tags=tags_of(stream, first.index, self._rate),
            pictures=(Path(name),) if self._still and local else (),
        )

    def close(self) -> None:
        self._rest.close()
        self._container.close()
        super().close()

    def _decoded(self) -> Generator[Decoded]:
        yield from self._from_the_start(self._watched())

    def _watched(self) -> Iterator[Decoded]:
        decoded = None
        for decoded in _lasting_until_the_next(self._timed()):
            self._damage = self._missing_part() or self._watch.after_frame(decoded)
            yield decoded
        if decoded and not self._still:
            self._damage = self._missing_part() or self._watch.at_end(decoded)

    def _missing_part(self) -> str | None:
        playlist = self._opened.playlist
        return (
            f"a segment could not be read: {playlist.lost_segment}"
            if playlist and playlist.lost_segment
            else None
        )

    def _timed(self) -> Iterator[Decoded]:
        """Every frame, except those that can be skipped on the way to the start."""
        frames = self._frames()
        if not (opening := list(islice(frames, 2))):
            return
        times, size = RisingTimes(), (opening[0].width, opening[0].height)
        origin = seconds(self._stamp(opening[0]), self._stream) or Fraction(0)
        self._set_origin(origin)
        skipped = self._skip_to_start(opening) if self._start > 0 else None
        self._counted = None
        first_number, frames = skipped or (0, chain(_released(opening), frames))
        for number, frame in enumerate(frames, first_number):
            stated = seconds(frame.duration, self._stream) if self._stamped else None
            duration = stated if stated and stated * self._rate > 0.5 else 1 / self._rate
            time = times.place(seconds(self._stamp(frame), self._stream), duration) - origin
            margins = self._margins if (frame.width, frame.height) == size else Margins()
            aspect = pixel_aspect(self._stream, frame, size, margins)
            frame = in_srgb(frame, self._profile) if self._profile else frame
            yield Decoded(frame, number, time, duration, aspect, perf_counter(), margins)

    def _skip_to_start(self, opening: list[av.VideoFrame]) -> tuple[int, Iterator[av.VideoFrame]] | None:
        """The frames from the last keyframe before the start, with the number of the first."""
        first, second = self._stamp(opening[0]), self._stamp(opening[-1])
        if first is None or second is None:
            return None
        target = first + int((self._start + 2 * TIME_TOLERANCE) / self._time_base)
        if not self._in_order_shown:
            target -= int(_MOST_REORDERED / self._rate / self._time_base)
        landing = skip_ahead(self._packets, self._stamp, second, target)
        self._packets = chain(landing.packets, self._packets)
        if (keyframe := landing.keyframe) is None:
            return None
        self._decoder.flush_buffers()
        frames = dropwhile(lambda frame: (self._stamp(frame) or keyframe) < keyframe, self._frames())
        if (landed := next(frames, None)) is None:
            return None
        interval = second - first if opening[0].interlaced_frame else 0
        opening.clear()
        number = frames_between(self._counted or (), first, self._stamp(landed) or keyframe, interval)
        return number, chain([landed], frames)

    @property
    def _in_order_shown(self) -> bool:
        """AVI, alone, stamps frames in the order of decoding."""
        return self._container.format.name != "avi"

    def _stamp(self, stamped: av.VideoFrame | Packet) -> int | None:
        return (stamped.pts if self._in_order_shown else stamped.dts) if self._stamped else None

    def _frames(self) -> Iterator[av.VideoFrame]:
        while packet := next(self._packets, None):
            if self._still:
                frame, whole = decoded_picture(self._stream, packet)
                if not whole:
                    self._watch.note_fault()
                yield from filter(None, [frame])
                return
            yield from self._decode(packet)
        yield from self._decode(None)

    def _decode(self, packet: Packet | None) -> list[av.VideoFrame]:
        try:
            return self._decoder.decode(packet)
        except av.FFmpegError:
            self._watch.note_fault()
            return []

    def _video_packets(self) -> Iterator[Packet]:
        """The video's packets. Audio and subtitles are put aside on the way."""
        try:
            for packet in self._opened.packets():
                if packet.stream is not self._stream and stream_of(packet).index not in self._side_clocks:
                    continue
                if self._resets:
                    self._clock.restamp(packet)
                self._watch.note_packet(packet)
                if packet.stream is not self._stream:
                    self._put_aside(packet)
                    continue
                if packet.is_corrupt and not self._resets:
                    # Half a packet, at a cut. It would cost the frames that other threads are decoding.
                    self._watch.note_fault()
                    continue
                if self._counted is not None and (stamp := self._stamp(packet)) is not None:
                    self._counted.append(stamp)
                yield packet
        except av.FFmpegError:
            self._watch.note_broken_read()

    def _put_aside(self, packet: Packet) -> None:
        number, clock = self._side_clocks[stream_of(packet).index]
        _end_with_its_sound(packet)
        time, duration = (
            seconds(packet.pts, packet.stream),
            seconds(packet.duration, packet.stream) or Fraction(0),
        )
        if (is_audio := stream_of(packet).type == "audio") or time is None:
            time = clock.place(time, duration)
        time -= self._origin or 0
        if self._origin is None or self._is_wanted(time + duration):
            sound = cache(partial(_sound_of, stream_of(packet).codec_context, packet))
            self._side_packets.append(SidePacket(number, time, packet, sound if is_audio else None))

    def _is_wanted(self, end: Fraction) -> bool:
        return self._start <= 0 or end > self._start

    def _set_origin(self, origin: Fraction) -> None:
        self._origin = origin
        shifted = (one._replace(time=one.time - origin) for one in self._side_packets)
        self._side_packets = [one for one in shifted if self._is_wanted(one.time + _length(one))]
        starts = [seconds(side.start_time, side) for side in self._container.streams.audio]
        lead = origin - min((start for start in starts if start is not None), default=origin)
        if self._start <= 0 and lead > _NOTICEABLE_LEAD:
            self._leading = lead

    def _read_side_packets_until(self, end: Fraction) -> None:
        sounds = {number for number, side in enumerate(self._side_streams) if side.type == "audio"}
        while sounds - {one.stream for one in self._side_packets if one.time >= end}:
            packet = next(self._packets, None)
            if (
                packet is None
                or (seconds(packet.dts, self._stream) or 0) - (self._origin or 0) > end + _INTERLEAVING
            ):
                return


def _sound_of(decoder: Any, packet: Packet) -> Sound:
    frames = decoded_sound(decoder, packet)
    trimmed = ((frames[0].pts or 0) - (packet.pts or 0)) * (fraction(packet.time_base) or 0) if frames else 0
    return Sound(frames, Fraction(trimmed if 0 < trimmed < 1 else 0))
