"""Reaching a late start without decoding the way there.

Frame numbers count from the source's first frame, and most containers cannot say how many frames
precede a time. So packets are read and counted, which is as fast as the disk, and none is decoded
until the last keyframe before the start.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from streamsal.sources.ffmpeg.decoding import Packet


class Landing(NamedTuple):
    packets: list[Packet]
    """What was read and still has to be decoded."""
    keyframe: int | None
    """The stamp of the first of those, if any were skipped."""


def skip_ahead(
    packets: Iterator[Packet], stamp_of: Callable[[Packet], int | None], decoded: int, target: int
) -> Landing:
    """Read up to the stamp `target`. Frames up to the stamp `decoded` have been decoded already."""
    held: list[Packet] = []
    keyframe = previous = None
    for packet in packets:
        held.append(packet)
        if (stamp := stamp_of(packet)) is None:
            break
        if packet.dts is not None:
            if packet.dts > target or (previous is not None and packet.dts < previous):
                break
            previous = packet.dts
        if packet.is_keyframe and decoded < stamp <= target:
            held, keyframe = [packet], stamp
    return Landing(held, keyframe)


def frames_between(stamps: Sequence[int], first: int, end: int, interval: float) -> int:
    """How many frames the packets with these stamps hold, from `first` up to but without `end`.

    If frames come `interval` apart, a packet that follows much sooner is a second field.
    """
    count, counted = 0, -np.inf
    for stamp in np.sort(stamps):
        if first <= stamp < end and stamp - counted >= 0.6 * interval:
            count, counted = count + 1, stamp
    return count
