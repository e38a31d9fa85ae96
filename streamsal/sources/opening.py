"""From what the user typed to an open source."""

import os
import threading
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import av

from streamsal.errors import MissingSourceError, SourceError, require
from streamsal.settings import Address, ReadSettings
from streamsal.sources.addresses import is_url, may_hold_secret, redacted, scheme_of
from streamsal.sources.downloads import download, holds_a_picture
from streamsal.sources.ffmpeg.opened import open_container
from streamsal.sources.files.finite import STANDARD_INPUT, FiniteSource
from streamsal.sources.files.folder import FolderSource
from streamsal.sources.files.paths import open_file
from streamsal.sources.files.picture_files import open_picture, profile_of
from streamsal.sources.files.pictures import PictureSource
from streamsal.sources.files.video import FileSource
from streamsal.sources.live.cameras import CameraOpener, find_camera
from streamsal.sources.live.reader import LiveSource, connect_patiently
from streamsal.sources.liveness import has_an_end
from streamsal.sources.network import open_url
from streamsal.sources.source import Source

_NO_START = "A live source has no start to skip to."


def local_path(address: Address) -> Path | None:
    """The file or folder that `address` names, if it is one that exists. A bare number is a camera."""
    if isinstance(address, int) or address == "-":
        return None
    if isinstance(address, str) and (is_url(address) or (address.isdecimal() and len(address) < 3)):
        return None
    return Path(address) if os.path.exists(address) and not Path(address).is_char_device() else None


def open_source(address: Address, reading: ReadSettings, stop: threading.Event | None = None) -> Source:
    """Open a file, folder, camera, URL or "-". Setting `stop` ends a live source's waiting."""
    if path := local_path(address):
        if path.is_dir():
            return FolderSource(path, reading)
        return _open_file(path, str(path), reading, local=path.is_file())
    text = str(address) if isinstance(address, int) else os.fspath(address)
    if text == "-":
        try:
            return FileSource(open_container("pipe:0", {}), STANDARD_INPUT, reading, local=False)
        except av.FFmpegError:
            raise SourceError(
                "Standard input is empty, or not a video that can be read in order, such as MKV or TS."
            ) from None
    stop = stop or threading.Event()
    if is_url(url := text.strip()):  # A pasted address often has a space before or after it.
        return _open_stream(url, reading, stop)
    if not (camera := find_camera(text)):
        raise MissingSourceError(
            f"{redacted(text)} is neither a file nor a whole URL, such as rtsp://host/path."
            if may_hold_secret(text)
            else f"{text} does not exist."
        )
    require(not reading.start, _NO_START)
    return LiveSource(None, CameraOpener(camera, reading), f"Camera {camera.name}", reading, stop)


def _open_file(path: Path, name: str, reading: ReadSettings, *, local: bool) -> FiniteSource:
    if picture := open_picture(path):
        return PictureSource(path, picture, name, reading, local=local)
    return FileSource(open_file(path), name, reading, local=local, profile=profile_of(path))


def _open_download(url: str, reading: ReadSettings, stop: threading.Event) -> Source:
    with ExitStack() as stack:
        path = Path(stack.enter_context(TemporaryDirectory()), "picture")
        download(url, path, stop)
        try:
            source = _open_file(path, redacted(url), reading, local=False)
        except SourceError as error:
            raise SourceError(str(error).replace(str(path), redacted(url))) from None
        source.belongings.push(stack.pop_all())
        return source


def _open_stream(url: str, reading: ReadSettings, stop: threading.Event) -> Source:
    connect = partial(open_url, url, reading)
    opened = connect_patiently(connect, stop) if reading.wait else connect()
    if has_an_end(opened, scheme_of(url)):
        if scheme_of(url).startswith("http") and holds_a_picture(opened.container):
            opened.container.close()
            return _open_download(url, reading, stop)
        return FileSource(opened, redacted(url), reading, local=False)
    if reading.start:
        opened.container.close()
    require(not reading.start, _NO_START)
    return LiveSource(opened, connect, redacted(url), reading, stop)
