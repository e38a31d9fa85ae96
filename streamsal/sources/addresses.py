"""Naming a URL without its password or tokens."""

import os
import re

from streamsal.errors import UsageError

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_PLAIN_HOST = re.compile(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+)(:\d+)?(?=[/?#]|$)")
_MISTYPED = re.compile(
    r"""
      (?<![a-z0-9]) [a-z][a-z0-9+]+ [:;] \s* [/\\]      # a scheme with a slash: rtsp:/ or http;\\
    | ^ \W* (rt[sm]ps? | https? | srt | udp) [:;/]        # a known scheme and little else
    | (?<! ^[a-z]) : .* @                                 # a password
    | [?&] [^/]* =                                        # a query
    | ^ \W* [\w-]+ (:\d+ | (\.[\w-]+)+ (:\d+)?) /         # a host and a path
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


def is_url(text: str) -> bool:
    return _SCHEME.match(text) is not None


def scheme_of(url: str) -> str:
    return url.partition("://")[0].lower()


def redacted(url: str) -> str:
    """Only the scheme and host: cameras and services put secrets in every other part."""
    if not is_url(url):
        return "***"
    scheme, _, rest = url.partition("://")
    # A password may hold any character, so only what follows the last @ can be the host. If that @
    # might as well belong to the path or query, what follows it may be a secret too.
    before, _, after = rest.rpartition("@")
    host = _PLAIN_HOST.match(after)
    if host is None or (re.search("[/?#]", before) and _PLAIN_HOST.match(before)):
        return f"{scheme}://***"
    return f"{scheme}://{host[0]}" + ("/***" if after[host.end() :].strip("/") else "")


def may_hold_secret(text: str) -> bool:
    """Whether `text` could be a URL, even a mistyped one, and does not lead to anything on disk."""
    in_a_folder = os.path.isdir(os.path.dirname(text)) or os.path.isdir(text.partition("/")[0])
    return (is_url(text) or bool(_MISTYPED.search(text))) and not (in_a_folder or os.path.lexists(text))


def shown(text: str) -> str:
    return redacted(text) if may_hold_secret(text) else text


def require_file_name(name: str | os.PathLike[str]) -> None:
    """Refuse, without repeating it, a name that was meant as an address or as standard output."""
    text = os.fspath(name)
    if text == "-":
        raise UsageError("- stands for standard input or output only as SOURCE and after -o. Name a file.")
    if may_hold_secret(text) and not re.fullmatch(
        r"[^/\\]*\.[a-z]\w+", text, re.IGNORECASE
    ):  # as 9:30@home.mp4
        raise UsageError(
            f"{redacted(text)} is not the name of a file in a folder that exists. "
            "URLs are taken only as SOURCE and by -o, in the form rtsp://host/path."
        )


def without_secrets(message: str, arguments: list[str]) -> str:
    """`message` with every argument that may hold a secret redacted, however it was quoted."""
    values = [one.partition("=")[2] if one.startswith("--") else one for one in arguments]
    values += [one[2:] for one in arguments if re.match("-[a-z].", one)]
    for value in sorted(filter(may_hold_secret, values), key=len, reverse=True):
        for form in (value, repr(value)[1:-1], os.path.normpath(value), value.strip()):
            message = message.replace(form, redacted(value))
    return message
