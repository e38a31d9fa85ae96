"""Publishing to an RTSP server that may stall or go away."""

import threading
from contextlib import suppress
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


class Publisher:
    """Sends from a thread of its own, so that the server never holds up the job or its other outputs."""

    transparent = False

    def __init__(self, url: str, source: Source, form: VideoFormat, stop: threading.Event) -> None:
        self._url, self._source, self._form = url, source, form
        self._pace = Pace(source, stop)
        self._waiting: Channel[tuple[Rendered, SourceFrame]] = Channel(_BACKLOG, lambda _, newest: newest)
        writer = interruptibly(self._connect, stop)
        self._thread = threading.Thread(
            target=self._send, args=[writer], name="streamsal-publish", daemon=True
        )
        self._thread.start()

    def _connect(self) -> VideoWriter:
        try:
            return VideoWriter(self._url, self._source, self._form)
        except (av.FFmpegError, ValueError) as error:  # Its text holds the whole URL.
            cause = cause_of(error) if isinstance(error, av.FFmpegError) else "RTSP cannot carry that codec"
        raise OutputError(f"Cannot publish to {redacted(self._url)}: {cause}.")

    def _send(self, writer: VideoWriter | None) -> None:
        retry = 0.0
        for rendered, original in self._waiting.receive():
            try:
                if writer is None and monotonic() >= retry:
                    writer = self._connect()
                if writer:
                    writer.write(rendered, original)
            except (av.FFmpegError, OutputError):
                _hang_up(writer)
                writer, retry = None, monotonic() + _RETRY_SECONDS
        _hang_up(writer)

    def write(self, rendered: Rendered, original: SourceFrame) -> None:
        self._pace.wait_for(original)
        self._waiting.send((rendered, original))

    def close(self) -> None:
        self._waiting.end()
        self._thread.join(_GRACE_SECONDS)


def _hang_up(writer: VideoWriter | None) -> None:
    if writer:
        with suppress(av.FFmpegError):
            writer.close()
