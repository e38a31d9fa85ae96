"""`streamsal bench`."""

from typing import Annotated, Any, get_args

import typer

from streamsal.cli import flags
from streamsal.cli.flags import option
from streamsal.image.opencv import own_process
from streamsal.options.parsing import parse_list
from streamsal.options.table import METHOD_NAMES, RunOptions
from streamsal.settings import AnalysisSettings, MethodName, ReadSettings


@flags.taking(RunOptions, "raw", "overwrite")
def bench(
    source: Annotated[
        str | None, typer.Argument(metavar="[SOURCE]", help="What to time on. A drawn 720p scene by default.")
    ] = None,
    method: Annotated[list[str] | None, option(f"Any of {METHOD_NAMES}. All by default.", "NAME,…")] = None,
    max_frames: Annotated[int, option("How many frames to time.", "N")] = 100,
    json_path: flags.Json = None,
    *,
    quiet: flags.Quiet = False,
    **options: Any,
) -> None:
    """Time methods and stages on this machine.

    Frames are decoded beforehand and analysed on one thread, up to the full-size map.
    """
    methods = parse_list(method or (), "method", get_args(MethodName)) or get_args(MethodName)
    reading = ReadSettings(max_frames=max_frames)
    own_process()
    from streamsal.analysis.analyser import Analyser
    from streamsal.cli.console import announce_compiling, stage_table
    from streamsal.cli.figures import figures_writer
    from streamsal.cli.terminal import console, say
    from streamsal.evaluation.speed import sample_pictures, time_analysis
    from streamsal.sinks.staging import Staging
    from streamsal.sources.opening import local_path

    if not quiet:
        announce_compiling()
    with Staging([local_path(source) if source else None], overwrite=options["overwrite"]) as staging:
        write_figures = figures_writer(json_path, staging)
        pictures = sample_pictures(source, reading)
        width, height = pictures[0].width, pictures[0].height
        figures = {}
        for name in methods:
            report = time_analysis(Analyser(AnalysisSettings(name, options["raw"])), pictures, max_frames)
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
        write_figures(
            {
                "width": width,
                "height": height,
                "frames": max_frames,
                "raw": options["raw"],
                "methods": figures,
            }
        )
