"""Failures that a user can act on. Each message names the cause in a line or two."""

from collections.abc import Collection


class StreamsalError(Exception):
    """The base of every error that streamsal raises on purpose."""


class UsageError(StreamsalError, ValueError):
    """An option or argument has a value that cannot work."""


class SourceError(StreamsalError, OSError):
    """The source cannot be read."""


class MissingSourceError(SourceError, FileNotFoundError):
    """The source does not exist."""


class OutputError(StreamsalError, OSError):
    """An output cannot be written."""


class StoppedError(StreamsalError):
    """A job was asked to stop before it was done."""


class DamagedInputWarning(UserWarning):
    """The input is damaged, and only what could be decoded was processed."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise UsageError(message)


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    require(value in tuple(choices), f"Unknown {name} {value!r}. Choose from {', '.join(choices)}.")
