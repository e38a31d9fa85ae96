"""Cameras and streams: sources that set their own pace, fail, and come back."""

import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain, islice
from math import inf
from time import perf_counter

import av

from streamsal.errors import SourceError, StoppedError
from streamsal.limits import TIME_TOLERANCE
from streamsal.pipeline.channel import Channel, start_sender
from streamsal.pipeline.pump import GRACE_SECONDS
from streamsal.pipeline.report import Status
from streamsal.pipeline.stopping import check
from streamsal.settings import ReadSettings
from streamsal.sources.description import Ending, SourceFrame
from streamsal.sources.ffmpeg.decoding import Decoded, pixel_aspect
from streamsal.sources.ffmpeg.opened import Opened
from streamsal.sources.live.clock import LARGEST_DRIFT, TICK, LiveClock
from streamsal.sources.live.connection import Connection
from streamsal.sources.live.sound import LiveSound
from streamsal.sources.source import DEFAULT_RATE, Source, side_stream

Connect = Callable[[], Opened]

_FIRST_RETRY, _SLOWEST_RETRY = 0.1, 1.0
CAMERA_START_SECONDS = 15.0
"""Long enough to answer the system's question whether the camera may be used."""
_OLDEST_FIRST_FRAME = 1


def connect_patiently(connect: Connect, stop: threading.Event) -> Opened:
    """Try until it works, waiting longer each time."""
    pause = _FIRST_RETRY
    while True:
        check(stop)
        with suppress(SourceError):
            return connect()
        stop.wait(pause)
        pause = min(2 * pause, _SLOWEST_RETRY)


class LiveSource(Source):
    """Times are real time since the first frame, across reconnections.

    One thread reads from the start and keeps only the newest frame, so nothing piles up while a job
    prepares. It also opens and closes a camera, which Windows requires of a single thread.
    """

    def __init__(
        self, opened: Opened | None, connect: Connect, name: str, reading: ReadSettings, stop: threading.Event
    ) -> None:
        """`opened` is a stream's first connection, and None for a camera."""
        super().__init__(name, reading)
        self._opened, self._connect, self._stop = opened, connect, stop
        self._is_camera, self._is_playlist = opened is None, bool(opened and opened.playlist)
        self._clock = LiveClock()
        self._sound = LiveSound(self._clock)
        self._number = self._dropped = self._reconnects = 0
        self._connected = True
        self._closing = threading.Event()
        self._newest = Channel[SourceFrame](1, lambda _, newest: newest)
        frames = self._normaliser.frames(self._decoded(), live=True)
        self._reader = start_sender(frames, self._newest, "read", self._patience_for)
        patience = CAMERA_START_SECONDS if self._is_camera and not reading.wait else inf
        try:
            self._first = list(islice(self._newest.receive(stop, perf_counter() + patience), 1))
            if not self._first:
                raise SourceError(
                    f"{name} sends no picture. It may be in use, or blocked by the privacy settings."
                )
        except BaseException:
            self.close()
            raise
        self.info = self._described(
            self._first[0],
            self._rate,
            time_base=TICK,
            live=True,
            local=False,
            side_streams=self._side_streams,
            notes=self._other_mode(self._first[0]) if self._is_camera else (),
        )

    def frames(self) -> Generator[SourceFrame]:
        """The run starts now: what came while it prepared is not part of it."""
        reading, now = self._reading, perf_counter()
        first = next(self._newest.receive(self._stop, now), self._first.pop())
        first = replace(first, time=max(first.time, self._clock.elapsed(now) - _OLDEST_FIRST_FRAME))
        number, zero, span, end = first.index, first.time, reading.duration or inf, Fraction(0)
        later = self._newest.receive(
            self._stop, now + span + (LARGEST_DRIFT if self._is_playlist else GRACE_SECONDS)
        )
        stopped = None
        try:
            for delivered, frame in enumerate(chain([first], later)):
                index, time = frame.index - number, frame.time - zero
                if delivered and time >= span - TIME_TOLERANCE:
                    break
                end, self._dropped = time + frame.duration, index - delivered
                yield replace(frame, index=index, time=time, side_packets=self._sound.take(zero, end))
                if delivered + 1 == reading.max_frames:
                    break
        except StoppedError as error:
            stopped = error
        self._sound.wait_for(zero + end)
        self.ending = Ending(self._sound.take(zero, end))
        if stopped:
            raise stopped

    def status(self) -> Status:
        return Status(self._connected, self._dropped, self._reconnects)

    def close(self) -> None:
        self._closing.set()
        self._newest.close()
        self._reader.join(GRACE_SECONDS)

    def _other_mode(self, first: SourceFrame) -> tuple[str, ...]:
        """A note, if the camera gives another size or rate than was asked for."""
        size, rate = self._reading.camera_size, self._reading.fps
        width, height = first.picture.width, first.picture.height
        if size in (None, (width, height)) and (rate is None or abs(self._rate / rate - 1) <= 0.05):
            return ()
        asked = [f"{size[0]}x{size[1]}"] if size else []
        asked += [f"{float(rate):.4g} fps"] if rate else []
        return (
            f"{self._name} gives {width}x{height} at {float(self._rate):.4g} fps, not {' at '.join(asked)}.",
        )

    def _patience_for(self, frame: SourceFrame) -> float:
        """How long a frame waits for room before it replaces the last. Only one that is not late does."""
        early = inf if self._is_playlist else frame.time - self._clock.elapsed(perf_counter())
        return float(min(early, frame.duration * 3 / 4))

    def _decoded(self) -> Generator[Decoded]:
        opened, self._opened = self._opened, None
        if opened is None:
            opened = (
                connect_patiently(self._connect, self._closing) if self._reading.wait else self._connect()
            )
        while True:
            patient = self._number or self._reading.wait
            with opened.container, suppress(av.FFmpegError, *([SourceError] if patient else [])):
                yield from self._connection(opened)
            self._sound.place()
            if self._closing.is_set():
                return
            if not (self._number or self._reading.wait):
                raise SourceError(f"{self._name} sent no video that could be decoded.")
            self._connected = False
            opened = self._reconnected(opened)
            if opened.playlist and opened.container.duration:  # The broadcast is over, and is now a file.
                opened.container.close()
                self._connected = True
                return
            self._reconnects += self._number > 0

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
        connection = Connection(opened, self._name, self._reading.thread_count, self._sound, self._closing)
        arrivals, size = connection.fresh(), None
        self._closing.wait(opened.playlist.shortfall if opened.playlist else 0)
        self._clock.reconnect(rtp=opened.container.format.name in ("rtsp", "sdp"))
        if not self._number:
            self._side_streams = tuple(side_stream(one, copyable=False) for one in connection.sounds)
            if (first := next(arrivals, None)) is None:
                return
            arrivals = chain([first], arrivals)
            told = None if self._is_camera else self._reading.fps
            self._rate = (
                told or connection.stated_rate() or connection.measured_rate(arrivals) or DEFAULT_RATE
            )
        for frame, stamp, moment, _ in arrivals:
            time = self._clock.place(stamp, moment)
            connection.flow()
            if opened.playlist:  # It arrives some seconds at a time.
                self._closing.wait(float(time - self._clock.elapsed(perf_counter())))
                moment = perf_counter()
            size = size or (frame.width, frame.height)
            self._connected = True
            self._number += 1
            aspect = pixel_aspect(connection.stream, frame, size)
            yield Decoded(frame, self._number - 1, time, 1 / self._rate, aspect, moment)
