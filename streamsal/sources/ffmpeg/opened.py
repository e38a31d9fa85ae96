"""Opening a container, within the limit on size, and without letting it open others unasked."""

import errno
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import av
from av.container import InputContainer
from av.format import Flags

from streamsal.sources.ffmpeg.decoding import LIMITS, Packet
from streamsal.sources.ffmpeg.playlist import Playlist

OPENING_OTHERS = {
    ".m3u8": "hls",
    ".m3u": "hls",
    ".ffconcat": "concat",
    ".concat": "concat",
    ".mpd": "dash",
    ".mlv": "mlv",
    ".idx": "vobsub",
    ".imf": "imf",
}
"""Formats that read other files, by the ending that allows it."""
_SELF_CONTAINED = ",".join(sorted(av.formats_available - set(OPENING_OTHERS.values())))


@dataclass
class Opened:
    container: InputContainer
    playlist: Playlist | None = None
    _peeked: deque[Packet] = field(default_factory=deque, init=False)

    @property
    def stamped(self) -> bool:
        """The sender gave each frame a time. Otherwise FFmpeg makes them up, at 25 a second."""
        layout = self.container.format
        return Flags.no_timestamps not in Flags(layout.flags) and not layout.name.endswith("_pipe")

    def peek(self) -> Iterator[Packet]:
        """Read packets that `packets` will give again."""
        for packet in self._unread():
            self._peeked.append(packet)
            yield packet

    def packets(self) -> Iterator[Packet]:
        while self._peeked:
            yield self._peeked.popleft()
        yield from self._unread()

    def _unread(self) -> Iterator[Packet]:
        try:
            yield from (packet for packet in self.container.demux() if packet.size)
        except av.FFmpegError as error:
            # A web server that states no length ends by closing, which FFmpeg reports as an I/O error.
            unsized = self.container.name.startswith("http") and (self.container.size or 0) <= 0
            if error.errno != errno.EIO or not unsized:
                raise


def open_container(
    address: str,
    options: dict[str, str],
    format: str | None = None,
    timeout: tuple[float, float] | None = None,
    playlist: Playlist | None = None,
) -> Opened:
    """Open for reading. FFmpeg decodes a little to do that, so the limit on size applies here too.

    A format that opens other files is read only if it is named. Otherwise `av.ArgumentError` is raised.
    """
    allowed = {"format_whitelist": f"{format or ''},{_SELF_CONTAINED}"}
    fetch = playlist.open if playlist else None
    if playlist:  # FFmpeg 8 aborts if it tries to reuse a connection that is not its own.
        options = options | {"http_persistent": "0", "http_multiple": "0"}
    container = av.open(address, "r", format, options | allowed | LIMITS, timeout=timeout, io_open=fetch)
    return Opened(container, playlist)


def open_device(address: str, options: dict[str, str], driver: str) -> Opened:
    """The options go to the device alone: a decoder told another size takes MJPEG for interlaced."""
    container = av.open(address, "r", driver, LIMITS, container_options=options)
    container.flags |= av.container.Flags.non_block.value  # or dshow waits for ever on a silent camera
    return Opened(container)
