"""FFmpeg's filters on decoded frames."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
from av.filter import Graph

from streamsal.sources.ffmpeg.decoding import Decoded


def _filter_graph(frame: av.VideoFrame, name: str, **options: str) -> Graph:
    """One of FFmpeg's filters, ready for frames like this one."""
    graph = Graph()
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1)
    )
    graph.link_nodes(source, graph.add(name, None, **options), graph.add("buffersink")).configure()
    return graph


def deinterlaced(frames: Iterator[Decoded]) -> Iterator[Decoded]:
    """One progressive frame for each frame. The filter, which lags by one, runs only where needed."""
    waiting: deque[Decoded] = deque()
    graph = shape = None

    def filtered(frame: av.VideoFrame | None) -> Iterator[Decoded]:
        if graph:
            graph.vpush(frame)
            with suppress(av.BlockingIOError, av.EOFError):
                while waiting:
                    result = graph.vpull()
                    yield waiting.popleft()._replace(frame=result)

    for decoded in frames:
        frame = decoded.frame
        if graph and shape != (frame.width, frame.height, frame.format.name):
            yield from filtered(None)
            graph = None
        if not graph and frame.interlaced_frame and min(frame.width, frame.height) >= 16:
            graph = _filter_graph(frame, "bwdif", mode="send_frame", deint="interlaced")
            shape = frame.width, frame.height, frame.format.name
        if graph:
            frame.pts = decoded.number
            waiting.append(decoded)
            yield from filtered(frame)
        else:
            yield decoded
    yield from filtered(None)
