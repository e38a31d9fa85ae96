"""Cameras and streams: sources that set their own pace, fail, and come back."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from fractions import Fraction
from time import perf_counter

import av
from av.container import InputContainer

from streamsal.errors import SourceError, StoppedError
from streamsal.options import Reading
from streamsal.sources.decoding import (
    Decoded,
    Packet,
    Timeline,
    fraction,
    pixel_aspect,
    seconds,
    video_stream,
)
from streamsal.sources.network import PLAYLISTS
from streamsal.sources.source import DEFAULT_RATE, Companion, Source

Connect = Callable[[], InputContainer]

_FIRST_RETRY, _SLOWEST_RETRY = 0.1, 1.0
_LONGEST_WITHOUT_A_FRAME = 30.0
"""Seconds of packets that do not decode before a connection is given up: a long keyframe interval."""
_CAMERA_POLL = 0.004
_LARGEST_DRIFT = 2
"""Seconds that the sender's clock may stray from this machine's."""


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
        self.time_base = Fraction(1, 90_000)
        self._began: float | None = None
        self._number = 0
        self._timeline = Timeline(resets=False)
        self.begin()

    def interrupt(self) -> None:
        self._stop.set()

    def _decoded(self) -> Generator[Decoded]:
        while True:
            with self._container, suppress(av.FFmpegError, *([SourceError] if self._number else [])):
                yield from self._connection()
            if not (self._number or self.reading.wait or self._stop.is_set()):
                raise SourceError(f"{self.name} sent no picture that could be decoded.")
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
        offset: Fraction | None = None
        size, last_frame = None, perf_counter()
        for packet in self._packets():
            arrived = perf_counter()
            if arrived - last_frame > _LONGEST_WITHOUT_A_FRAME:
                return
            if (
                packet.stream in sounds
                and offset is not None
                and (stamp := seconds(packet.pts, packet.stream)) is not None
            ):
                time = stamp + offset
                if abs(time - self._now(arrived)) < 2 * _LARGEST_DRIFT:
                    self.trailing.append(
                        Companion(sounds.index(packet.stream), time, packet, packet.stream.codec_context)
                    )
            if packet.stream is not stream:
                continue
            for frame in _decode(stream, packet):
                if not self._number:
                    self.rate = (
                        self.reading.fps
                        or fraction(stream.codec_context.framerate or stream.average_rate)
                        or DEFAULT_RATE
                    )
                    self._began = arrived
                now, stamp = self._now(arrived), seconds(frame.pts, stream)
                if stamp is not None and offset is not None and container.format.name in PLAYLISTS:
                    self._stop.wait(min(float(stamp + offset - now), _LARGEST_DRIFT))
                    arrived = perf_counter()
                    now = self._now(arrived)
                if stamp is not None and (offset is None or abs(stamp + offset - now) > _LARGEST_DRIFT):
                    offset = now - stamp
                time = self._timeline.place(
                    now if stamp is None or offset is None else stamp + offset, 1 / self.rate
                )
                size, last_frame, self.connected = size or (frame.width, frame.height), arrived, True
                self._number += 1
                yield Decoded(
                    frame, self._number - 1, time, 1 / self.rate, pixel_aspect(stream, frame, size), arrived
                )

    def _now(self, moment: float) -> Fraction:
        return round((moment - (self._began or moment)) / self.time_base) * self.time_base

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


def _decode(stream: av.VideoStream, packet: Packet) -> list[av.VideoFrame]:
    """Lost packets spoil frames until the next keyframe, and are no reason to reconnect."""
    if stream.codec_context.name == "rawvideo":  # The frame would point into the camera's own memory.
        packet, original = av.Packet(packet.size), packet
        packet.update(original)
        packet.pts = original.pts
    try:
        return stream.codec_context.decode(packet) if packet.size else []
    except av.InvalidDataError:
        return []
