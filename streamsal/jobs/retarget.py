"""`retarget`: plan from one pass over the video, and render in a second."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any, NamedTuple, cast

from streamsal.analysis.analyser import Analyser
from streamsal.analysis.following.follower import Follower
from streamsal.errors import require
from streamsal.image.drawing import side_by_side_size
from streamsal.image.picture import Box
from streamsal.jobs.analysis_controls import AnalysisControls
from streamsal.jobs.feed import Feed
from streamsal.jobs.painter import Painter
from streamsal.jobs.session import Session
from streamsal.jobs.steering import steered
from streamsal.pipeline.report import Shots
from streamsal.reframing.edited import EditedPath
from streamsal.reframing.framing import Choice, Framed, Framing, natural_size
from streamsal.reframing.live import LiveFramer
from streamsal.reframing.planner import planned
from streamsal.reframing.pointing import Pointing
from streamsal.reframing.survey import Survey
from streamsal.sinks.crops import CropsOutput
from streamsal.sinks.rendered import ViewOutput
from streamsal.sinks.sink import Context, DrawnSink, Output, Sink
from streamsal.sinks.staging import write_errors_explained
from streamsal.sources.description import SourceFrame

_NO_SHAPE = "Say what shape to make, as in --aspect 9:16, or add --zoom."
_OVERRULED = "The lines of --from-crops overrule --follow. Remove those of the shot that you point at."


class _Line(NamedTuple):
    """What is planned for a frame."""

    number: int
    time: float
    framing: Framing
    choice: Choice


def retarget(session: Session) -> None:
    settings, reframing = session.settings, session.settings.reframing
    require(reframing.ratio or reframing.from_crops or reframing.zoom > 1, _NO_SHAPE)
    require(
        reframing.mode != "warp"
        or not (session.outputs.keys() & {"crops", "review"} or reframing.from_crops),
        "A warp keeps the whole picture, so it has no crop path and no review. Choose another mode.",
    )
    edited = EditedPath(reframing.from_crops) if reframing.from_crops else None
    feed = session.open()
    with steered(settings, feed.info, session.report.note) as follower:
        _Retargeting(session, feed, follower, edited).perform()


class _Retargeting:
    def __init__(self, session: Session, feed: Feed, follower: Follower, edited: EditedPath | None) -> None:
        self._session, self._feed, self._follower, self._edited = session, feed, follower, edited
        self._settings, source = session.settings.reframing, feed.info
        if edited:
            edited.fit_to(source)
        aspect = self._settings.ratio or (edited and edited.aspect)
        require(aspect or self._settings.zoom > 1, _NO_SHAPE)
        self._aspect = aspect or source.first_content.width / source.first_content.height
        default = session.default_output(source, "retarget")
        self._outputs: list[Output[Any]] = [default] if default else [*session.outputs.values()]
        for output in self._outputs:
            if isinstance(output, ViewOutput):
                session.rehearse(source, output, self._size(source.first_content))
        self._shots = session.report.shots = Shots()

    def _size(self, content: Box) -> tuple[int, int]:
        content = (self._edited and self._edited.own_content) or content
        return self._settings.size or natural_size(content, self._aspect)

    def perform(self) -> None:
        session, feed, edited, source = self._session, self._feed, self._edited, self._feed.info
        if edited and (not source.local or (edited.is_complete and "review" not in session.outputs)):
            self._render(feed, self._as_edited(edited), source.first_content, source.transparent)
        elif not source.local:  # It can be read only once.
            analysis = AnalysisControls(session.settings, self._follower)
            session.report.method = lambda: analysis.running.name
            items = map(
                LiveFramer(self._settings, self._aspect).framed, feed.analysed(lambda: analysis.analyser)
            )
            self._render(feed, items, source.first_content, source.transparent, analysis)
        else:
            self._in_two_passes()

    def _as_edited(self, edited: EditedPath) -> Iterator[Framed]:
        once = "This source can be read only once, so its cuts are not known in time"
        require(edited.is_explicit, f'{once}. Give "frame" and whole windows on every line of the path.')
        if edited.has_gaps:
            self._session.report.note(f"{once}, and the window moves from keyframe to keyframe across them.")
        if self._follower.take_due(inf):
            self._session.report.note(_OVERRULED)
        return (
            Framed(frame, edited.framing(frame.index), Choice(frame.shot.number + 1, "edited"))
            for frame in self._feed.decoded()
        )

    def _in_two_passes(self) -> None:
        session, feed, reading = self._session, self._feed, self._session.settings.reading
        if self._edited and (part := self._edited.part_to_survey(reading)) != reading:
            feed = session.open(part)
        survey = session.attach(feed.info, self._survey)
        analyser = Analyser(
            session.settings.analysis, ignore=session.settings.steering.ignore, coarse_only=True
        )
        session.deliver(feed, feed.analysed(lambda: analyser), [survey], "Analysing", last=False)
        survey.end_shot()
        lines = self._lines(survey)
        if session.outputs.keys() == {"crops"} and feed is self._feed and not session.settings.previewed:
            with write_errors_explained():
                crops = session.attach(feed.info, cast(CropsOutput, session.outputs["crops"]).open)
                for line in lines:
                    crops.write_line(*line)
                    self._shots.add(line.choice.shot, line.choice.doubtful)
            return
        feed = session.open(replace(reading, finds_shots=False))
        self._render(feed, _paired(feed.decoded(), lines), survey.usual_content, survey.transparent)

    def _survey(self, context: Context) -> Survey:
        pointing = Pointing(self._follower, context.note, context.stop) if self._follower.unreached else None
        return Survey(self._settings, self._aspect, pointing)

    def _lines(self, survey: Survey) -> Iterator[_Line]:
        edited = self._edited
        keyframes = edited.divided(survey.shots, self._session.report.note) if edited else []
        for number, shot in enumerate(survey.shots, 1):
            choice, framings = planned(number, shot, self._settings)
            if edited and len(keys := keyframes[number - 1]):
                if shot.pointed:
                    self._session.report.note(_OVERRULED)
                choice, framings = Choice(number, "edited"), edited.mended(keys, shot, framings)
            for index, time, framing in zip(shot.numbers, shot.profile.times.tolist(), framings, strict=True):
                yield _Line(index, time, framing, choice)

    def _render(
        self,
        feed: Feed,
        items: Iterable[Framed],
        content: Box,
        transparent: bool,
        analysis: AnalysisControls | None = None,
    ) -> None:
        session, source, size = self._session, feed.info, self._size(content)
        sinks = session.attach_preview(source, Painter(size, self._settings.split, analysis=analysis))
        for one in self._outputs:
            if isinstance(one, ViewOutput):
                sinks.append(session.attach(source, partial(_rendering, one, size, transparent)))
            else:
                sinks.append(session.attach(source, one.open))
        session.deliver(feed, map(self._counted, items), sinks, "Rendering")

    def _counted(self, item: Framed) -> Framed:
        self._shots.add(item.choice.shot, item.choice.doubtful)
        return item


def _paired(frames: Iterator[SourceFrame], lines: Iterator[_Line]) -> Iterator[Framed]:
    """The plan may begin earlier and end later than the frames."""
    line = next(lines)
    for frame in frames:
        while line.number < frame.index and (following := next(lines, None)):
            line = following
        yield Framed(frame, line.framing, line.choice)


def _rendering(video: ViewOutput, size: tuple[int, int], transparent: bool, context: Context) -> Sink[Framed]:
    source, split = context.source, context.settings.reframing.split
    whole = side_by_side_size((source.width, source.height), size) if split else size
    writer = video.writer(context, whole, transparent=transparent and not split)
    return DrawnSink(Painter(size, split, writer.transparent and transparent).draw, writer)
