"""`streamsal run`: overlay, maps, annotations and preview in one pass."""

from contextlib import ExitStack, closing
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


@dataclass(frozen=True, kw_only=True)
class RunJob(Job):
    maps: Path | None = None
    annotations: Path | None = None
    format: FormatName | None = None
    frames: Path | None = None
    drawing: Drawing = field(default_factory=Drawing)
    labelling: Labelling = field(default_factory=Labelling)

    def perform(self, session: Session) -> None:
        outputs, report = session.outputs, session.report
        with session.writing(), ExitStack() as stack:
            destination = Destination(self.output, self.encoder, outputs) if self.output else None
            maps = self.maps and add_maps(outputs, self.maps)
            frames = self.frames and outputs.add(self.frames, FRAMES)
            annotations = self.annotations and outputs.add(self.annotations)
            kind = annotations and FORMATS[self.format or format_named_by(annotations.path)]

            pump = stack.enter_context(session.open())
            source, sinks = pump.source, list[Sink[Frame]]()

            def add(sink: Sink[Frame]) -> None:
                sinks.append(stack.enter_context(closing(sink)))

            unnamed = not (destination or maps or frames or annotations or self.show)
            if self.show or (unnamed and source.live):
                controls = stack.enter_context(closing(RunControls(pump, self.analysis, self.drawing)))
                add(Preview(source, controls, session.stop))
            elif unnamed:
                destination = Destination(session.default_output(source, "saliency"), self.encoder, outputs)
            if destination:
                size = rendered_size(source.width, source.height, self.drawing)
                writer = destination.open(
                    source, size, report.notes, session.stop, transparent=self.drawing.view == "cutout"
                )
                add(DrawnSink(partial(render, drawing=self.drawing, transparent=writer.transparent), writer))
            if maps:
                add(open_maps(maps, source))
            if frames:
                folder = frames.begin(in_place=source.live)
                add(
                    FolderSink(
                        folder,
                        FRAMES,
                        lambda frame: frame.image,
                        self.reading.thread_count,
                        self.labelling.every,
                    )
                )
            if annotations and kind:
                add(
                    kind(
                        annotations.begin(in_place=source.live),
                        source,
                        self.labelling,
                        frames_saved=bool(frames),
                    )
                )

            analysed = pump.analysed(Analyser(self.analysis))
            if annotations or self.drawing.boxes:
                analysed = Tracker(self.labelling).tracked(analysed, live=source.live)
            session.deliver(pump, analysed, sinks, "Analysing")
