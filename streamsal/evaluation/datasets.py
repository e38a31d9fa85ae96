"""Data sets on disk: pictures or clips, with masks."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from streamsal.errors import MissingSourceError, SourceError
from streamsal.kernels.arrays import Bytes
from streamsal.sources.addresses import require_file_name
from streamsal.sources.files.folder import natural_order, pictures_in


class Sample(NamedTuple):
    name: str
    source: Path
    masks: dict[int, Path]
    """By frame number."""
    clip: bool


def pictures_by_frame(folder: Path, name: str, *, clip: bool) -> dict[int, Path]:
    """An item's masks, or maps, within `folder`."""
    if clip:
        found = pictures_in(folder / name) if (folder / name).is_dir() else []
        return {int(path.stem): path for path in found if path.stem.isdecimal()}
    candidates = (folder / f"{name}{suffix}" for suffix in (".png", ".PNG", ".bmp", ".jpg"))
    return dict(enumerate([path for path in candidates if path.is_file()][:1]))


def items_of(root: Path) -> list[Sample]:
    require_file_name(root)
    if not root.is_dir():
        raise MissingSourceError(f"{root} is not a folder.")
    images, videos = root / "images", root / "videos"
    sources = [(path, False) for path in pictures_in(images)] if images.is_dir() else []
    sources += (
        [(path, True) for path in sorted(videos.iterdir(), key=natural_order)] if videos.is_dir() else []
    )
    named = [(path.name if path.is_dir() else path.stem, path, clip) for path, clip in sources]
    items = [
        Sample(name, path, pictures_by_frame(root / "masks", name, clip=clip), clip)
        for name, path, clip in named
    ]
    if not any(item.masks for item in items):
        raise SourceError(
            f"{root} is not a data set. It needs images/NAME.jpg with masks/NAME.png, "
            "or videos/NAME.mp4 with masks/NAME/00000.png."
        )
    return [item for item in items if item.masks]


def read_grey(path: Path) -> Bytes:
    data = np.fromfile(path, np.uint8)
    image = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE) if data.size else None
    if image is None:
        raise SourceError(f"{path} is not a picture that can be read.")
    return np.asarray(image, np.uint8)
