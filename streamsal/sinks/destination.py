"""Where `-o` leads: a video, a picture or an RTSP server."""

import threading
from pathlib import Path

from streamsal.options import Encoder, require
from streamsal.secrets import is_url, redacted, require_file_name, scheme_of, shown
from streamsal.sinks.containers import CONTAINERS, RTSP, chosen_codec, ignored_settings
from streamsal.sinks.pictures import WRITABLE_SUFFIXES, PictureWriter
from streamsal.sinks.publish import Publisher
from streamsal.sinks.sink import Writer
from streamsal.sinks.staging import Outputs
from streamsal.sinks.tracks import plan_tracks
from streamsal.sinks.video import VideoFormat, VideoWriter
from streamsal.sources.source import Source


class Destination:
    """Checked when it is made, and opened once the source is."""

    def __init__(self, name: str, encoder: Encoder, outputs: Outputs) -> None:
        name = name.strip() if is_url(name.strip()) else name
        self._name, self._encoder = name, encoder
        suffix = Path(name).suffix.lower()
        if is_url(name):
            require(
                scheme_of(name) in ("rtsp", "rtsps"),
                f"Cannot publish to {redacted(name)}: only rtsp:// is supported.",
            )
        else:
            require_file_name(name)
            endings = [*CONTAINERS, *WRITABLE_SUFFIXES]
            require(
                suffix in endings,
                f"Cannot tell what to write to {shown(name)}. End the name in {' '.join(endings)}",
            )
        self._container = RTSP if is_url(name) else CONTAINERS.get(suffix)
        if self._container:
            chosen_codec(self._container, encoder, transparent=False)
        self._output = None if is_url(name) else outputs.add(Path(name))

    def check(self, source: Source) -> None:
        require(
            self._container or source.single,
            f"{self._name} holds one picture. Name a video, or add --max-frames 1.",
        )

    def open(
        self,
        source: Source,
        size: tuple[int, int],
        notes: list[str],
        stop: threading.Event,
        *,
        transparent: bool = False,
    ) -> Writer:
        """A writer for pictures of `size`, with alpha if that is wanted and the format has it."""
        self.check(source)
        if self._container is None:
            assert self._output
            return PictureWriter(self._output.begin())
        tracks = plan_tracks(source, self._container, notes)
        form = VideoFormat(
            self._container, self._encoder, size, tracks, transparent and bool(self._container.with_alpha)
        )
        codec = chosen_codec(form.container, form.encoder, transparent=form.transparent)
        notes += [f"{codec.name} has no --{name}." for name in ignored_settings(codec, form.encoder)]
        if self._output is None:
            return Publisher(self._name, source, form, notes, stop)
        return VideoWriter(f"file:{self._output.begin(in_place=source.live)}", source, form)
