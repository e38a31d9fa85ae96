"""`streamsal retarget`: plan from one pass over the video, and render in a second."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from streamsal.analyser import Analyser
from streamsal.errors import UsageError
from streamsal.jobs.session import Job, Session
from streamsal.options import Reframing, require
from streamsal.picture import Box
from streamsal.pump import Pump
from streamsal.reframing.crop import plan_crop
from streamsal.reframing.crops_file import CropsWriter, EditedPath
from streamsal.reframing.framing import Framed, beside_source, natural_size, reframed
from streamsal.reframing.live import LiveCamera
from streamsal.reframing.pad import plan_pad
from streamsal.reframing.profiles import Survey
from streamsal.reframing.warp import plan_warp
from streamsal.secrets import require_file_name
from streamsal.sinks.destination import Destination
from streamsal.sinks.preview import Preview
from streamsal.sinks.sink import DrawnSink, Sink
from streamsal.sinks.views import Rendered, side_by_side_size
from streamsal.timing import lap

PLANNERS = {"crop": plan_crop, "pad": plan_pad, "warp": plan_warp}


@dataclass
class _Painter:
    """Draws framed frames, for the output and for the window."""

    size: tuple[int, int]
    split: bool
    help = "v view"
    status = ""

    def press(self, key: str) -> None:
        self.split ^= key == "v"

    def draw(self, item: Framed, /, *, paused: bool = False) -> Rendered:
        picture = reframed(item.source.picture, item.framing, self.size)
        if self.split:
            picture = beside_source(item.source.picture, item.framing, picture)
        lap("reframe")
        return Rendered(picture)


@dataclass(frozen=True, kw_only=True)
class RetargetJob(Job):
    reframing: Reframing = field(default_factory=Reframing)
    split: bool = False
    crops: Path | None = None
    from_crops: Path | None = None

    def __post_init__(self) -> None:
        if self.from_crops:
            require_file_name(self.from_crops)
        require(self.reframing.ratio or self.from_crops, "Say what shape to make, as in --aspect 9:16.")
        if self.reframing.mode == "warp" and (self.crops or self.from_crops):
            raise UsageError("A warp keeps the whole picture, so it has no crop path. Choose crop or pad.")

    def perform(self, session: Session) -> None:
        outputs, own = session.outputs, session.own
        with session.writing():
            edited = EditedPath(self.from_crops) if self.from_crops else None
            outputs.protect([self.from_crops] if self.from_crops else [])
            destination = Destination(self.output, self.encoder, outputs) if self.output else None
            crops = self.crops and outputs.add(self.crops, json=True)
            pump = session.open()
            source = pump.source
            unnamed = not (destination or crops or self.show)
            if unnamed and not source.live:
                destination = Destination(session.default_output(source, "retarget"), self.encoder, outputs)
            if destination:
                destination.check(source)

            if edited:
                size, items = self._edited_size(edited), _as_edited(pump, edited)
            elif source.local:
                survey = self._survey(session, pump)
                framings = chain.from_iterable(map(PLANNERS[self.reframing.mode], survey.shots))
                if crops and not (destination or self.show):
                    own(CropsWriter(crops.begin())).write_path(source.first_index, survey.times, framings)
                    return
                pump = session.open()
                size, items = self._size_for(survey.usual_content), map(Framed, pump.decoded(), framings)
            else:
                size, items = self._size_for(source.first_content), self._followed(pump)

            source, sinks = pump.source, list[Sink[Framed]]()
            if self.show or (unnamed and source.live):
                sinks.append(own(Preview(source, _Painter(size, self.split), session.stop)))
            if destination:
                shown = side_by_side_size((source.width, source.height), size) if self.split else size
                writer = destination.open(source, shown, session.report.notes, session.stop)
                sinks.append(own(DrawnSink(_Painter(size, self.split).draw, writer)))
            if crops:
                sinks.append(own(CropsWriter(crops.begin(in_place=source.live))))
            session.deliver(pump, items, sinks, "Rendering")

    def _survey(self, session: Session, pump: Pump) -> Survey:
        survey = Survey(self.reframing.ratio or 1)
        session.deliver(pump, pump.analysed(Analyser(self.analysis)), [survey], "Analysing", keeps=False)
        return survey

    def _followed(self, pump: Pump) -> Iterator[Framed]:
        camera = LiveCamera(self.reframing.mode, self.reframing.ratio or 1)
        for frame in pump.analysed(Analyser(self.analysis)):
            yield Framed(frame.source, camera.framing(frame))

    def _size_for(self, content: Box) -> tuple[int, int]:
        return self.reframing.size or natural_size(content, self.reframing.ratio or 1)

    def _edited_size(self, edited: EditedPath) -> tuple[int, int]:
        width, height = edited.usual_size
        window = Box(0, 0, round(width), round(height))
        return self.reframing.size or natural_size(window, self.reframing.ratio or width / height)


def _as_edited(pump: Pump, edited: EditedPath) -> Iterator[Framed]:
    for frame in pump.decoded():
        yield Framed(frame, edited.framing(frame.index, frame.picture.width, frame.picture.height))
