"""`streamsal batch`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from streamsal.cli import flags
from streamsal.cli.flags import option
from streamsal.options import Drawing, Encoder, Labelling, Product, Reading, Reframing, require


def batch(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Searched for videos and pictures, with its subfolders.")
    ],
    output: Annotated[Path, option("The folder that mirrors FOLDER.", "FOLDER", "-o", "--output")],
    write: Annotated[
        list[str] | None, option("Any of overlay (the default), maps, annotations, retarget.", "WHAT,…")
    ] = None,
    jobs: Annotated[int | None, option("Worker processes. One for each core by default.", "N")] = None,
    scheduler: Annotated[
        str | None, option("Run on the Dask cluster with this scheduler.", "ADDRESS")
    ] = None,
    method: flags.Method = "fpisa",
    raw: flags.Raw = False,
    soft: flags.Soft = False,
    view: flags.View = Drawing.view,
    opacity: flags.Opacity = Drawing.opacity,
    mirror: flags.Mirror = False,
    boxes: flags.Boxes = False,
    format: flags.Format = None,
    label: flags.Label = Labelling.label,
    threshold: flags.Threshold = Labelling.threshold,
    min_area: flags.MinArea = Labelling.min_area,
    every: flags.Every = 1,
    aspect: flags.Aspect = None,
    size: flags.Size = None,
    mode: flags.Mode = "crop",
    start: flags.Start = "0",
    duration: flags.Duration = None,
    max_frames: flags.MaxFrames = None,
    codec: flags.Codec = None,
    crf: flags.Crf = None,
    preset: flags.Preset = None,
    threads: Annotated[
        int | None, option("Threads for each file. By default the workers share the cores.", "N")
    ] = None,
    overwrite: Annotated[
        bool, option("Also replace files that this batch did not write.", None, "--overwrite")
    ] = False,
    quiet: flags.Quiet = False,
) -> int:
    """Process many files, here or on a Dask cluster.

    Running it again does only what is missing, or whose input or settings have changed.
    """
    products = flags.listed(write, Product, "output") or ["overlay"]
    require(
        "retarget" not in products or aspect or size, "--write retarget needs a shape, as in --aspect 9:16."
    )
    require(not (raw and soft), "Choose --raw or --soft, not both.")
    require(jobs is None or jobs > 0, "--jobs must be at least 1.")
    require(
        not scheduler or find_spec("distributed"), '--scheduler needs Dask: pip install "dask[distributed]"'
    )
    from streamsal.batch.dispatch import dispatch
    from streamsal.batch.tasks import Recipe, find_tasks
    from streamsal.cli.batch_console import watch_batch

    recipe = Recipe(
        products=tuple(products),
        method=method,
        raw=raw,
        soft=soft,
        format=format or "jsonl",
        overwrite=overwrite,
        reading=Reading.parsed(start, duration, max_frames=max_frames, threads=threads),
        drawing=Drawing(view=view, opacity=opacity, mirror=mirror, boxes=boxes),
        encoder=Encoder(codec=codec, crf=crf, preset=preset),
        labelling=Labelling(label=label, threshold=threshold, min_area=min_area, every=every),
        reframing=Reframing.parsed(aspect, size, mode),
    )
    tasks = find_tasks(folder, output, recipe)
    return watch_batch(dispatch(tasks, jobs, scheduler), len(tasks), quiet=quiet)
