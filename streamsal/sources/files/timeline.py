"""Putting a file's picture and sound on one steady timeline."""

from dataclasses import dataclass
from fractions import Fraction

from streamsal.sources.ffmpeg.decoding import Packet, seconds, stream_of

_LARGEST_JUMP = 10
"""Seconds with no packet of any track, beyond which the clock is taken to have been reset."""
_OVERHANG = Fraction(1, 4)


@dataclass
class _Track:
    shift: Fraction
    last: Fraction
    """When its last packet is decoded."""
    length: Fraction


class SharedClock:
    """Undoes resets of the clock in formats that allow them, such as MPEG-TS.

    All tracks are moved by the same amount, so they stay in step. A gap in one track, while another goes on,
    is no reset and stays.
    """

    def __init__(self) -> None:
        self._tracks: dict[int, _Track] = {}
        self._shift = Fraction(0)
        self._end: Fraction | None = None
        """Of all that has been read."""
        self._picture_end = Fraction(0)

    def restamp(self, packet: Packet) -> None:
        """Change the stamps of a packet. Packets must come in the order in which they are stored."""
        stream = stream_of(packet)
        stamp = seconds(packet.pts if packet.dts is None else packet.dts, stream)
        if stamp is None:
            return
        shift = self._shift
        if stream.type != "subtitle":  # Subtitles are too sparse to tell anything about the clock.
            track, shown = self._tracks.get(stream.index), seconds(packet.pts, stream) or stamp
            shift = self._shift_for(track, stamp, shown)
            length = seconds(packet.duration, stream) or Fraction(0)
            if track and shift != track.shift:
                length = length or track.length
                if stream.type == "video":
                    shift = self._delayed(shift, max(self._picture_end - shown - shift, Fraction(0)))
            elif track:  # Not every packet states its length. The shortest step so far stands in.
                length = length or min(
                    filter(None, (track.length, abs(stamp + shift - track.last))), default=length
                )
            self._tracks[stream.index] = _Track(shift, stamp + shift, length)
            self._end = max(shown + shift + length, self._end or shown + shift)
            if stream.type == "video":
                self._picture_end = max(self._picture_end, shown + shift + length)
        ticks = round(shift / (seconds(1, stream) or 1))
        packet.pts, packet.dts = (None if one is None else one + ticks for one in (packet.pts, packet.dts))

    def _delayed(self, shift: Fraction, overlap: Fraction) -> Fraction:
        """Sound can meet a reset before the last frames ahead of it are read. Then make room for those."""
        self._shift = shift + overlap
        for track in self._tracks.values():
            track.shift += overlap if track.shift == shift else 0
        return self._shift

    def _shift_for(self, track: _Track | None, stamp: Fraction, shown: Fraction) -> Fraction:
        if track is None or self._end is None:
            return self._shift
        earliest = track.last - max(4 * track.length, Fraction(1, 10))
        # Another track has already met a reset. This one follows when that brings it nearer to the rest.
        shifts = sorted({track.shift, self._shift}, key=lambda shift: abs(stamp + shift - (self._end or 0)))
        for shift in shifts:
            if earliest <= stamp + shift <= self._end + _LARGEST_JUMP:
                return shift
        # Sound usually runs a little past the picture. That much of it gives way, to keep the frames even.
        self._shift = (self._picture_end if self._end - self._picture_end < _OVERHANG else self._end) - shown
        return self._shift


class RisingTimes:
    """Makes one track's times rise, through stamps that are missing, repeated or set back."""

    def __init__(self) -> None:
        self._shift = Fraction(0)
        self._last: Fraction | None = None
        self._next = Fraction(0)

    def place(self, stamp: Fraction | None, duration: Fraction) -> Fraction:
        time = self._next if stamp is None else stamp + self._shift
        if self._last is not None:
            if time < self._last - 4 * duration:
                self._shift += self._next - time
                time = self._next
            elif time <= self._last:
                time = (self._last + self._next) / 2
        self._last, self._next = time, time + duration
        return time
