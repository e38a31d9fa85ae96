"""`--maps`: lossless maps as a folder of PNGs, a grey FFV1 video, or one PNG."""

from pathlib import Path

import av

from streamsal.errors import require
from streamsal.formats import PICTURE_SUFFIXES
from streamsal.image.avframes import plane_array
from streamsal.pipeline.timing import lap
from streamsal.settings import EncoderSettings, JobSettings
from streamsal.sinks.pictures import FolderSink, save_picture
from streamsal.sinks.sink import Context, Output, Sink
from streamsal.sinks.staged import Numbered
from streamsal.sinks.staging import Staging
from streamsal.sinks.video.file_types import FILE_TYPES
from streamsal.sinks.video.writer import VideoPlan, VideoWriter
from streamsal.sources.description import Ending
from streamsal.tracking.frame import Frame


class MapsOutput(Output[Frame]):
    def __init__(self, name: str, settings: JobSettings, staging: Staging) -> None:
        path = Path(name)
        self._suffix = "" if path.is_dir() else path.suffix.lower()
        one_file = self._suffix in (".mkv", ".png")
        lossy = not one_file and (self._suffix in FILE_TYPES or self._suffix in PICTURE_SUFFIXES)
        require(not lossy, f"Maps are lossless: name a folder, a .mkv or a .png, not a {self._suffix}.")
        self._staged = staging.add(path, None if one_file else Numbered(".png", _could_be_a_map))

    def open(self, context: Context) -> Sink[Frame]:
        staged, source = self._staged, context.source
        if staged.numbered:
            return FolderSink(staged, context, lambda frame: frame.shared_map)
        if self._suffix == ".mkv":
            return _MapVideo(staged.begin(in_place=source.live), context)
        require(source.single, f"{staged.path.name} holds one map. For a video, name a folder or a .mkv.")
        return _MapPicture(staged.begin())


def _could_be_a_map(path: Path) -> bool:
    """False for a PNG in colour or of 16 bits, such as a frame of somebody's footage."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(26)
    return not header.startswith(b"\x89PNG") or header[24:] == b"\x08\x00"


class _MapVideo:
    def __init__(self, path: Path, context: Context) -> None:
        size = context.source.width, context.source.height
        plan = VideoPlan(FILE_TYPES[".mkv"], EncoderSettings(codec="ffv1"), size, grey=True)
        self._writer = VideoWriter(f"file:{path}", context, plan)

    def write(self, frame: Frame) -> None:
        height, width = frame.shared_map.shape
        grey = av.VideoFrame(width, height, "gray")
        plane_array(grey.planes[0])[:, :width] = frame.shared_map
        self._writer.write_frame(grey, frame.source)
        lap("maps")

    def close(self, ending: Ending) -> None:
        self._writer.close(ending)


class _MapPicture:
    def __init__(self, path: Path) -> None:
        self._path = path

    def write(self, frame: Frame) -> None:
        save_picture(self._path, frame.shared_map)
        lap("maps")

    def close(self, ending: Ending) -> None:
        pass
