"""`-o`: a rendered video, a picture, a stream to a server or a pipe, or a virtual camera."""

import os
from contextlib import suppress
from functools import partial
from io import BytesIO
from pathlib import Path

import av

from streamsal.errors import require
from streamsal.settings import JobSettings
from streamsal.sinks.pictures import WRITABLE_SUFFIXES, PictureWriter
from streamsal.sinks.sink import Context, DrawnSink, Output, Sink, Writer
from streamsal.sinks.staging import Staging
from streamsal.sinks.video.file_types import (
    FILE_TYPES,
    PIPED,
    SERVER_TYPES,
    FileType,
    chosen_codec,
    ignored_settings,
)
from streamsal.sinks.video.pipe import PipeWriter
from streamsal.sinks.video.publish import Publisher
from streamsal.sinks.video.relay import Relay
from streamsal.sinks.video.side_streams import plan_side_streams
from streamsal.sinks.video.virtual_camera import VirtualCamera, require_pyvirtualcam
from streamsal.sinks.video.writer import VideoPlan, VideoWriter
from streamsal.sinks.views import render, rendered_size
from streamsal.sources.addresses import is_url, redacted, require_file_name, scheme_of, shown
from streamsal.sources.description import Ending, SourceInfo
from streamsal.tracking.frame import Frame

_PIPE, _CAMERA = "-", "camera"


def _type_of(name: str) -> FileType | None:
    """None stands for a picture, or the camera."""
    if name == _PIPE:
        require(not os.isatty(1), "-o - writes video to standard output. Pipe it on, as in | ffplay -")
        return PIPED
    if name == _CAMERA:
        require_pyvirtualcam()
        return None
    if is_url(name):
        known = scheme_of(name) in SERVER_TYPES
        require(known, f"Cannot publish to {redacted(name)}: only rtsp:// and rtmp:// are supported.")
        return SERVER_TYPES[scheme_of(name)]
    require_file_name(name)
    suffix, endings = Path(name).suffix.lower(), [*FILE_TYPES, *WRITABLE_SUFFIXES]
    require(
        suffix in endings, f"Cannot tell what to write to {shown(name)}. End the name in {' '.join(endings)}"
    )
    return FILE_TYPES.get(suffix)


class ViewOutput(Output[Frame]):
    def __init__(self, name: str, settings: JobSettings, staging: Staging) -> None:
        self._name = name.strip() if is_url(name.strip()) else name
        self._type = _type_of(self._name)
        if self._type:
            chosen_codec(self._type, settings.encoder, transparent=False)
        if is_url(self._name) or name in (_PIPE, _CAMERA):
            times = [one.name for one in settings.outputs.values()].count(name)
            require(times == 1, f"-o {shown(name)} is given {times} times.")
            self._file = None
        else:
            self._file = staging.add(Path(name))

    def check(self, source: SourceInfo) -> None:
        require(
            self._type or source.single or not self._file,
            f"{self._name} holds one picture. Name a video, or add --max-frames 1.",
        )

    def rehearse(self, context: Context, size: tuple[int, int]) -> None:
        """Try the encoder and the container together, writing nowhere."""
        self.check(context.source)
        if self._type and self._file:
            writer = VideoWriter(BytesIO(), context, VideoPlan(self._type, context.settings.encoder, size))
            with suppress(av.FFmpegError):  # GIF refuses to end with no frame.
                writer.close(Ending())

    def open(self, context: Context) -> Sink[Frame]:
        source, view = context.source, context.settings.view
        size = rendered_size(source.width, source.height, view)
        writer = self.writer(context, size, transparent=view.transparent)
        return DrawnSink(partial(render, settings=view, transparent=writer.transparent), writer)

    def writer(self, context: Context, size: tuple[int, int], *, transparent: bool = False) -> Writer:
        """For pictures of `size`, with alpha if that is wanted and the format has it."""
        self.check(context.source)
        if self._type is None:
            return PictureWriter(self._file.begin()) if self._file else VirtualCamera(context, size)
        encoder, transparent = context.settings.encoder, transparent and bool(self._type.with_alpha)
        codec = chosen_codec(self._type, encoder, transparent=transparent)
        for setting in ignored_settings(codec, encoder):
            context.note(f"{codec.name} has no --{setting}.")
        plan = VideoPlan(self._type, encoder, size, plan_side_streams(context, self._type), transparent)
        if self._type.piped:
            pipe = PipeWriter(context, plan)
            return Relay("standard output", pipe, context) if context.source.live else pipe
        if self._file is None:
            return Relay(redacted(self._name), Publisher(self._name, context, plan), context)
        return VideoWriter(f"file:{self._file.begin(in_place=context.source.live)}", context, plan)
