"""Opening URLs. FFmpeg's errors quote the whole URL, so none of them leaves this file."""

import ssl

import av
from av.container import InputContainer

from streamsal.errors import SourceError
from streamsal.options import Reading
from streamsal.secrets import redacted, scheme_of
from streamsal.sources.decoding import open_container

_OPEN_TIMEOUT = 5.0
_LIVE_READ_TIMEOUT = 2.0
_DOWNLOAD_READ_TIMEOUT = 15.0
PLAYLISTS = ("hls", "dash")
"""Formats that deliver live video a few seconds at a time."""

_CAUSES: dict[type[Exception], str] = {
    av.HTTPUnauthorizedError: "the user name or password was refused (401 Unauthorized)",
    av.HTTPForbiddenError: "access is forbidden (403)",
    av.HTTPNotFoundError: "the server has nothing at that path (404 Not Found)",
    av.ConnectionRefusedError: "the connection was refused. Check the address and port",
    av.ExitError: "the server did not answer in time",
    av.TimeoutError: "the server did not answer in time",
    av.InvalidDataError: "the server sent no video, or did not answer in time",
}


def cause_of(error: av.FFmpegError) -> str:
    return _CAUSES.get(type(error), str(error.strerror))


def open_url(url: str, reading: Reading) -> InputContainer:
    scheme, options = scheme_of(url), {}
    if scheme.startswith("rtsp"):
        # The session description has all that is needed. Probing would add a second of delay.
        options = {"rtsp_transport": reading.transport, "probesize": "32", "analyzeduration": "0"}
    if scheme == "https":  # FFmpeg would send the URL's secrets to whoever answers.
        authorities = ssl.get_default_verify_paths().cafile
        options = {"tls_verify": "1"} | ({"ca_file": authorities} if authorities else {})
    patience = _DOWNLOAD_READ_TIMEOUT if scheme.startswith(("http", "ftp")) else _LIVE_READ_TIMEOUT
    try:
        return open_container(scheme + url[len(scheme) :], options, timeout=(_OPEN_TIMEOUT, patience))
    except av.FFmpegError as error:
        cause = cause_of(error)
    raise SourceError(f"Cannot open {redacted(url)}: {cause}.")


def has_an_end(container: InputContainer) -> bool:
    """Whether what is behind a URL is a file. A playlist has a size even when it is live."""
    return bool(container.duration) or ((container.size or 0) > 0 and container.format.name not in PLAYLISTS)
