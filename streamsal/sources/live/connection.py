"""One connection to a live source: its frames as they arrive, from the moment it has caught up."""

import threading
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from time import perf_counter
from typing import NamedTuple

import av

from streamsal.sources.ffmpeg.decoding import Packet, fraction, seconds, video_stream
from streamsal.sources.ffmpeg.opened import Opened
from streamsal.sources.live.sound import LiveSound

_LONGEST_WITHOUT_A_FRAME = 30.0
"""Seconds of packets that do not decode before a connection is given up: a long keyframe interval."""
_LONGEST_SILENCE = 5.0
"""Seconds for which a camera may have no frame."""
_CAMERA_POLL = 0.004
_LONGEST_CATCHING_UP = 2.0
_SHORTEST_INTERVAL = Fraction(1, 100)
"""Assumed between frames that have no stamps."""
_MEASURING_SECONDS = 0.5
_TOGETHER = 0.01
"""Packets with less than this many seconds between them were sent as one."""


class Arrival(NamedTuple):
    frame: av.VideoFrame
    stamp: Fraction | None
    moment: float
    """When its last packet was read, by `perf_counter`."""
    waited: float
    """Seconds spent waiting for the sender since the frame before."""


class Connection:
    def __init__(
        self, opened: Opened, name: str, threads: int, sound: LiveSound, closing: threading.Event
    ) -> None:
        self._opened, self._sound, self._closing = opened, sound, closing
        self.stream = video_stream(opened.container, name)
        # Threads that decode whole frames would each add a frame of delay.
        self.stream.codec_context.thread_type = "SLICE"
        self.stream.codec_context.thread_count = threads
        self.sounds = [sound for sound in opened.container.streams.audio if sound.codec_context]
        self._flowing = False

    def stated_rate(self) -> Fraction | None:
        """Cameras often state no rate, or their clock's."""
        rates = map(fraction, (self.stream.codec_context.framerate, self.stream.average_rate))
        return next((rate for rate in rates if rate and 0.1 <= rate <= 240 and self._opened.stamped), None)

    def fresh(self) -> Iterator[Arrival]:
        """Frames from the first that had to be waited for: those before it piled up during the opening.

        A playlist is meant to be played from behind, so nothing of it is skipped.
        """
        arrivals, first = self._arrivals(), None
        previous: Arrival | None = None
        for arrival in arrivals:
            first = first or arrival.moment
            caught_up = previous is not None and arrival.waited > _interval(previous, arrival) / 3 > 0
            if caught_up or self._opened.playlist or arrival.moment - first > _LONGEST_CATCHING_UP:
                yield from chain([arrival], arrivals)
                return
            self._sound.skip_to(arrival.stamp)
            previous = arrival

    def measured_rate(self, arrivals: Iterator[Arrival]) -> Fraction | None:
        """Spend a few of the frames on timing them."""
        first = None
        for count, arrival in enumerate(arrivals):
            self._sound.skip_to(arrival.stamp)
            first = first or arrival
            span = arrival.moment - first.moment
            if first.stamp is not None and arrival.stamp is not None:
                span = float(arrival.stamp - first.stamp)
            if max(span, arrival.moment - first.moment) >= _MEASURING_SECONDS:
                return Fraction(max(round(count / max(span, _MEASURING_SECONDS)), 1))
        return None

    def flow(self) -> None:
        """From now on the clock is set, so sound goes on it without waiting for a frame."""
        self._flowing = True

    def _arrivals(self) -> Iterator[Arrival]:
        stream, stamped = self.stream, self._opened.stamped
        waited, ready = 0.0, perf_counter()
        last_frame = ready
        for packet in self._packets():
            moment = perf_counter()
            waited += moment - ready
            if moment - last_frame > _LONGEST_WITHOUT_A_FRAME:
                return
            if self._flowing and (packet.stream is stream or moment - ready > _TOGETHER):
                self._sound.place()
            if packet.stream in self.sounds:
                self._sound.add(self.sounds.index(packet.stream), packet, moment)
            for frame in _decode(stream, packet) if packet.stream is stream else ():
                yield Arrival(frame, seconds(frame.pts, stream) if stamped else None, moment, waited)
                waited, last_frame = 0.0, moment
            ready = perf_counter()

    def _packets(self) -> Iterator[Packet]:
        heard = perf_counter()
        while not self._closing.is_set() and perf_counter() - heard < _LONGEST_SILENCE:
            try:
                for packet in self._opened.packets():
                    if self._closing.is_set():
                        return
                    yield packet
                    heard = perf_counter()
            except av.BlockingIOError:  # A camera has no frame yet.
                self._closing.wait(_CAMERA_POLL)
            else:
                return


def _interval(earlier: Arrival, later: Arrival) -> Fraction:
    return _SHORTEST_INTERVAL if earlier.stamp is None or later.stamp is None else later.stamp - earlier.stamp


def _decode(stream: av.VideoStream, packet: Packet) -> list[av.VideoFrame]:
    """Lost packets spoil frames until the next keyframe, and are no reason to reconnect."""
    if stream.codec_context.name == "rawvideo":  # The frame would point into the camera's own memory.
        packet, original = av.Packet(packet.size), packet
        packet.update(bytes(original))
        packet.pts = original.pts
    try:
        return stream.codec_context.decode(packet)
    except av.InvalidDataError:
        return []
