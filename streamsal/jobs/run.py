"""`streamsal run`: overlay, maps, annotations and preview in one pass."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from streamsal.analyser import Analyser
from streamsal.annotation.formats import FORMATS, format_named_by
from streamsal.annotation.tracker import Tracker
from streamsal.frame import Frame
from streamsal.jobs.controls import RunControls
from streamsal.jobs.session import Job, Session
from streamsal.options import Drawing, FormatName, Labelling
from streamsal.sinks.destination import Destination
from streamsal.sinks.maps import add_maps, open_maps
from streamsal.sinks.pictures import FRAMES, FolderSink
from streamsal.sinks.preview import Preview
from streamsal.sinks.sink import DrawnSink, Sink
from streamsal.sinks.views import render, rendered_size
from streamsal.sources.source import Source


@dataclass(frozen=True, kw_only=True)
class RunJob(Job):
    maps: Path | None = None
    annotations: Path | None = None
    format: FormatName | None = None
    frames: Path | None = None
    drawing: Drawing = field(default_factory=Drawing)
    labelling: Labelling = field(default_factory=Labelling)

    def perform(self, session: Session) -> None:
        outputs, own = session.outputs, session.own
        with session.writing():
            destination = Destination(self.output, self.encoder, outputs) if self.output else None
            maps = self.maps and add_maps(outputs, self.maps)
            frames = self.frames and outputs.add(self.frames, FRAMES)
            annotations = self.annotations and outputs.add(self.annotations)
            kind = annotations and FORMATS[self.format or format_named_by(annotations.path)]

            pump = session.open()
            source, sinks = pump.source, list[Sink[Frame]]()
            unnamed = not (destination or maps or frames or annotations or self.show)
            if self.show or (unnamed and source.live):
                controls = own(RunControls(pump, self.analysis, self.drawing))
                sinks.append(own(Preview(source, controls, session.stop)))
            elif unnamed:
                destination = Destination(session.default_output(source, "saliency"), self.encoder, outputs)
            if destination:
                sinks.append(own(self._rendering(destination, source, session)))
            if maps:
                sinks.append(own(open_maps(maps, source)))
            if frames:
                sinks.append(own(self._frame_saver(frames.begin(in_place=source.live))))
            if annotations and kind:
                path = annotations.begin(in_place=source.live and kind.grows)
                sinks.append(own(kind(path, source, self.labelling, frames_saved=bool(frames))))

            analysed = pump.analysed(Analyser(self.analysis))
            if annotations or self.drawing.boxes:
                analysed = Tracker(self.labelling).tracked(analysed, live=source.live)
            session.deliver(pump, analysed, sinks, "Analysing")

    def _rendering(self, destination: Destination, source: Source, session: Session) -> Sink[Frame]:
        size, cutout = rendered_size(source.width, source.height, self.drawing), self.drawing.view == "cutout"
        writer = destination.open(source, size, session.report.notes, session.stop, transparent=cutout)
        return DrawnSink(partial(render, drawing=self.drawing, transparent=writer.transparent), writer)

    def _frame_saver(self, folder: Path) -> Sink[Frame]:
        threads = self.reading.thread_count
        return FolderSink(folder, FRAMES, lambda frame: frame.image, threads, self.labelling.every)
