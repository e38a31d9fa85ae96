"""`retarget`: plan from one pass over the video, and render in a second."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import cast

import numpy as np

from streamsal.analysis.analyser import Analyser
from streamsal.errors import require
from streamsal.image.drawing import Rendered, side_by_side_size
from streamsal.image.picture import Box
from streamsal.image.transparency import as_picture, without_grey
from streamsal.jobs.feed import Feed
from streamsal.jobs.session import Session
from streamsal.pipeline.timing import lap
from streamsal.reframing.crop import plan_crop
from streamsal.reframing.edited import EditedPath
from streamsal.reframing.framing import Framed, beside_source, natural_size, reframed
from streamsal.reframing.live import LiveFramer
from streamsal.reframing.pad import plan_pad
from streamsal.reframing.profiles import Survey
from streamsal.reframing.warp import plan_warp
from streamsal.sinks.crops import CropsOutput
from streamsal.sinks.preview.window import Drag
from streamsal.sinks.rendered import ViewOutput
from streamsal.sinks.sink import Context, DrawnSink, Sink
from streamsal.sinks.staging import write_errors_explained

PLANNERS = {"crop": plan_crop, "pad": plan_pad, "warp": plan_warp}


@dataclass
class _Painter:
    """Draws framed frames, for the output and for the window."""

    size: tuple[int, int]
    split: bool
    transparent: bool = False
    help = "v view"
    status = ""

    def press(self, key: str) -> None:
        self.split ^= key == "v"

    def point(self, item: Framed, drag: Drag) -> None:
        pass

    def draw(self, item: Framed, /, *, paused: bool = False) -> Rendered:
        picture = reframed(item.source.picture, item.framing, self.size)
        alpha = None
        if self.split:
            picture = beside_source(item.source.picture, item.framing, picture)
        elif self.transparent:
            own = item.source.alpha
            alpha = np.full(self.size[::-1], 255, np.uint8)
            if own is not None:
                alpha = reframed(as_picture(own), item.framing, self.size, fill_brightness=1).planes[0]
                picture = without_grey(picture, alpha)
        lap("reframe")
        return Rendered(picture, alpha)

    def close(self) -> None:
        pass


def retarget(session: Session) -> None:
    settings, reframing = session.settings, session.settings.reframing
    crops = cast(CropsOutput | None, session.outputs.get("crops"))
    require(reframing.ratio or reframing.from_crops, "Say what shape to make, as in --aspect 9:16.")
    require(
        reframing.mode != "warp" or not (crops or reframing.from_crops),
        "A warp keeps the whole picture, so it has no crop path. Choose crop or pad.",
    )
    edited = EditedPath(reframing.from_crops) if reframing.from_crops else None
    feed, analyser = session.open(), Analyser(settings.analysis, ignore=settings.steering.ignore)
    settings.steering.check(feed.info.width, feed.info.height)
    video = cast(ViewOutput | None, session.outputs.get("output")) or session.default_output(
        feed.info, "retarget"
    )
    if video:
        session.rehearse(
            feed.info, video, reframing.size or natural_size(feed.info.first_content, reframing.ratio or 1)
        )

    ratio, transparent = reframing.ratio or 1, feed.info.transparent
    if edited:
        width, height = edited.usual_size
        content, ratio = Box(0, 0, round(width), round(height)), reframing.ratio or width / height
        items = _as_edited(feed, edited)
    elif not feed.info.local:  # It can be read only once.
        framer, content = LiveFramer(reframing.mode, ratio), feed.info.first_content
        items = (Framed(frame.source, framer.framing(frame)) for frame in feed.analysed(lambda: analyser))
    else:
        survey = Survey(ratio)
        session.deliver(feed, feed.analysed(lambda: analyser), [survey], "Analysing", last=False)
        framings = chain.from_iterable(map(PLANNERS[reframing.mode], survey.shots))
        if crops and not (video or settings.show):
            with write_errors_explained():
                session.attach(feed.info, crops.open).write_path(survey.numbers, survey.times, framings)
            return
        feed, transparent = session.open(), survey.transparent
        content, items = survey.usual_content, map(Framed, feed.decoded(), framings)

    source, size = feed.info, reframing.size or natural_size(content, ratio)
    sinks = (
        [session.attach_window(source, _Painter(size, reframing.split))]
        if session.shows_window(source)
        else []
    )
    if video:
        sinks.append(session.attach(source, lambda context: _rendering(video, context, size, transparent)))
    if crops:
        sinks.append(session.attach(source, crops.open))
    session.deliver(feed, items, sinks, "Rendering")


def _rendering(video: ViewOutput, context: Context, size: tuple[int, int], transparent: bool) -> Sink[Framed]:
    source, split = context.source, context.settings.reframing.split
    whole = side_by_side_size((source.width, source.height), size) if split else size
    writer = video.writer(context, whole, transparent=transparent and not split)
    return DrawnSink(_Painter(size, split, writer.transparent and transparent).draw, writer)


def _as_edited(feed: Feed, edited: EditedPath) -> Iterator[Framed]:
    for frame in feed.decoded():
        yield Framed(frame, edited.framing(frame.index, frame.picture.width, frame.picture.height))
