"""Reaching a late start without decoding the way there.

Frame numbers count from the source's first frame, and most containers cannot say how many frames
precede a time. So packets are read and counted, which is as fast as the disk, and none is decoded
until the last keyframe before the start.
"""

from array import array
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from streamsal.sources.ffmpeg.decoding import Packet


class Landing(NamedTuple):
    packets: list[Packet]
    """What was read and still has to be decoded."""
    keyframe: int | None
    """The stamp of the first of those, if any were skipped."""
    number: int
    """That frame's number."""


def skip_ahead(packets: Iterator[Packet], read: Iterable[int | None], first: int, target: int) -> Landing:
    """Read up to the stamp `target`. `read` has the stamps already read, and `first` is frame 0's."""
    stamps = array("q", (stamp for stamp in read if stamp is not None))
    held: list[Packet] = []
    keyframe = previous = None
    for packet in packets:
        held.append(packet)
        if packet.pts is None:
            break
        if packet.dts is not None:
            if packet.dts > target or (previous is not None and packet.dts < previous):
                break
            previous = packet.dts
        stamps.append(packet.pts)
        if packet.is_keyframe and first < packet.pts <= target:
            held, keyframe = [packet], packet.pts
    number = 0 if keyframe is None else sum(first <= stamp < keyframe for stamp in stamps)
    return Landing(held, keyframe, number)
