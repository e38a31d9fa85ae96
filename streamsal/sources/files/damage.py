"""Telling a damaged file from a healthy one that merely ends oddly."""

from fractions import Fraction

import av

from streamsal.sources.ffmpeg.decoding import Decoded, Packet, seconds, stream_of

_RAGGED_END = Fraction(1, 2)
"""Seconds at the end of an open-ended stream in which faults come from the cut."""
_SLACK = Fraction(1, 4)
"""Seconds, beyond three frames, by which a healthy file may fall short of its stated duration."""


class Damage:
    """Damage is a fault in decoding, or an end well short of the stated duration.

    An `open_ended` format, such as MPEG-TS, states no duration and may be cut anywhere.
    """

    def __init__(self, stream: av.VideoStream, *, open_ended: bool) -> None:
        self._stream, self._open_ended = stream, open_ended
        self._latest: Fraction | None = None
        self._fault: Fraction | None = None
        self._broken = False
        self._ends: dict[int, int] = {}

    def note_packet(self, packet: Packet) -> None:
        stamp = packet.dts if packet.pts is None else packet.pts
        if stamp is not None:
            end, index = stamp + (packet.duration or 0), stream_of(packet).index
            self._ends[index] = max(self._ends.get(index, end), end)

    def note_fault(self) -> None:
        if self._fault is None and not (self._open_ended and self._latest is None):
            self._fault = self._latest or Fraction(0)

    def note_broken_read(self) -> None:
        self._broken = True

    def after_frame(self, decoded: Decoded) -> str | None:
        """What is known to be wrong once this frame has been decoded."""
        self._latest = decoded.time
        if decoded.frame.is_corrupt:
            self.note_fault()
        if self._fault is None or (self._open_ended and decoded.time - self._fault < _RAGGED_END):
            return None
        if decoded.number == 0:
            return "part of it could not be decoded"
        return f"frames near {float(self._fault):.2f} s could not be decoded"

    def at_end(self, last: Decoded) -> str | None:
        stop = f"it stops at {float(last.time + last.duration):.2f} s, after frame {last.number}"
        missing = self._missing()
        if missing > _SLACK + 3 * last.duration:
            return f"{stop}, {float(missing):.2f} s short of its stated duration"
        return f"{stop}, where reading failed" if self._broken else self.after_frame(last)

    def _missing(self) -> Fraction:
        stream, container = self._stream, self._stream.container
        if self._open_ended or stream.index not in self._ends:
            return Fraction(0)
        # Some formats, such as WMV, state the whole file's duration for each of its streams.
        alike = [
            one for one in container.streams if seconds(one.duration, one) == seconds(stream.duration, stream)
        ]
        if stream.duration:
            return min(
                seconds((one.start_time or 0) + (one.duration or 0) - self._ends[one.index], one)
                or Fraction(0)
                for one in alike
                if one.index in self._ends
            )
        # The container's duration is that of its longest stream, which need not be the video.
        reached = max(seconds(end, container.streams[index]) or 0 for index, end in self._ends.items())
        return Fraction(getattr(container, "duration", None) or 0, av.time_base) - reached
