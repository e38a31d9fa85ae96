"""From what the user typed to an open source."""

import os
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

import av

from streamsal.errors import MissingSourceError, SourceError
from streamsal.options import Reading, require
from streamsal.secrets import is_url, redacted
from streamsal.sources.cameras import find_camera, open_camera
from streamsal.sources.decoding import open_container
from streamsal.sources.files import FileSource, open_file
from streamsal.sources.folder import FolderSource
from streamsal.sources.live import LiveSource, connect_patiently
from streamsal.sources.network import has_an_end, open_url
from streamsal.sources.source import Source

Address = str | int | os.PathLike[str]


def local_path(address: Address) -> Path | None:
    """The file or folder that `address` names, if it is one that exists. A bare number is a camera."""
    if isinstance(address, int) or address == "-":
        return None
    if isinstance(address, str) and (is_url(address) or (address.isdecimal() and len(address) < 3)):
        return None
    return Path(address) if os.path.exists(address) and not Path(address).is_char_device() else None


def open_source(address: Address, reading: Reading, stop: threading.Event | None = None) -> Source:
    """Open a file, folder, camera, URL or "-". Setting `stop` ends a live source's waiting."""
    if path := local_path(address):
        if path.is_dir():
            return FolderSource(path, reading)
        return FileSource(open_file(path), str(path), reading, local=path.is_file())
    text = str(address) if isinstance(address, int) else os.fspath(address)
    if text == "-":
        try:
            return FileSource(open_container("pipe:0", {}), "Standard input", reading, local=False)
        except av.FFmpegError:
            raise SourceError(
                "Standard input is empty, or not a video that can be read in order, such as MKV or TS."
            ) from None
    connect: Callable[[], av.container.InputContainer]
    if is_url(text):
        name, connect, camera = redacted(text), partial(open_url, text, reading), None
    elif camera := find_camera(text):
        name, connect = f"Camera {camera.name}", partial(open_camera, camera, reading)
    else:
        # A URL with a slip in it may still hold a password.
        raise MissingSourceError(f"{'That file' if '@' in text and ':' in text else text} does not exist.")
    stop = stop or threading.Event()
    container = connect_patiently(connect, stop) if reading.wait else connect()
    if not camera and has_an_end(container):
        return FileSource(container, name, reading, local=False)
    if reading.start:
        container.close()
    require(not reading.start, "A live source has no start to skip to.")
    return LiveSource(container, connect, name, reading, stop)
