"""`stream` and `retarget`: the jobs of the command line, for Python."""

import os
import warnings
from collections.abc import Generator
from pathlib import Path

from streamsal.analyser import Analyser, Analysis
from streamsal.annotation.tracker import Tracker
from streamsal.errors import DamagedInputWarning
from streamsal.frame import Frame
from streamsal.methods import Method
from streamsal.options import Encoder, Labelling, ModeName, Reading, Reframing, Size, Transport
from streamsal.pump import Pump
from streamsal.sources.opening import Address, open_source

PathName = str | os.PathLike[str]


def stream(
    source: Address,
    method: str | Method = "fpisa",
    raw: bool = False,
    *,
    soft: bool = False,
    start: float | str = 0,
    duration: float | str | None = None,
    max_frames: int | None = None,
    fps: float | str | None = None,
    camera_size: Size | None = None,
    transport: Transport = "tcp",
    wait: bool = False,
    threads: int | None = None,
    threshold: float = Labelling.threshold,
    min_area: float = Labelling.min_area,
) -> Generator[Frame]:
    """Yield the frames of a file, picture, folder, camera or URL, each with its saliency.

    The arguments mean what the options of `streamsal run` do. A file gives every frame, and a live
    source its newest. Leaving the loop closes the source. A damaged file gives the frames that can
    be decoded, and then a `DamagedInputWarning`.
    """
    reading = Reading.parsed(
        start,
        duration,
        fps,
        camera_size,
        max_frames=max_frames,
        transport=transport,
        wait=wait,
        threads=threads,
    )
    return _frames(
        source,
        reading,
        Analyser(Analysis(method, raw, soft)),
        Tracker(Labelling(threshold=threshold, min_area=min_area)),
    )


def _frames(address: Address, reading: Reading, analyser: Analyser, tracker: Tracker) -> Generator[Frame]:
    with Pump(source := open_source(address, reading)) as pump:
        for note in source.notes:
            warnings.warn(note, stacklevel=2)
        yield from tracker.tracked(pump.analysed(analyser), live=source.live)
    if source.damage_report:
        warnings.warn(source.damage_report, DamagedInputWarning, stacklevel=2)


def retarget(
    source: Address,
    output: PathName | None = None,
    aspect: str | float | None = None,
    mode: ModeName = "crop",
    *,
    size: Size | None = None,
    method: str | Method = "fpisa",
    raw: bool = False,
    crops: PathName | None = None,
    from_crops: PathName | None = None,
    start: float | str = 0,
    duration: float | str | None = None,
    max_frames: int | None = None,
    fps: float | str | None = None,
    codec: str | None = None,
    crf: float | None = None,
    preset: str | None = None,
    threads: int | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Change the aspect ratio of a video or picture and keep its subject. Returns the files written.

    The arguments mean what the options of `streamsal retarget` do.
    """
    # The planner's solver takes a while to import, and `stream` has no use for it.
    from streamsal.jobs.retarget import RetargetJob
    from streamsal.jobs.session import Session

    job = RetargetJob(
        source=source,
        output=None if output is None else os.fspath(output),
        overwrite=overwrite,
        analysis=Analysis(method, raw),
        reading=Reading.parsed(start, duration, fps, max_frames=max_frames, threads=threads),
        encoder=Encoder(codec=codec, crf=crf, preset=preset),
        reframing=Reframing.parsed(aspect, size, mode),
        crops=None if crops is None else Path(crops),
        from_crops=None if from_crops is None else Path(from_crops),
    )
    job.perform(session := Session(job))
    for note in session.report.notes:
        warnings.warn(note, stacklevel=2)
    if session.report.damage:
        warnings.warn(session.report.damage, DamagedInputWarning, stacklevel=2)
    return session.report.written
