"""What every job does around its own work: open, deliver frames, keep the report, finish or fail."""

import json
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar

from streamsal.analyser import Analysis
from streamsal.channel import interruptibly
from streamsal.errors import StoppedError
from streamsal.options import Encoder, Reading
from streamsal.pump import Pump
from streamsal.report import Report
from streamsal.sinks.sink import Item, Sink
from streamsal.sinks.staging import Outputs
from streamsal.sources.folder import FolderSource
from streamsal.sources.opening import Address, local_path, open_source
from streamsal.sources.source import Source
from streamsal.timing import recording


class _Closes(Protocol):
    def close(self) -> None: ...


Closable = TypeVar("Closable", bound=_Closes)


@dataclass(frozen=True, kw_only=True)
class Job(ABC):
    source: Address
    output: str | None = None
    show: bool = False
    stats: Path | None = None
    overwrite: bool = False
    analysis: Analysis = field(default_factory=Analysis)
    reading: Reading = field(default_factory=Reading)
    encoder: Encoder = field(default_factory=Encoder)

    @abstractmethod
    def perform(self, session: "Session") -> None: ...


class Session:
    """One job under way. Setting `stop` ends a live job cleanly, and interrupts a file job."""

    def __init__(self, job: Job, report: Report | None = None, stop: threading.Event | None = None) -> None:
        self.job, self.report, self.stop = job, report or Report(), stop or threading.Event()
        self.outputs = Outputs([local_path(job.source)], overwrite=job.overwrite)
        self._open = ExitStack()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """At the end of this block, sinks and pumps are closed, and then the outputs are committed."""
        with self.outputs:
            stats = self.job.stats and self.outputs.add(self.job.stats, json=True)
            with self._open:
                yield
            if stats:
                stats.begin().write_text(json.dumps(self.report.statistics(), indent=2) + "\n")
        self.report.written = [output.path for output in self.outputs.all]

    def open(self) -> Pump:
        source = interruptibly(lambda: open_source(self.job.source, self.job.reading, self.stop), self.stop)
        pump = self._open.enter_context(Pump(source, self.stop))
        self.report.notes += source.notes
        if isinstance(source, FolderSource):
            self.outputs.protect(source.paths)
        return pump

    def own(self, part: Closable) -> Closable:
        """Close `part` when the job ends, however it ends."""
        self._open.callback(part.close)
        return part

    def default_output(self, source: Source, kind: str) -> str:
        """./NAME.KIND.mp4, or .png for a picture. Nothing of a URL goes into a name."""
        path = local_path(self.job.source)
        name = "stream" if path is None else path.absolute().name if path.is_dir() else path.stem
        return f"{name}.{kind}{'.png' if source.still else '.mp4'}"

    def deliver(
        self,
        pump: Pump,
        items: Iterable[Item],
        sinks: Sequence[Sink[Item]],
        activity: str,
        *,
        keeps: bool = True,
    ) -> None:
        """Write every item to every sink. `keeps` is false for a pass that writes no output."""
        source, report = pump.source, self.report
        report.begin_pass(activity, source.expected_frames)
        report.connected = lambda: source.connected
        # Stopping is how a live run or a mere preview ends.
        ends_by_stopping = source.live or (keeps and self.job.show and not self.outputs.all)
        try:
            for item in self._blameless(items):
                with recording(item.source.laps):
                    for sink in sinks:
                        sink.write(item)
                self.outputs.worth_keeping = keeps
                report.count(item.source.laps, item.source.arrived)
                report.dropped, report.reconnects = source.dropped, source.reconnects
        except StoppedError:
            if not ends_by_stopping:
                raise
        report.damage = source.damage_report

    def _blameless(self, items: Iterable[Item]) -> Iterator[Item]:
        """What fails in making an item, as a caller's method may, is no failure to write."""
        try:
            yield from items
        except Exception as error:
            self.outputs.blameless = error
            raise
