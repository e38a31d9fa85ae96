"""Opening URLs. FFmpeg's errors quote the whole URL, so none of them leaves this file."""

import av

from streamsal.errors import SourceError
from streamsal.settings import ReadSettings
from streamsal.sources.addresses import redacted, scheme_of
from streamsal.sources.ffmpeg import trust, web
from streamsal.sources.ffmpeg.opened import Opened, open_container
from streamsal.sources.ffmpeg.playlist import Playlist

_OPEN_TIMEOUT = 5.0
_LIVE_READ_TIMEOUT = 2.0
_DOWNLOAD_READ_TIMEOUT = 15.0
_PROBE_MICROSECONDS = 1_500_000
"""Enough to meet every stream. FFmpeg would listen to a transport stream for five seconds."""

_CAUSES: dict[type[Exception], str] = {
    av.HTTPUnauthorizedError: "the user name or password was refused (401 Unauthorized)",
    av.HTTPForbiddenError: "access is forbidden (403)",
    av.HTTPNotFoundError: "the server has nothing at that path (404 Not Found)",
    av.ConnectionRefusedError: "the connection was refused. Check the address and port",
    av.ExitError: "the server did not answer in time",
    av.TimeoutError: "the server did not answer in time",
    av.InvalidDataError: "the server sent no video, or did not answer in time",
}


def cause_of(error: av.FFmpegError, url: str) -> str:
    """Why FFmpeg could not open `url`, in words that hold no secret."""
    known = next((cause for kind, cause in _CAUSES.items() if isinstance(error, kind)), None)
    return known or _refused_certificate(url) or str(error.strerror)


def _refused_certificate(url: str) -> str | None:
    if not scheme_of(url).startswith("http"):
        return trust.refusal_at(url, _OPEN_TIMEOUT)
    try:  # The certificate may be that of a redirect's target.
        web.WebClient(_OPEN_TIMEOUT).get(url).close()
    except web.FAILURES as error:
        return web.refused_certificate(error)
    return None


def open_url(url: str, reading: ReadSettings) -> Opened:
    scheme = scheme_of(url)
    url, options = scheme + url[len(scheme) :], trust.ffmpeg_options()
    if scheme.startswith("rtsp"):
        # The session description has all that is needed. Probing would add a second of delay.
        options |= {"rtsp_transport": reading.transport, "probesize": "32", "analyzeduration": "0"}
    else:
        options["analyzeduration"] = str(_PROBE_MICROSECONDS)
    patience = _DOWNLOAD_READ_TIMEOUT if scheme.startswith(("http", "ftp")) else _LIVE_READ_TIMEOUT
    playlist = None
    try:
        try:
            return open_container(url, options, timeout=(_OPEN_TIMEOUT, patience))
        except av.ArgumentError:  # This is how FFmpeg refuses a format that opens other files.
            if not scheme.startswith("http"):
                raise
        playlist = Playlist(web.WebClient(patience))
        return open_container(url, options, "hls", (patience, patience), playlist)
    except av.FFmpegError as error:
        cause = (playlist and playlist.failure) or cause_of(error, url)
    raise SourceError(f"Cannot open {redacted(url)}: {cause}.")
