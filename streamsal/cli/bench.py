"""`streamsal bench`."""

from pathlib import Path
from typing import Annotated, get_args

import typer

from streamsal.cli import flags
from streamsal.cli.flags import option
from streamsal.opencv import own_process
from streamsal.options import MethodName, require


def bench(
    source: Annotated[
        str | None, typer.Argument(metavar="[SOURCE]", help="What to time on. A drawn 720p scene by default.")
    ] = None,
    method: Annotated[list[str] | None, option("fpisa, pisa or sbd. All three by default.", "NAME,…")] = None,
    raw: flags.Raw = False,
    max_frames: Annotated[int, option("How many frames to time.", "N")] = 100,
    json_path: flags.Json = None,
    overwrite: flags.Overwrite = False,
    quiet: flags.Quiet = False,
) -> None:
    """Time methods and stages on this machine.

    Frames are decoded beforehand and analysed on one thread, up to the full-size map.
    """
    methods = flags.listed(method, MethodName, "method") or get_args(MethodName)
    require(max_frames > 0, "The number of frames must be at least 1.")
    own_process()
    from streamsal.analyser import Analysis
    from streamsal.cli.console import announce_compiling, stage_table
    from streamsal.cli.terminal import console, say, write_json
    from streamsal.evaluation.speed import sample_pictures, time_analysis
    from streamsal.sinks.staging import Outputs
    from streamsal.sources.opening import local_path

    if not quiet:
        announce_compiling()
    with Outputs([local_path(source) if source else None], overwrite=overwrite) as outputs:
        json_file = outputs.add(Path(json_path), json=True) if json_path and json_path != "-" else None
        pictures = sample_pictures(source, max_frames)
        width, height = pictures[0][0].width, pictures[0][0].height
        figures = {}
        for name in methods:
            report = time_analysis(Analysis(name, raw), pictures, max_frames)
            figures[name] = {
                "mean_ms": round(report.latency.mean_ms, 3),
                "fps": round(report.fps, 1),
                "stages": report.statistics()["stages"],
            }
            if not (quiet and json_path):
                say(
                    f"{name} at {width}x{height}: {report.latency.mean_ms:.2f} ms, {report.fps:.0f} fps",
                    "bold",
                )
                console.print(stage_table(report), "")
        if json_path:
            write_json(
                {"width": width, "height": height, "frames": max_frames, "raw": raw, "methods": figures},
                json_file.begin() if json_file else None,
            )
