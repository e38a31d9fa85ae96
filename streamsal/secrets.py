"""Naming a URL without its password or tokens."""

import re

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_PLAIN_HOST = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+)(:\d+)?(?=[/?#]|$)")


def is_url(text: str) -> bool:
    return _SCHEME.match(text) is not None


def scheme_of(url: str) -> str:
    return url.partition("://")[0].lower()


def redacted(url: str) -> str:
    """Only the scheme and host: cameras and services put secrets in every other part."""
    scheme, _, rest = url.partition("://")
    # A password may hold any character, so only what follows the last @ can be the host. If that @
    # might as well belong to the path or query, what follows it may be a secret too.
    before, _, after = rest.rpartition("@")
    host = _PLAIN_HOST.match(after)
    if host is None or (re.search("[/?#]", before) and _PLAIN_HOST.match(before)):
        return f"{scheme}://***"
    return f"{scheme}://{host[0]}" + ("/***" if after[host.end() :].strip("/") else "")


def redacted_within(text: str) -> str:
    """`text` with every URL in it redacted."""
    return re.sub(_SCHEME.pattern + r"\S+", lambda url: redacted(url[0]), text, flags=re.IGNORECASE)
