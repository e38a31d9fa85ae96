"""`streamsal run`."""

from pathlib import Path
from typing import Annotated

from streamsal.cli import flags
from streamsal.cli.flags import option
from streamsal.opencv import own_process
from streamsal.options import Drawing, Encoder, Labelling, Reading, require


def run(
    source: flags.Source,
    output: flags.Output = None,
    maps: Annotated[
        Path | None, option("Lossless maps: a folder, a .mkv, or for a picture a .png.", "PATH")
    ] = None,
    annotations: Annotated[
        Path | None, option("Tracked objects: .jsonl, .xml, .txt or .json.", "PATH")
    ] = None,
    show: flags.Show = False,
    stats: flags.Stats = None,
    method: flags.Method = "fpisa",
    raw: flags.Raw = False,
    soft: flags.Soft = False,
    view: flags.View = Drawing.view,
    opacity: flags.Opacity = Drawing.opacity,
    mirror: flags.Mirror = False,
    boxes: flags.Boxes = False,
    format: flags.Format = None,
    frames: Annotated[
        Path | None, option("Write the annotated frames as the JPEGs that COCO names.", "FOLDER")
    ] = None,
    label: flags.Label = Labelling.label,
    threshold: flags.Threshold = Labelling.threshold,
    min_area: flags.MinArea = Labelling.min_area,
    every: flags.Every = 1,
    start: flags.Start = "0",
    duration: flags.Duration = None,
    max_frames: flags.MaxFrames = None,
    fps: flags.Fps = None,
    camera_size: flags.CameraSize = None,
    transport: flags.RtspTransport = "tcp",
    wait: flags.Wait = False,
    codec: flags.Codec = None,
    crf: flags.Crf = None,
    preset: flags.Preset = None,
    threads: flags.Threads = None,
    overwrite: flags.Overwrite = False,
    quiet: flags.Quiet = False,
) -> int:
    """Write an overlay, maps or annotations, or preview.

    With no output named, a live source opens the window, and a file is written to NAME.saliency.mp4.
    """
    require(annotations or not format, "--format needs --annotations PATH.")
    own_process()
    from streamsal.analyser import Analysis
    from streamsal.cli.console import watch
    from streamsal.jobs.run import RunJob

    job = RunJob(
        source=source,
        output=output,
        maps=maps,
        annotations=annotations,
        format=format,
        frames=frames,
        show=show,
        stats=stats,
        overwrite=overwrite,
        analysis=Analysis(method, raw, soft),
        reading=Reading.parsed(
            start,
            duration,
            fps,
            camera_size,
            max_frames=max_frames,
            transport=transport,
            wait=wait,
            threads=threads,
        ),
        drawing=Drawing(view=view, opacity=opacity, mirror=mirror, boxes=boxes),
        labelling=Labelling(label=label, threshold=threshold, min_area=min_area, every=every),
        encoder=Encoder(codec=codec, crf=crf, preset=preset),
    )
    return watch(job, quiet=quiet)
