"""Publishing to a server that may go away."""

from contextlib import suppress
from time import monotonic

import av

from streamsal.errors import OutputError
from streamsal.image.drawing import Rendered
from streamsal.pipeline.stopping import interruptibly
from streamsal.sinks.sink import Context
from streamsal.sinks.video.writer import VideoPlan, VideoWriter
from streamsal.sources.addresses import redacted, scheme_of
from streamsal.sources.description import Ending, SourceFrame
from streamsal.sources.network import cause_of

_RETRY_SECONDS = 1.0
_REFUSAL_SECONDS = 6.0
"""An RTMP server may accept any stream, check its key afterwards, and hang up with no word."""


class Publisher:
    """The first connection has to work. After that, frames are dropped while the server is away."""

    transparent = False

    def __init__(self, url: str, context: Context, plan: VideoPlan) -> None:
        self._url, self._context, self._plan = url, context, plan
        self._unsent, self._retry = 0, 0.0
        self._writer: VideoWriter | None = interruptibly(self._connect, context.stop, _hang_up)
        self._accepted = monotonic() + _REFUSAL_SECONDS * scheme_of(url).startswith("rtmp")

    def _connect(self) -> VideoWriter:
        try:
            return VideoWriter(self._url, self._context, self._plan)
        except av.FFmpegError as error:  # Its text holds the whole URL.
            cause = cause_of(error, self._url)
        except ValueError:
            cause = f"{scheme_of(self._url).upper()} cannot carry that codec"
        raise OutputError(f"Cannot publish to {redacted(self._url)}: {cause}.")

    def write(self, rendered: Rendered, original: SourceFrame) -> None:
        try:
            if self._writer is None and monotonic() >= self._retry:
                self._writer = self._connect()
            if self._writer:
                self._writer.write(rendered, original)
        except av.FFmpegError, OutputError:
            _hang_up(self._writer)
            self._writer, self._retry = None, monotonic() + _RETRY_SECONDS
            if monotonic() < self._accepted:
                cause = "the server hung up at once. Check the path, the key and the password"
                raise OutputError(f"Cannot publish to {redacted(self._url)}: {cause}.") from None
            self._context.note(f"The connection to {redacted(self._url)} was lost. Trying again.")
        self._unsent += self._writer is None

    def close(self, ending: Ending) -> None:
        if self._unsent:
            self._context.note(f"{self._unsent} frames were not published: {redacted(self._url)} was away.")
        _hang_up(self._writer, ending)


def _hang_up(writer: VideoWriter | None, ending: Ending | None = None) -> None:
    if writer:
        with suppress(av.FFmpegError):
            writer.close(ending or Ending())
