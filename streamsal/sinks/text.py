"""Showing users' text as text."""


def printable(text: str) -> str:
    """`text` with control characters and undecodable bytes spelt out, so that nothing obeys them."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
