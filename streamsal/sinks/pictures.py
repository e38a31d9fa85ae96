"""Writing pictures: one, or a numbered one for each frame."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import cast

import cv2

from streamsal.errors import OutputError
from streamsal.image.drawing import Rendered
from streamsal.kernels.arrays import Bytes
from streamsal.pipeline.timing import lap
from streamsal.pipeline.workers import Workers
from streamsal.sinks.sink import Context
from streamsal.sinks.staged import StagedPath
from streamsal.sources.description import Ending, SourceFrame
from streamsal.tracking.frame import Frame

WRITABLE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp")
_WITH_ALPHA = (".png", ".webp", ".tif", ".tiff")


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

    def close(self, ending: Ending) -> None:
        pass


class FolderSink:
    """Writes a picture of every `step`th frame, compressing several at once."""

    def __init__(
        self, folder: StagedPath, context: Context, picture: Callable[[Frame], Bytes], step: int = 1
    ) -> None:
        assert folder.numbered
        self.folder, self._kind = folder.begin(in_place=context.source.live), folder.numbered
        self._picture, self._step, threads = picture, step, context.settings.reading.thread_count
        self._pool, self._most = Workers(threads, "streamsal-save"), threads
        self._saving: deque[Future[None]] = deque()

    def write(self, frame: Frame) -> None:
        if frame.index % self._step == 0:
            path = self.folder / self._kind.name(frame.index)
            self._saving.append(self._pool.submit(save_picture, path, self._picture(frame)))
            if len(self._saving) > self._most:
                self._saving.popleft().result()
            lap("save")

    def close(self, ending: Ending) -> None:
        self._pool.shutdown()
        for saved in self._saving:
            saved.result()
