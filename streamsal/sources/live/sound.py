"""A live source's sound: decoded and timed as it arrives, and kept until a frame takes it along."""

import threading
from collections import deque
from fractions import Fraction
from itertools import groupby
from time import perf_counter
from typing import NamedTuple

import av

from streamsal.sources.description import SidePacket
from streamsal.sources.ffmpeg.decoding import Packet, decoded_sound, seconds, stream_of
from streamsal.sources.live.clock import LiveClock

_MOST_WAITING = 5000
"""Pieces of sound, or about 100 seconds of one stream, that wait for a consumer that has stalled."""
_LARGEST_LAG = 1.0
"""Seconds by which a sender's sound may arrive behind its picture."""
_SEVERAL_FRAMES = Fraction(1, 10)
_BREAK = Fraction(1, 50)
"""Stamps that skip by more than this have been reset, or packets have been lost."""


class _Piece(NamedTuple):
    stream: int
    stamp: Fraction
    synced: bool
    """The stamp is on the picture's clock. Over RTP it is not until the sender's first report."""
    moment: float
    samples: av.AudioFrame

    @property
    def end(self) -> Fraction:
        return self.stamp + Fraction(self.samples.samples, self.samples.sample_rate)


class LiveSound:
    """The reading thread calls `add`, `skip_to` and `place`. The consumer calls `take` and `wait_for`."""

    def __init__(self, clock: LiveClock) -> None:
        self._clock = clock
        self._unplaced: deque[_Piece] = deque(maxlen=_MOST_WAITING)
        self._added: dict[int, _Piece] = {}
        self._placed: dict[int, tuple[Fraction, Fraction]] = {}
        """Where each stream has reached, as a stamp and as a time."""
        self._changed = threading.Condition()
        self._waiting: deque[SidePacket] = deque(maxlen=_MOST_WAITING)
        self._heard = 0.0

    def add(self, stream: int, packet: Packet, moment: float) -> None:
        """Of the frames that a sender packs together only the first has a stamp, and the rest follow it."""
        stamp, before = seconds(packet.pts, packet.stream), self._added.get(stream)
        synced = not self._clock.rtp or packet.has_sidedata("prft")
        if stamp is None:
            stamp, synced = (before.end, before.synced) if before else (Fraction(0), False)
        for samples in decoded_sound(stream_of(packet).codec_context, packet):
            self._added[stream] = piece = _Piece(stream, stamp, synced, moment, samples)
            self._unplaced.append(piece)
            stamp = piece.end

    def skip_to(self, stamp: Fraction | None) -> None:
        """Drop the sound that came with a frame that was skipped."""
        while self._unplaced and (stamp is None or self._clock.rtp or self._unplaced[0].stamp < stamp):
            self._unplaced.popleft()

    def place(self) -> None:
        """Put what has arrived together on the clock, which a frame must have set."""
        with self._changed:
            for stream, group in groupby(self._unplaced, lambda piece: piece.stream):
                pieces = list(group)
                for piece in pieces:
                    time = self._clock.translated(piece.stamp, piece.moment)
                    if time is None or not self._is_believable(pieces):
                        time = self._by_arrival(piece, pieces[-1])
                    self._waiting.append(SidePacket(stream, time, piece.samples))
                    self._placed[stream] = piece.end, time + piece.end - piece.stamp
                    self._heard = piece.moment
            self._unplaced.clear()
            self._changed.notify_all()

    def _is_believable(self, pieces: list[_Piece]) -> bool:
        """A relay such as MediaMTX takes an RTP packet to begin when it arrives, though by then it has ended.

        That shows in a packet of several frames that begins no earlier than the picture beside it.
        """
        first, length = pieces[0], pieces[-1].end - pieces[0].stamp
        if not (self._clock.rtp and first.synced and length > _SEVERAL_FRAMES):
            return first.synced
        time = self._clock.translated(first.stamp, first.moment)
        return time is not None and time < self._clock.showing(first.moment) - length / 4

    def _by_arrival(self, piece: _Piece, last: _Piece) -> Fraction:
        """Time a packet so that it ends when it arrived, or follows the last one if its stamps do."""
        arrived = self._clock.showing(last.moment) - (last.end - piece.stamp)
        stamp, time = self._placed.get(piece.stream, (None, arrived))
        unbroken = stamp is not None and abs(piece.stamp - stamp) < _BREAK
        return time if unbroken and abs(time - arrived) < _LARGEST_LAG else arrived

    def take(self, zero: Fraction, end: Fraction) -> tuple[SidePacket, ...]:
        """The sound that starts from `zero` to `end` seconds after it, timed from `zero`."""
        with self._changed:
            due = [one for one in self._waiting if one.time < zero + end]
            self._waiting = deque((one for one in self._waiting if one.time >= zero + end), _MOST_WAITING)
        return tuple(one._replace(time=one.time - zero) for one in due if one.time >= zero)

    def wait_for(self, time: Fraction) -> None:
        """Give sound that is still arriving a moment to reach `time`."""
        with self._changed:
            patience = self._heard + _LARGEST_LAG - perf_counter()
            self._changed.wait_for(lambda: all(end >= time for _, end in self._placed.values()), patience)
