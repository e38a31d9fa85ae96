"""Publishing to an RTSP server that may stall or go away."""

import threading
from contextlib import suppress
from dataclasses import replace
from time import monotonic

import av

from streamsal.channel import Channel, interruptibly
from streamsal.errors import OutputError
from streamsal.secrets import redacted
from streamsal.sinks.pace import Pace
from streamsal.sinks.video import VideoFormat, VideoWriter
from streamsal.sinks.views import Rendered
from streamsal.sources.network import cause_of
from streamsal.sources.source import Source, SourceFrame

_BACKLOG = 8
_RETRY_SECONDS = 1.0
_GRACE_SECONDS = 0.5
_DRAIN_SECONDS = 5.0
_MOST_COMPANIONS = 2000

_Item = tuple[Rendered, SourceFrame]


class Publisher:
    """Sends from a thread of its own, so that the server never holds up the job or its other outputs."""

    transparent = False

    def __init__(
        self, url: str, source: Source, form: VideoFormat, notes: list[str], stop: threading.Event
    ) -> None:
        self._url, self._source, self._form, self._notes, self._stop = url, source, form, notes, stop
        self._pace = Pace(source, stop)
        self._waiting: Channel[_Item] = Channel(_BACKLOG, _with_the_sound_of)
        self._unsent, self._failure = 0, list[BaseException]()
        writer = interruptibly(self._connect, stop)
        self._thread = threading.Thread(
            target=self._send, args=[writer], name="streamsal-publish", daemon=True
        )
        self._thread.start()

    def _connect(self) -> VideoWriter:
        try:
            return VideoWriter(self._url, self._source, self._form)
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
                    _hang_up(writer)
                    writer, retry = None, monotonic() + _RETRY_SECONDS
                self._unsent += writer is None
            _hang_up(writer)
        except BaseException as error:  # noqa: BLE001 - raised again in the job's thread
            self._failure.append(error)

    def write(self, rendered: Rendered, original: SourceFrame) -> None:
        self._raise_any_failure()
        self._pace.wait_for(original)
        self._waiting.send((rendered, original))

    def close(self) -> None:
        self._waiting.end()
        self._thread.join(_GRACE_SECONDS if self._stop.is_set() else _DRAIN_SECONDS)
        if self._unsent:
            self._notes.append(f"{self._unsent} frames were not published: {redacted(self._url)} was away.")
        self._raise_any_failure()

    def _raise_any_failure(self) -> None:
        if self._failure:
            raise self._failure.pop()


def _with_the_sound_of(dropped: _Item, newest: _Item) -> _Item:
    rendered, original = newest
    sound = (dropped[1].companions + original.companions)[-_MOST_COMPANIONS:]
    return rendered, replace(original, companions=sound)


def _hang_up(writer: VideoWriter | None) -> None:
    if writer:
        with suppress(av.FFmpegError):
            writer.close()
