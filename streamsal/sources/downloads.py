"""A picture behind a URL is fetched whole, so that it is read just as one on disk."""

import threading
from pathlib import Path

from av.container import InputContainer

from streamsal.errors import SourceError
from streamsal.pipeline.stopping import check
from streamsal.sources.addresses import redacted
from streamsal.sources.ffmpeg import web
from streamsal.sources.files.video import is_picture

_MOST_BYTES = 2**30
_TIMEOUT = 15.0


def holds_a_picture(container: InputContainer) -> bool:
    """Still or animated."""
    of_several = container.format.name in ("apng", "gif", "webp_anim", "jpeg_mpf")
    return of_several or container.metadata.get("major_brand") == "avis" or is_picture(container)


def download(url: str, path: Path, stop: threading.Event) -> None:
    try:
        with web.WebClient(_TIMEOUT).get(url) as answer, path.open("wb") as file:
            while file.tell() <= _MOST_BYTES and file.write(answer.read(2**20)):
                check(stop)
    except web.FAILURES as error:
        raise SourceError(f"Cannot fetch {redacted(url)}: {web.cause_of(error)}.") from None
    if path.stat().st_size > _MOST_BYTES:
        raise SourceError(f"{redacted(url)} is over the limit of 1 GB for a picture behind a URL.")
