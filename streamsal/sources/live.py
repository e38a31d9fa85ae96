"""Cameras and streams: sources that set their own pace, fail, and come back."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from time import perf_counter

import av
from av.container import InputContainer

from streamsal.errors import SourceError, StoppedError
from streamsal.options import Reading
from streamsal.sources.decoding import (
    Decoded,
    Packet,
    fraction,
    pixel_aspect,
    seconds,
    video_stream,
)
from streamsal.sources.live_clock import TICK, LiveClock
from streamsal.sources.network import PLAYLISTS
from streamsal.sources.source import DEFAULT_RATE, Companion, Source, SourceFrame

Connect = Callable[[], InputContainer]

_FIRST_RETRY, _SLOWEST_RETRY = 0.1, 1.0
_LONGEST_WITHOUT_A_FRAME = 30.0
"""Seconds of packets that do not decode before a connection is given up: a long keyframe interval."""
_CAMERA_POLL = 0.004


def connect_patiently(connect: Connect, stop: threading.Event) -> InputContainer:
    """Try until it works, waiting longer each time."""
    pause = _FIRST_RETRY
    while not stop.is_set():
        with suppress(SourceError):
            return connect()
        stop.wait(pause)
        pause = min(2 * pause, _SLOWEST_RETRY)
    raise StoppedError("Stopped.")


class LiveSource(Source):
    """Times are real time since the first frame, across reconnections."""

    live = True
    local = False

    def __init__(
        self, container: InputContainer, connect: Connect, name: str, reading: Reading, stop: threading.Event
    ) -> None:
        super().__init__(name, reading)
        self._container, self._connect, self._stop = container, connect, stop
        self.time_base, self._clock = TICK, LiveClock()
        self._number = 0
        self.begin()

    def interrupt(self) -> None:
        self._stop.set()

    def _from_the_start(self) -> Iterator[SourceFrame]:
        """The run starts when it is ready: what queued up while it prepared is not part of it."""
        ready, frames = self._clock.elapsed(perf_counter()), super()._from_the_start()
        first = next(frame for frame in frames if frame.time + frame.duration > ready)
        number, zero = first.index, first.time
        for frame in chain([first], frames):
            frame.index, frame.time = frame.index - number, frame.time - zero
            frame.companions = [one._replace(time=one.time - zero) for one in frame.companions]
            yield frame

    def _decoded(self) -> Generator[Decoded]:
        while True:
            with self._container, suppress(av.FFmpegError, SourceError):
                yield from self._connection()
            if not (self._number or self.reading.wait or self._stop.is_set()):
                raise SourceError(f"{self.name} sent no video that could be decoded.")
            self.connected = False
            self._stop.wait(_FIRST_RETRY)
            self._container = connect_patiently(self._connect, self._stop)
            self.reconnects += self._number > 0

    def _connection(self) -> Iterator[Decoded]:
        container = self._container
        stream = video_stream(container, self.name)
        # Threads that decode whole frames would each add a frame of delay.
        stream.codec_context.thread_type = "SLICE"
        stream.codec_context.thread_count = self.reading.thread_count
        sounds = list(container.streams.audio)
        if not self._number:
            self.tracks = [*sounds]
        self._clock.reconnect()
        size, last_frame = None, perf_counter()
        for packet in self._packets():
            arrived = perf_counter()
            if arrived - last_frame > _LONGEST_WITHOUT_A_FRAME:
                return
            if packet.stream in sounds:
                self._put_aside(packet, sounds.index(packet.stream))
            for frame in _decode(stream, packet) if packet.stream is stream else ():
                stamp = seconds(frame.pts, stream)
                if container.format.name in PLAYLISTS:  # Played as they come, most frames would be dropped.
                    self._stop.wait(self._clock.lead(stamp, arrived))
                    arrived = perf_counter()
                if not self._number:
                    self.rate = self.reading.fps or _stated_rate(stream)
                size, last_frame, self.connected = size or (frame.width, frame.height), arrived, True
                time, aspect = self._clock.place(stamp, arrived), pixel_aspect(stream, frame, size)
                self._number += 1
                yield Decoded(frame, self._number - 1, time, 1 / self.rate, aspect, arrived)

    def _put_aside(self, packet: Packet, track: int) -> None:
        if (time := self._clock.translated(seconds(packet.pts, packet.stream))) is not None:
            self.trailing.append(Companion(track, time, packet, packet.stream.codec_context))

    def _packets(self) -> Iterator[Packet]:
        while not self._stop.is_set():
            try:
                for packet in self._container.demux():
                    if self._stop.is_set():
                        return
                    yield packet
            except av.BlockingIOError:  # A camera has no frame yet.
                self._stop.wait(_CAMERA_POLL)
            else:
                return


def _stated_rate(stream: av.VideoStream) -> Fraction:
    """Cameras often state no rate, or their clock's."""
    rates = map(fraction, (stream.codec_context.framerate, stream.average_rate))
    return next((rate for rate in rates if rate and 0.1 <= rate <= 240), DEFAULT_RATE)


def _decode(stream: av.VideoStream, packet: Packet) -> list[av.VideoFrame]:
    """Lost packets spoil frames until the next keyframe, and are no reason to reconnect."""
    if stream.codec_context.name == "rawvideo":  # The frame would point into the camera's own memory.
        packet, original = av.Packet(packet.size), packet
        packet.update(bytes(original))
        packet.pts = original.pts
    try:
        return stream.codec_context.decode(packet) if packet.size else []
    except av.InvalidDataError:
        return []
