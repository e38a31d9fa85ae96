"""`run`: overlay, maps, annotations and preview in one pass."""

from streamsal.errors import require
from streamsal.jobs.analysis_controls import AnalysisControls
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
        analysis = AnalysisControls(settings, follower)
        session.report.method = lambda: analysis.running.name
        default = session.default_output(source, "saliency")
        outputs = [default] if default else [*session.outputs.values()]

        sinks = session.attach_preview(source, RunControls(settings.view, analysis))
        sinks += [session.attach(source, output.open) for output in outputs]
        frames = feed.analysed(lambda: analysis.analyser)
        if settings.view.boxes or any(output.needs_objects for output in outputs):
            frames = Tracker(settings.annotation, follower.numbers_given).tracked(frames, live=source.live)
        session.deliver(feed, frames, sinks, "Analysing")
