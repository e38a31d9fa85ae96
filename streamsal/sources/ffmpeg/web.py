"""A web client for what FFmpeg cannot be left to fetch. It opens no local file."""

import ssl
from http.client import HTTPException, HTTPResponse
from urllib import request
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urljoin, urlsplit

from streamsal.sources.ffmpeg import trust

FAILURES = (OSError, HTTPException, ValueError)


class WebClient:
    """Follows redirects, and remembers cookies and the passwords in addresses."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._passwords = request.HTTPPasswordMgrWithDefaultRealm()
        self._opener = request.OpenerDirector()
        self._opener.addheaders = [("User-Agent", "streamsal"), ("Accept", "*/*")]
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
            self._opener.add_handler(handler)

    def get(self, url: str, headers: dict[str, str] | None = None) -> HTTPResponse:
        """Raises one of `FAILURES`."""
        parts = urlsplit(url)
        bare = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
        if parts.username:
            secret = unquote(parts.username), unquote(parts.password or "")
            self._passwords.add_password(None, urljoin(bare, "/"), *secret)
        asked = request.Request(quote(bare, safe="%/:=&?~#+!$,;'@()*[]|"), headers=headers or {})
        try:
            return self._opener.open(asked, timeout=self._timeout)
        except HTTPError as error:
            error.close()
            raise


def refused_certificate(error: Exception) -> str | None:
    reason = getattr(error, "reason", None)
    return trust.refusal(reason) if isinstance(reason, ssl.SSLCertVerificationError) else None


def cause_of(error: Exception) -> str:
    """Only the kind of failure, since an error's own text may quote the address."""
    if isinstance(error, HTTPError):
        return f"the server answered {error.code}"
    system_says = getattr(getattr(error, "reason", error), "strerror", None)
    return refused_certificate(error) or system_says or "the transfer failed"
