"""Fetching the parts of an HLS playlist on FFmpeg's behalf.

Left to itself FFmpeg fetches them without our certificate settings, and skips a missing one in silence.
"""

import re
import ssl
import tempfile
from http.client import HTTPException, HTTPResponse
from io import BytesIO
from pathlib import Path
from typing import BinaryIO
from urllib import request
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urljoin, urlsplit

import av

from streamsal.sources.ffmpeg import trust

_REFERENCE = re.compile(r'^[^#\s].*?(?=\s*$)|(?<=URI=")[^"]*', re.MULTILINE)
_LENGTH = re.compile(rb"#EXTINF:(\d+(?:\.\d+)?)")
_LONGEST_PLAYLIST = 64_000_000
_FAILURES = (OSError, HTTPException, ValueError)


class Playlist:
    """Opens what a playlist names: files for one on disk, and HTTP addresses for any other."""

    def __init__(self, timeout: float | None = None, *, local: bool = False) -> None:
        self._timeout, self._local = timeout, local
        self.failure: str | None = None
        """Why the first part that could not be read was not."""
        self.untrusted = False
        """That was because of a certificate."""
        self.texts: dict[str, bytes] = {}
        """The playlists as they were last fetched."""
        self._passwords = request.HTTPPasswordMgrWithDefaultRealm()
        self._web = request.OpenerDirector()
        if not local:
            for handler in (
                request.ProxyHandler(),
                request.UnknownHandler(),
                request.HTTPHandler(),
                request.HTTPSHandler(context=trust.python_context()),
                request.DataHandler(),
                request.HTTPCookieProcessor(),
                request.HTTPRedirectHandler(),
                request.HTTPBasicAuthHandler(self._passwords),
                request.HTTPDigestAuthHandler(self._passwords),
                request.HTTPDefaultErrorHandler(),
                request.HTTPErrorProcessor(),
            ):
                self._web.add_handler(handler)
            self._web.addheaders = [("User-Agent", "streamsal"), ("Accept", "*/*")]

    def open(self, url: str, _flags: int, options: dict[str, str]) -> "BinaryIO | _Download":
        """PyAV's `io_open`. A part that cannot be read is noted, and given as empty."""
        try:
            if url.startswith(("crypto+", "crypto:")):
                return _decrypted(self._fetch(url[len("crypto+") :], options), options)
            return self._fetch(url, options)
        except (*_FAILURES, av.FFmpegError) as error:
            self.note(error)
            return BytesIO()

    @property
    def shortfall(self) -> float:
        """Seconds to wait before playing a young broadcast, so that each segment is there in time."""
        lengths = max((_LENGTH.findall(text) for text in self.texts.values()), key=len, default=[])
        return max(3 - len(lengths), 0) * float(lengths[-1]) if lengths else 0

    def note(self, error: Exception) -> None:
        """Only the kind of failure is kept, since an error's text may quote the address."""
        reason = getattr(error, "reason", None)
        if isinstance(error, HTTPError):
            error.close()
            cause = f"the server answered {error.code}"
        elif isinstance(reason, ssl.SSLCertVerificationError):
            cause, self.untrusted = trust.refusal(reason), not self.failure or self.untrusted
        else:
            cause = getattr(reason or error, "strerror", None) or "the transfer failed"
        self.failure = self.failure or cause

    def _fetch(self, url: str, options: dict[str, str]) -> "BinaryIO | _Download":
        if self._local:
            return open(url.removeprefix("file:"), "rb")
        parts = urlsplit(url)
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        if parts.username:
            self._passwords.add_password(
                None, urljoin(bare, "/"), unquote(parts.username), unquote(parts.password or "")
            )
        asked = request.Request(quote(bare, safe="%/:=&?~#+!$,;'@()*[]|"))
        start, end = int(options.get("offset", 0)), int(options.get("end_offset", 0))
        if end:
            asked.add_header("Range", f"bytes={start}-{end - 1}")
        response = self._web.open(asked, timeout=self._timeout)
        if url.startswith("data:"):
            return BytesIO(response.read())
        if end and response.status != 206:  # The server takes no ranges.
            with response:
                return BytesIO(response.read(end)[start:])
        if not response.peek(1).startswith(b"#"):
            return _Download(response, self)
        with response:
            text = response.read(_LONGEST_PLAYLIST)
        if text.startswith(b"#EXTM3U"):
            self.texts[parts.path] = text
            # FFmpeg is not told of a redirect, so it could not tell what the entries are relative to.
            text = _REFERENCE.sub(lambda entry: urljoin(response.url, entry[0]), text.decode()).encode()
        return BytesIO(text)


class _Download:
    """A segment as it arrives. One that breaks off ends there, and is noted."""

    def __init__(self, response: HTTPResponse, playlist: Playlist) -> None:
        self._response, self._playlist = response, playlist

    def read(self, size: int = 1 << 20) -> bytes:
        try:
            data = self._response.read1(size)
            if not data and self._response.length:
                raise HTTPException
        except _FAILURES as error:
            self._playlist.note(error)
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
