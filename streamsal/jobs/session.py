"""What every job does around its own work: open, deliver frames, keep the report, finish or fail."""

import json
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from streamsal.errors import StoppedError
from streamsal.jobs.feed import Feed
from streamsal.pipeline.report import Report
from streamsal.pipeline.stopping import Stop
from streamsal.pipeline.timing import recording
from streamsal.settings import BackgroundFile, JobSettings, ReadSettings
from streamsal.sinks.preview.captioned import CaptionedWindow
from streamsal.sinks.preview.player import Controls, Player
from streamsal.sinks.rendered import ViewOutput
from streamsal.sinks.sink import Context, Result, Sink, checked_outputs
from streamsal.sinks.staging import Staging, write_errors_explained
from streamsal.sources.description import Ending, SourceInfo
from streamsal.sources.opening import local_path

if TYPE_CHECKING:
    from streamsal.sinks.preview.web.server import PageServer

Announce = Callable[[dict[Path, Path]], None]
"""Hears of finished files just before they are renamed: where each is now, by its final name."""


class _NothingToKeepError(StoppedError):
    """A live run was stopped before its first frame. That is no failure, but it must replace no file."""


class Session:
    """One job under way."""

    def __init__(
        self,
        settings: JobSettings,
        report: Report,
        stop: threading.Event | None,
        staging: Staging,
        parts: ExitStack,
    ) -> None:
        self.settings, self.report, self._stop = settings, report, Stop(stop)
        self._staging, self._parts = staging, parts
        self._ending = Ending()
        self.outputs = checked_outputs(settings, staging)
        self._page = self._served_page(*settings.serve) if settings.serve else None

    def _served_page(self, host: str, port: int) -> PageServer:
        """It is up before the source, so that it can say what is awaited."""
        from streamsal.sinks.preview.web.server import PageServer  # Its library takes a while to import.

        page = self._parts.enter_context(closing(PageServer(host, port, self.report)))
        self.report.tell(f"Page: {page.address}")
        self.report.tell(f"Bare picture: {page.address}picture")
        if page.guessed_its_name:
            self.report.tell("If another device does not know that host name, use this machine's IP address.")
        return page

    def open(self, part: ReadSettings | None = None) -> Feed:
        """Open the source, or another `part` of it than was asked for, for one pass."""
        feed = self._parts.enter_context(
            Feed(self.settings.source, part or self.settings.reading, self._stop)
        )
        self.report.source = feed.info.name
        self._staging.protect(feed.info.pictures)
        for note in feed.info.notes:
            self.report.note(note)
        return feed

    def _shows_window(self, source: SourceInfo) -> bool:
        return self.settings.show or (source.live and not (self.outputs or self._page))

    def default_output(self, source: SourceInfo, kind: str) -> ViewOutput | None:
        """./NAME.KIND.mp4, or .png for a picture, if there would be nothing else. No URL goes into a name."""
        if self.outputs or self._page or self._shows_window(source):
            return None
        path = local_path(self.settings.source)
        stem = "stream" if path is None else path.absolute().name if path.is_dir() else path.stem
        return ViewOutput(f"{stem}.{kind}{'.png' if source.still else '.mp4'}", self.settings, self._staging)

    def rehearse(self, source: SourceInfo, output: ViewOutput, size: tuple[int, int]) -> None:
        """Fail now, if an output that is opened only after a first pass would fail then."""
        output.rehearse(Context(source, self.settings, self.report.note, self._stop), size)

    def attach[AnySink: Sink[Any]](
        self, source: SourceInfo, open_sink: Callable[[Context], AnySink]
    ) -> AnySink:
        """Open a sink, which is closed when the job ends, however it ends."""
        with write_errors_explained():
            sink = open_sink(Context(source, self.settings, self.report.note, self._stop))
        self._parts.callback(self._close, sink)
        return sink

    def attach_preview[Item: Result](self, source: SourceInfo, controls: Controls[Item]) -> list[Sink[Item]]:
        """The one sink that feeds the window and the page, if there is either."""
        if not (self._page or self._shows_window(source)):
            return []
        player = self.attach(source, lambda context: Player(context, controls))
        if self._shows_window(source):
            player.screens.append(self._parts.enter_context(closing(CaptionedWindow(player, self._stop))))
        if self._page:
            player.screens.append(self._page)
            if source.local and not (self.outputs or self.settings.show):  # It might end unseen.
                self.report.begin_pass("Waiting for a viewer", None, self.report.status)
                self._page.await_viewer(self._stop)
            self._page.connect(player)
        return [player]

    def deliver[Item: Result](
        self,
        feed: Feed,
        items: Iterable[Item],
        sinks: Sequence[Sink[Item]],
        activity: str,
        *,
        last: bool = True,
    ) -> None:
        """Write every item to every sink. A pass that is not the `last` writes no file."""
        self.report.begin_pass(activity, feed.info.expected_frames, feed.status)
        try:
            for item in items:
                with recording(item.source.laps), write_errors_explained():
                    for sink in sinks:
                        sink.write(item)
                if last:
                    self._staging.mark_worth_keeping()
                self.report.count(item.source.laps, item.source.arrived)
        except StoppedError as error:
            files = [one for one in self._staging.all if one.path != self.settings.stats]
            mere_preview = last and self.settings.previewed and not files
            if not (feed.info.live or mere_preview):  # Stopping is how those two end.
                raise
            if not self.report.frames:
                raise _NothingToKeepError from error
        self._ending = feed.ending() if last else Ending()

    def _close(self, sink: Sink[Any]) -> None:
        with write_errors_explained():
            sink.close(self._ending)


Job = Callable[[Session], None]


def perform(
    job: Job,
    settings: JobSettings,
    report: Report,
    stop: threading.Event | None,
    announce: Announce | None = None,
) -> list[Path]:
    """Do a job, and return the files written. Setting `stop` ends a live job well, and interrupts another.

    With `announce` the job is part of a batch, whose rerun has no use for a partial result.
    """
    background = settings.view.background
    inputs = [local_path(settings.source), settings.reframing.from_crops]
    inputs += [background.path] if isinstance(background, BackgroundFile) else []
    try:
        with Staging(inputs, overwrite=settings.overwrite, disposable=bool(announce)) as staging:
            stats = staging.add(settings.stats, json=True) if settings.stats else None
            with ExitStack() as parts:
                job(Session(settings, report, stop, staging, parts))
            with write_errors_explained():
                if stats:
                    stats.begin().write_text(json.dumps(report.statistics(), indent=2) + "\n")
                if announce:
                    announce({one.path: one.partial for one in staging.all if one.partial})
    except StoppedError as error:
        still_waiting = settings.reading.wait and not report.frames
        if still_waiting or isinstance(error, _NothingToKeepError):
            return []
        raise
    return [one.path for one in staging.all]
