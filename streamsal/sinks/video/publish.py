"""Publishing to an RTSP server that may stall or go away."""

import threading
from contextlib import suppress
from dataclasses import replace
from time import monotonic

import av

from streamsal.errors import OutputError
from streamsal.image.drawing import Rendered
from streamsal.pipeline.channel import Channel
from streamsal.pipeline.pump import GRACE_SECONDS
from streamsal.pipeline.stopping import interruptibly
from streamsal.sinks.pace import Pace
from streamsal.sinks.sink import Context
from streamsal.sinks.video.writer import VideoPlan, VideoWriter
from streamsal.sources.addresses import redacted
from streamsal.sources.description import Ending, SourceFrame
from streamsal.sources.network import cause_of

_BACKLOG = 8
_RETRY_SECONDS = 1.0
_DRAIN_SECONDS = 5.0
_MOST_SIDE_PACKETS = 2000

_Item = tuple[Rendered, SourceFrame]


class Publisher:
    """Sends from a thread of its own, so that the server never holds up the job or its other outputs."""

    transparent = False

    def __init__(self, url: str, context: Context, plan: VideoPlan) -> None:
        self._url, self._context, self._plan = url, context, plan
        self._pace, self._ending = Pace(context), Ending()
        self._waiting: Channel[_Item] = Channel(_BACKLOG, _with_the_sound_of)
        self._unsent, self._failure = 0, list[BaseException]()
        writer = interruptibly(self._connect, context.stop, lambda late: _hang_up(late, Ending()))
        self._thread = threading.Thread(
            target=self._send, args=[writer], name="streamsal-publish", daemon=True
        )
        self._thread.start()

    def _connect(self) -> VideoWriter:
        try:
            return VideoWriter(self._url, self._context, self._plan)
        except av.FFmpegError as error:  # Its text holds the whole URL.
            cause = cause_of(error, self._url)
        except ValueError:
            cause = "RTSP cannot carry that codec"
        raise OutputError(f"Cannot publish to {redacted(self._url)}: {cause}.")

    def _send(self, writer: VideoWriter | None) -> None:
        retry = 0.0
        try:
            for rendered, original in self._waiting.receive():
                try:
                    if writer is None and monotonic() >= retry:
                        writer = self._connect()
                    if writer:
                        writer.write(rendered, original)
                except (av.FFmpegError, OutputError):
                    _hang_up(writer, Ending())
                    writer, retry = None, monotonic() + _RETRY_SECONDS
                self._unsent += writer is None
            _hang_up(writer, self._ending)
        except BaseException as error:  # noqa: BLE001 - raised again in the job's thread
            self._failure.append(error)
            _hang_up(writer, Ending())

    def write(self, rendered: Rendered, original: SourceFrame) -> None:
        self._raise_any_failure()
        self._pace.wait_for(original)
        self._waiting.send((rendered, original))

    def close(self, ending: Ending) -> None:
        self._ending = ending
        self._waiting.end()
        self._thread.join(GRACE_SECONDS if self._context.stop.is_set() else _DRAIN_SECONDS)
        if self._unsent:
            self._context.note(f"{self._unsent} frames were not published: {redacted(self._url)} was away.")
        self._raise_any_failure()

    def _raise_any_failure(self) -> None:
        if self._failure:
            raise self._failure.pop()


def _with_the_sound_of(dropped: _Item, newest: _Item) -> _Item:
    rendered, original = newest
    sound = (dropped[1].side_packets + original.side_packets)[-_MOST_SIDE_PACKETS:]
    return rendered, replace(original, side_packets=sound)


def _hang_up(writer: VideoWriter | None, ending: Ending) -> None:
    if writer:
        with suppress(av.FFmpegError):
            writer.close(ending)
