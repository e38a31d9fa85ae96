"""`-o`: a rendered video, a picture, or a stream to an RTSP server."""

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
from streamsal.sinks.video.file_types import FILE_TYPES, RTSP, chosen_codec, ignored_settings
from streamsal.sinks.video.publish import Publisher
from streamsal.sinks.video.side_streams import plan_side_streams
from streamsal.sinks.video.writer import VideoPlan, VideoWriter
from streamsal.sinks.views import render, rendered_size
from streamsal.sources.addresses import is_url, redacted, require_file_name, scheme_of, shown
from streamsal.sources.description import Ending, SourceInfo
from streamsal.tracking.frame import Frame


class ViewOutput(Output[Frame]):
    def __init__(self, name: str, settings: JobSettings, staging: Staging) -> None:
        published = is_url(name.strip())
        self._name, suffix = name.strip() if published else name, Path(name).suffix.lower()
        if published:
            known = scheme_of(self._name) in ("rtsp", "rtsps")
            require(known, f"Cannot publish to {redacted(self._name)}: only rtsp:// is supported.")
        else:
            require_file_name(name)
            endings = [*FILE_TYPES, *WRITABLE_SUFFIXES]
            require(
                suffix in endings,
                f"Cannot tell what to write to {shown(name)}. End the name in {' '.join(endings)}",
            )
        self._type = RTSP if published else FILE_TYPES.get(suffix)
        if self._type:
            chosen_codec(self._type, settings.encoder, transparent=False)
        self._file = None if published else staging.add(Path(name))

    def check(self, source: SourceInfo) -> None:
        require(
            self._type or source.single,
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
        writer = self.writer(context, size, transparent=view.view == "cutout")
        return DrawnSink(partial(render, settings=view, transparent=writer.transparent), writer)

    def writer(self, context: Context, size: tuple[int, int], *, transparent: bool = False) -> Writer:
        """For pictures of `size`, with alpha if that is wanted and the format has it."""
        self.check(context.source)
        if self._type is None:
            assert self._file
            return PictureWriter(self._file.begin())
        encoder, transparent = context.settings.encoder, transparent and bool(self._type.with_alpha)
        codec = chosen_codec(self._type, encoder, transparent=transparent)
        for setting in ignored_settings(codec, encoder):
            context.note(f"{codec.name} has no --{setting}.")
        plan = VideoPlan(self._type, encoder, size, plan_side_streams(context, self._type), transparent)
        if self._file is None:
            return Publisher(self._name, context, plan)
        return VideoWriter(f"file:{self._file.begin(in_place=context.source.live)}", context, plan)
