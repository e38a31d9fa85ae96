"""`run`: overlay, maps, annotations and preview in one pass."""

from streamsal.errors import require
from streamsal.jobs.controls import RunControls
from streamsal.jobs.session import Session
from streamsal.jobs.steering import steered
from streamsal.tracking.tracker import Tracker


def run(session: Session) -> None:
    settings = session.settings
    require(
        settings.outputs.keys() & {"annotations", "dataset"} or not settings.annotation.format,
        "--format needs --annotations PATH.",
    )
    feed = session.open()
    source = feed.info
    with steered(settings, source, session.report.note) as follower:
        controls = RunControls(settings, follower)
        session.report.method = lambda: controls.running.name
        default = session.default_output(source, "saliency")
        outputs = [default] if default else [*session.outputs.values()]

        sinks = [session.attach_window(source, controls)] if session.shows_window(source) else []
        sinks += [session.attach(source, output.open) for output in outputs]
        frames = feed.analysed(lambda: controls.analyser)
        if settings.view.boxes or any(output.needs_objects for output in outputs):
            frames = Tracker(settings.annotation, follower.numbers_given).tracked(frames, live=source.live)
        session.deliver(feed, frames, sinks, "Analysing")
