"""Reaching a late start without decoding the way there.

Frame numbers count from the source's first frame, and most containers cannot say how many frames
precede a time. So packets are read and counted, which is as fast as the disk, and none is decoded
until the last keyframe before the start.
"""

from array import array
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from streamsal.sources.ffmpeg.decoding import Packet


class Landing(NamedTuple):
    packets: list[Packet]
    """What was read and still has to be decoded."""
    keyframe: int | None
    """The stamp of the first of those, if any were skipped."""
    stamps: "array[int]"
    """Of all packets that were read."""

    def number_of(self, stamp: int, first: int, interval: float) -> int:
        """The number of the frame with that stamp, where frame 0 has the stamp `first`.

        If frames come at least `interval` apart, a packet that follows much sooner is a second field.
        """
        stamps = np.sort(np.frombuffer(self.stamps, np.int64))
        count, counted = 0, -np.inf
        for one in stamps[(first <= stamps) & (stamps < stamp)].tolist():
            if one - counted >= 0.6 * interval:
                count, counted = count + 1, one
        return count


def skip_ahead(
    packets: Iterator[Packet],
    stamp_of: Callable[[Packet], int | None],
    read: Iterable[int | None],
    first: int,
    target: int,
) -> Landing:
    """Read up to the stamp `target`. `read` has the stamps already read, and `first` is frame 0's."""
    stamps = array("q", (stamp for stamp in read if stamp is not None))
    held: list[Packet] = []
    keyframe = previous = None
    for packet in packets:
        held.append(packet)
        if (stamp := stamp_of(packet)) is None:
            break
        stamps.append(stamp)
        if packet.dts is not None:
            if packet.dts > target or (previous is not None and packet.dts < previous):
                break
            previous = packet.dts
        if packet.is_keyframe and first < stamp <= target:
            held, keyframe = [packet], stamp
    return Landing(held, keyframe, stamps)
