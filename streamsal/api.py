"""The jobs of the command line, for Python. Keywords mean what the options of the same names do."""

import threading
import warnings
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Unpack

from streamsal.analysis.analyser import Analyser
from streamsal.analysis.methods import Method
from streamsal.errors import DamagedInputWarning
from streamsal.jobs.batch.dispatch import run_batch
from streamsal.jobs.batch.tasks import Outcome
from streamsal.jobs.feed import Feed
from streamsal.jobs.run import run as run_job
from streamsal.jobs.session import Job, perform
from streamsal.jobs.steering import steered
from streamsal.options import table
from streamsal.options.convert import batch_settings, job_settings, listing_keywords
from streamsal.options.table import PathName, PathNames
from streamsal.pipeline.report import Progress, Report
from streamsal.settings import Address, AnalysisSettings, JobSettings, ModeName, ReframeSettings
from streamsal.tracking.frame import Frame
from streamsal.tracking.tracker import Tracker

OnProgress = Callable[[Progress], object]


@listing_keywords(table.StreamKeywords)
def stream(
    source: Address,
    method: str | Method = AnalysisSettings.method,
    raw: bool = False,
    **options: Unpack[table.StreamKeywords],
) -> Generator[Frame]:
    """Yield the frames of a file, picture, folder, camera or URL, each with its saliency.

    A file gives every frame, and a live source its newest. Leaving the loop closes the source. A damaged
    file gives the frames that can be decoded, and then a `DamagedInputWarning`.
    """
    return _frames(job_settings(table.StreamOptions, source, {"method": method, "raw": raw, **options}))


def _frames(settings: JobSettings) -> Generator[Frame]:
    with (
        Feed(settings.source, settings.reading) as feed,
        steered(settings, feed.info, warnings.warn) as follower,
    ):
        for note in feed.info.notes:
            warnings.warn(note, stacklevel=2)
        analyser = Analyser(settings.analysis, ignore=settings.steering.ignore, follower=follower)
        tracker = Tracker(settings.annotation, follower.numbers_given)
        yield from tracker.tracked(feed.analysed(lambda: analyser), live=feed.info.live)
    if damage := feed.status().damage:
        warnings.warn(damage, DamagedInputWarning, stacklevel=2)


@listing_keywords(table.RunKeywords)
def run(
    source: Address,
    output: PathNames | None = None,
    *,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
    **options: Unpack[table.RunKeywords],
) -> list[Path]:
    """Write an overlay, maps or annotations, or preview. Returns the files written.

    `progress` is called after each frame. Setting `stop` ends a live run with whole files, and makes any
    other raise `StoppedError`.
    """
    return _performed(
        run_job, job_settings(table.RunOptions, source, {"output": output, **options}), progress, stop
    )


@listing_keywords(table.RetargetKeywords)
def retarget(
    source: Address,
    output: PathNames | None = None,
    aspect: str | float | None = None,
    mode: ModeName = ReframeSettings.mode,
    *,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
    **options: Unpack[table.RetargetKeywords],
) -> list[Path]:
    """Change the aspect ratio of a video or picture and keep its subject. Otherwise as `run`."""
    from streamsal.jobs.retarget import retarget as job  # Its solver takes a while to import.

    given = {"output": output, "aspect": aspect, "mode": mode, **options}
    return _performed(job, job_settings(table.RetargetOptions, source, given), progress, stop)


@listing_keywords(table.BatchOptions)
def batch(
    folder: PathName,
    output: PathName,
    *,
    progress: OnProgress | None = None,
    stop: threading.Event | None = None,
    **options: Unpack[table.BatchOptions],
) -> dict[Path, Outcome]:
    """Process every video and picture under `folder`. Returns each one's outcome, by its path within it.

    A file that fails does so alone, and raises nothing. Setting `stop` raises `StoppedError`.
    """
    settings = batch_settings(options)
    return run_batch(Path(folder), Path(output), settings, progress or (lambda _: None), stop, warnings.warn)


def _performed(
    job: Job, settings: JobSettings, progress: OnProgress | None, stop: threading.Event | None
) -> list[Path]:
    report = Report(progress, lambda note: warnings.warn(note, stacklevel=2))
    written = perform(job, settings, report, stop)
    if damage := report.status().damage:
        warnings.warn(damage, DamagedInputWarning, stacklevel=3)
    return written
