"""Cameras and streams: sources that set their own pace, fail, and come back."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from fractions import Fraction
from itertools import chain
from math import inf
from time import perf_counter

import av

from streamsal.channel import Channel
from streamsal.errors import SourceError, StoppedError
from streamsal.options import Reading
from streamsal.sources.connection import Connection
from streamsal.sources.decoding import Decoded, pixel_aspect
from streamsal.sources.live_clock import LARGEST_DRIFT, TICK, LiveClock
from streamsal.sources.live_sound import LiveSound
from streamsal.sources.opened import Opened
from streamsal.sources.source import DEFAULT_RATE, TIME_TOLERANCE, Source, SourceFrame, described

Connect = Callable[[], Opened]

_FIRST_RETRY, _SLOWEST_RETRY = 0.1, 1.0
CAMERA_START_SECONDS = 15.0
"""Long enough to answer the system's question whether the camera may be used."""
_GRACE_SECONDS = 0.5
"""How long to wait for a last frame, and for a thread that may be blocked inside FFmpeg."""
_OLDEST_FIRST_FRAME = 1


def connect_patiently(connect: Connect, stop: threading.Event) -> Opened:
    """Try until it works, waiting longer each time."""
    pause = _FIRST_RETRY
    while not stop.is_set():
        with suppress(SourceError):
            return connect()
        stop.wait(pause)
        pause = min(2 * pause, _SLOWEST_RETRY)
    raise StoppedError("Stopped.")


class LiveSource(Source):
    """Times are real time since the first frame, across reconnections.

    One thread reads from the start and keeps only the newest frame, so nothing piles up while a job
    prepares. It also opens and closes a camera, which Windows requires of a single thread.
    """

    live = True
    local = False

    def __init__(
        self, opened: Opened | None, connect: Connect, name: str, reading: Reading, stop: threading.Event
    ) -> None:
        """`opened` is a stream's first connection, and None for a camera."""
        super().__init__(name, reading)
        self._opened, self._connect, self._stop = opened, connect, stop
        self._is_camera, self._is_playlist = opened is None, bool(opened and opened.playlist)
        self.time_base, self._clock = TICK, LiveClock()
        self._sound = LiveSound(self._clock)
        self._number = 0
        self._closing = threading.Event()
        self._newest = Channel[SourceFrame](1, lambda _, newest: newest)
        self._reader = threading.Thread(target=self._read, name="streamsal-read", daemon=True)
        self._reader.start()
        patience = CAMERA_START_SECONDS if self._is_camera and not reading.wait else inf
        self.begin(self._newest.receive(stop, perf_counter() + patience))
        if self._is_camera:
            self._note_other_mode()

    def frames(self) -> Iterator[SourceFrame]:
        """The run starts now: what came while it prepared is not part of it."""
        reading, now = self.reading, perf_counter()
        first = next(self._newest.receive(self._stop, now), self._first.pop())
        zero = first.time = max(first.time, self._clock.elapsed(now) - _OLDEST_FIRST_FRAME)
        number, span, end = first.index, reading.duration or inf, Fraction(0)
        stopped = None
        try:
            grace = LARGEST_DRIFT if self._is_playlist else _GRACE_SECONDS
            later = self._newest.receive(self._stop, now + span + grace)
            for delivered, frame in enumerate(chain([first], later)):
                frame.index, frame.time = frame.index - number, frame.time - zero
                if delivered and frame.time >= span - TIME_TOLERANCE:
                    break
                end, self.dropped = frame.time + frame.duration, frame.index - delivered
                frame.companions = self._sound.take(zero, end)
                yield frame
                if delivered + 1 == reading.max_frames:
                    break
        except StoppedError as error:
            stopped = error
        self._sound.wait_for(zero + end)
        self.trailing, self.finished = self._sound.take(zero, end), True
        if stopped:
            raise stopped

    def close(self) -> None:
        self._closing.set()
        self._newest.close()
        self._reader.join(_GRACE_SECONDS)

    def _note_other_mode(self) -> None:
        size, rate = self.reading.camera_size, self.reading.fps
        if (size and size != (self.width, self.height)) or (rate and abs(self.rate / rate - 1) > 0.05):
            asked = filter(None, [size and f"{size[0]}x{size[1]}", rate and f"{float(rate):.4g} fps"])
            given = f"{self.width}x{self.height} at {float(self.rate):.4g} fps"
            self.notes.append(f"{self.name} gives {given}, not {' at '.join(map(str, asked))}.")

    def _read(self) -> None:
        failure = None
        try:
            with closing(self._prepared()) as frames:
                for frame in frames:
                    # Frames that are early, or of one segment, need not push each other out.
                    early = inf if self._is_playlist else frame.time - self._clock.elapsed(perf_counter())
                    self._newest.send(frame, patience=float(min(early, frame.duration * 3 / 4)))
        except BaseException as error:  # noqa: BLE001 - raised again in the consumer's thread
            failure = error
        self._newest.end(failure)

    def _decoded(self) -> Generator[Decoded]:
        opened, self._opened = self._opened, None
        if opened is None:
            opened = connect_patiently(self._connect, self._closing) if self.reading.wait else self._connect()
        while True:
            with opened.container, suppress(av.FFmpegError, SourceError):
                yield from self._connection(opened)
            self._sound.place()
            if self._closing.is_set():
                return
            if not (self._number or self.reading.wait):
                raise SourceError(f"{self.name} sent no video that could be decoded.")
            self.connected = False
            opened = self._reconnected(opened)
            if opened.playlist and opened.container.duration:  # The broadcast is over, and is now a file.
                opened.container.close()
                self.connected = True
                return
            self.reconnects += self._number > 0

    def _reconnected(self, before: Opened) -> Opened:
        while True:
            self._closing.wait(_FIRST_RETRY)
            opened = connect_patiently(self._connect, self._closing)
            # The playlist of a sender that has died stays behind, and would be played again and again.
            same = opened.playlist and before.playlist and opened.playlist.texts == before.playlist.texts
            if not same or opened.container.duration:
                return opened
            opened.container.close()
            self._closing.wait(_SLOWEST_RETRY)

    def _connection(self, opened: Opened) -> Iterator[Decoded]:
        connection = Connection(opened, self.name, self.reading.thread_count, self._sound, self._closing)
        arrivals, size = connection.fresh(), None
        self._closing.wait(opened.playlist.shortfall if opened.playlist else 0)
        self._clock.reconnect(rtp=opened.container.format.name in ("rtsp", "sdp"))
        if not self._number:
            self.tracks = [described(track, copyable=False) for track in connection.sounds]
            if (first := next(arrivals, None)) is None:
                return
            arrivals, told = chain([first], arrivals), None if self._is_camera else self.reading.fps
            self.rate = told or connection.stated_rate() or connection.measured_rate(arrivals) or DEFAULT_RATE
        for frame, stamp, moment, _ in arrivals:
            time = self._clock.place(stamp, moment)
            connection.flow()
            if opened.playlist:  # It arrives some seconds at a time.
                self._closing.wait(float(time - self._clock.elapsed(perf_counter())))
                moment = perf_counter()
            size, self.connected = size or (frame.width, frame.height), True
            self._number += 1
            aspect = pixel_aspect(connection.stream, frame, size)
            yield Decoded(frame, self._number - 1, time, 1 / self.rate, aspect, moment)
