"""Fetching the parts of an HLS playlist on FFmpeg's behalf.

Left to itself FFmpeg fetches them without our certificate settings, and skips a missing one in silence.
"""

import gzip
import re
import tempfile
from http.client import HTTPException, HTTPResponse
from io import BytesIO
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urljoin, urlsplit

import av

from streamsal.sources.ffmpeg import web

_REFERENCE = re.compile(r'^[^#\s].*?(?=\s*$)|(?<=URI=")[^"]*', re.MULTILINE)
_LENGTH = re.compile(rb"#EXTINF:(\d+(?:\.\d+)?)")
_MOST_IN_MEMORY = 256_000_000
"""Bytes of a part that has to be read whole, as a playlist does."""


class Playlist:
    """Opens what a playlist names: addresses through `client`, or without one, files on disk."""

    def __init__(self, client: web.WebClient | None = None) -> None:
        self._client = client
        self.failure: str | None = None
        """Why the first part that could not be read was not."""
        self.lost_segment: str | None = None
        """The same, not counting the playlists of other qualities, which FFmpeg does without."""
        self.texts: dict[str, bytes] = {}
        """The playlists as they were last fetched."""

    def open(self, url: str, _flags: int, options: dict[str, str]) -> BinaryIO | _Download:
        """PyAV's `io_open`. A part that cannot be read is noted, and given as empty."""
        try:
            if url.startswith(("crypto+", "crypto:")):
                return _decrypted(self._fetch(url[len("crypto+") :], options), options)
            return self._fetch(url, options)
        except (*web.FAILURES, EOFError, av.FFmpegError) as error:
            self.note(error, segment=".m3u" not in url.partition("?")[0].rpartition("/")[2].lower())
            return BytesIO()

    @property
    def shortfall(self) -> float:
        """Seconds to wait before playing a young broadcast, so that each segment is there in time."""
        lengths = max((_LENGTH.findall(text) for text in self.texts.values()), key=len, default=[])
        return max(3 - len(lengths), 0) * float(lengths[-1]) if lengths else 0

    def note(self, error: Exception, *, segment: bool) -> None:
        self.failure = self.failure or web.cause_of(error)
        if segment:
            self.lost_segment = self.lost_segment or web.cause_of(error)

    def _fetch(self, url: str, options: dict[str, str]) -> BinaryIO | _Download:
        if self._client is None:
            return open(url.removeprefix("file:"), "rb")
        start, end = int(options.get("offset", 0)), int(options.get("end_offset", 0))
        response = self._client.get(url, {"Range": f"bytes={start}-{end - 1}"} if end else None)
        zipped = response.headers["Content-Encoding"] == "gzip"
        ignored_range = end and response.status != 206
        if not (url.startswith("data:") or zipped or ignored_range or response.peek(1).startswith(b"#")):
            return _Download(response, self)
        with response:
            data = (gzip.GzipFile(fileobj=response) if zipped else response).read(end or _MOST_IN_MEMORY)
        if data.startswith(b"#EXTM3U"):
            self.texts[urlsplit(url).path] = data
            # FFmpeg is not told of a redirect, so it could not tell what the entries are relative to.
            text = _REFERENCE.sub(
                lambda entry: urljoin(response.url, entry[0]), data.decode(errors="replace")
            )
            return BytesIO(text.encode())
        return BytesIO(data[start:] if ignored_range else data)


class _Download:
    """A segment as it arrives. One that breaks off ends there, and is noted."""

    def __init__(self, response: HTTPResponse, playlist: Playlist) -> None:
        self._response, self._playlist = response, playlist

    def read(self, size: int = 1 << 20) -> bytes:
        try:
            data = self._response.read1(size)
            if not data and self._response.length:
                raise HTTPException
        except web.FAILURES as error:
            self._playlist.note(error, segment=True)
            return b""
        return data

    def close(self) -> None:
        self._response.close()


def _decrypted(segment: BinaryIO | _Download, options: dict[str, str]) -> BinaryIO:
    """FFmpeg has the cipher, and its `data` format hands the bytes back."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "segment")
        path.write_bytes(b"".join(iter(segment.read, b"")))
        segment.close()
        secret = {"key": options["key"], "iv": options["iv"]}
        with av.open(f"crypto:file:{path}", "r", "data", secret) as plain:
            return BytesIO(b"".join(map(bytes, plain.demux())))
