"""Lossless maps: a folder of PNGs, a grey FFV1 video, or one PNG."""

from pathlib import Path

import av

from streamsal.avframes import plane_array
from streamsal.frame import Frame
from streamsal.options import PICTURE_SUFFIXES, Encoder, require
from streamsal.sinks.containers import CONTAINERS
from streamsal.sinks.pictures import MAPS, FolderSink, save_picture
from streamsal.sinks.sink import Sink
from streamsal.sinks.staging import Output, Outputs
from streamsal.sinks.video import VideoFormat, VideoWriter
from streamsal.sources.source import Source
from streamsal.timing import lap


def add_maps(outputs: Outputs, path: Path) -> Output:
    suffix = "" if path.is_dir() else path.suffix.lower()
    if suffix in (".mkv", ".png"):
        return outputs.add(path)
    lossy = suffix in CONTAINERS or suffix in PICTURE_SUFFIXES
    require(not lossy, f"Maps are lossless: name a folder, a .mkv or a .png, not {path.name}.")
    return outputs.add(path, MAPS)


def open_maps(output: Output, source: Source) -> Sink[Frame]:
    if output.numbered:
        folder = output.begin(in_place=source.live)
        return FolderSink(folder, MAPS, lambda frame: frame.shared_map, source.reading.thread_count)
    if output.path.suffix.lower() == ".mkv":
        return _MapVideo(output.begin(in_place=source.live), source)
    require(source.single, f"{output.path.name} holds one map. For a video, name a folder or a .mkv.")
    return _MapPicture(output.begin())


class _MapVideo:
    def __init__(self, path: Path, source: Source) -> None:
        form = VideoFormat(
            CONTAINERS[".mkv"], Encoder(codec="ffv1"), (source.width, source.height), grey=True
        )
        self._writer = VideoWriter(f"file:{path}", source, form)

    def write(self, frame: Frame) -> None:
        height, width = frame.shared_map.shape
        grey = av.VideoFrame(width, height, "gray")
        plane_array(grey.planes[0])[:, :width] = frame.shared_map
        self._writer.write_frame(grey, frame.source)
        lap("maps")

    def close(self) -> None:
        self._writer.close()


class _MapPicture:
    def __init__(self, path: Path) -> None:
        self._path = path

    def write(self, frame: Frame) -> None:
        save_picture(self._path, frame.shared_map)
        lap("maps")

    def close(self) -> None:
        pass
