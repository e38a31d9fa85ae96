"""`-o -`: Matroska on standard output, for as long as somebody reads it."""

from contextlib import suppress

from streamsal.image.drawing import Rendered
from streamsal.sinks.sink import Context
from streamsal.sinks.video.writer import VideoPlan, VideoWriter
from streamsal.sources.description import Ending, SourceFrame


class PipeWriter:
    def __init__(self, context: Context, plan: VideoPlan) -> None:
        self._context, self._is_read = context, True
        self._writer = VideoWriter("pipe:1", context, plan)
        self.transparent = self._writer.transparent

    def write(self, rendered: Rendered, original: SourceFrame) -> None:
        if not self._is_read:
            return
        try:
            self._writer.write(rendered, original)
        except BrokenPipeError:
            self._is_read, settings = False, self._context.settings
            self._context.note("The program that read standard output has closed it.")
            if len(settings.outputs) == 1 and not settings.previewed:
                self._context.stop.set()

    def close(self, ending: Ending) -> None:
        with suppress(BrokenPipeError):
            self._writer.close(ending)
