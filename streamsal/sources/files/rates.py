"""A file's frame rate. Headers state an average, a common multiple or a guess, so the stamps choose."""

from contextlib import suppress
from fractions import Fraction
from itertools import islice, pairwise
from statistics import mean, median_low

import av

from streamsal.sources.ffmpeg.decoding import fraction, seconds
from streamsal.sources.ffmpeg.opened import Opened
from streamsal.sources.source import DEFAULT_RATE

_FRAMES, _MOST_PACKETS = 30, 400
"""How far to look."""
_NEAR, _JITTER = 0.02, 0.4


def is_steady(stream: av.VideoStream) -> bool:
    """Whether the header shows that frames come at even intervals."""
    average = fraction(stream.average_rate)
    return bool(stream.frames and average and abs(float(stream.base_rate or 0) / average - 1) < 0.005)


def usual_rate(opened: Opened, stream: av.VideoStream) -> Fraction:
    """The rate at which frames come while none is dropped."""
    stated = [rate for one in (stream.average_rate, stream.guessed_rate) if (rate := fraction(one))]
    intervals = [] if is_steady(stream) else _first_intervals(opened, stream)
    if not intervals:
        return stated[0] if stated else DEFAULT_RATE
    middle = median_low(intervals)
    measured = 1 / mean(one for one in intervals if abs(one / middle - 1) < _JITTER)
    for rate in stated:
        if abs(rate / measured - 1) < _NEAR:
            return rate
    if min(intervals) < middle * (1 - _JITTER):  # The file begins with pauses.
        measured = min([1 / min(intervals), *stated[-1:]])
    # AVI counts skipped frames in its average, and other formats with no count of frames only guess it.
    counted = stream.frames and stream.container.format.name != "avi"
    return max(measured, stated[0]) if counted and stated else measured


def _first_intervals(opened: Opened, stream: av.VideoStream) -> list[Fraction]:
    stamps = set()
    with suppress(av.FFmpegError):
        for packet in islice(
            (one for one in islice(opened.peek(), _MOST_PACKETS) if one.stream is stream), _FRAMES
        ):
            stamps.add(
                seconds(
                    packet.dts if packet.pts is None or stream.container.format.name == "avi" else packet.pts,
                    stream,
                )
            )
    return [later - earlier for earlier, later in pairwise(sorted(one for one in stamps if one is not None))]
