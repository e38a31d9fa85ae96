"""Writing pictures: one, or a numbered one for each frame."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import cast

import cv2

from streamsal.arrays import Bytes
from streamsal.errors import OutputError
from streamsal.frame import Frame
from streamsal.sinks.staging import Numbered
from streamsal.sinks.views import Rendered
from streamsal.sources.source import SourceFrame
from streamsal.timing import lap

WRITABLE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp")
_WITH_ALPHA = (".png", ".webp", ".tif", ".tiff")


def _could_be_a_map(path: Path) -> bool:
    """False for a PNG in colour or of 16 bits, such as a frame of somebody's footage."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(26)
    return not header.startswith(b"\x89PNG") or header[24:] == b"\x08\x00"


MAPS = Numbered(".png", _could_be_a_map)
FRAMES = Numbered(".jpg")


def save_picture(path: Path, image: Bytes) -> None:
    try:
        encoded, data = cv2.imencode(path.suffix, image)
    except cv2.error:
        encoded = False
    if not encoded:
        raise OutputError(
            f"A {path.suffix} file cannot hold {image.shape[1]}x{image.shape[0]} pixels. Use .png."
        )
    path.write_bytes(data.data)


def image_of(rendered: Rendered) -> Bytes:
    """BGR, or BGRA if there is alpha."""
    image = rendered.picture.packed()
    return image if rendered.alpha is None else cast(Bytes, cv2.merge([image, rendered.alpha]))


class PictureWriter:
    """Writes a rendered picture where a video's writer would write frames."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.transparent = path.suffix.lower() in _WITH_ALPHA

    def write(self, rendered: Rendered, original: SourceFrame) -> None:
        save_picture(self._path, image_of(rendered))

    def close(self) -> None:
        pass


class FolderSink:
    """Writes a picture of every `step`th frame, compressing several at once."""

    def __init__(
        self, folder: Path, kind: Numbered, picture: Callable[[Frame], Bytes], threads: int, step: int = 1
    ) -> None:
        self._folder, self._kind, self._picture, self._step = folder, kind, picture, step
        self._pool, self._most = ThreadPoolExecutor(threads, "streamsal-save"), threads
        self._saving: deque[Future[None]] = deque()

    def write(self, frame: Frame) -> None:
        if frame.index % self._step == 0:
            path = self._folder / self._kind.name(frame.index)
            self._saving.append(self._pool.submit(save_picture, path, self._picture(frame)))
            if len(self._saving) > self._most:
                self._saving.popleft().result()
            lap("save")

    def close(self) -> None:
        self._pool.shutdown()
        for saved in self._saving:
            saved.result()
