"""`streamsal bench`."""

from typing import Annotated, Any, cast, get_args

import typer

from streamsal.cli import flags
from streamsal.cli.flags import option
from streamsal.image.opencv import own_process
from streamsal.options.parsing import parse_list
from streamsal.options.table import METHOD_NAMES, RunOptions
from streamsal.settings import AnalysisSettings, FeatureName, MethodName, ReadSettings

_METHODS, _FEATURES = get_args(MethodName), get_args(FeatureName)


@flags.taking(RunOptions, "raw", "overwrite")
def bench(
    source: Annotated[
        str | None, typer.Argument(metavar="[SOURCE]", help="What to time on. A drawn 720p scene by default.")
    ] = None,
    method: Annotated[list[str] | None, option(f"Any of {METHOD_NAMES}.", "NAME,…")] = None,
    feature: Annotated[list[str] | None, option(f"Any of {', '.join(_FEATURES)}.", "NAME,…")] = None,
    max_frames: Annotated[int, option("How many frames to time.", "N")] = 100,
    json_path: flags.Json = None,
    *,
    quiet: flags.Quiet = False,
    **options: Any,
) -> None:
    """Time methods, features and their stages on this machine. With none named, all are timed.

    Frames are decoded beforehand, and worked on by one thread up to the full-size map or picture.
    """
    methods = parse_list(method or (), "method", _METHODS)
    features = parse_list(feature or (), "feature", _FEATURES)
    if not (methods or features):
        methods, features = _METHODS, _FEATURES
    reading = ReadSettings(max_frames=max_frames)
    own_process()
    from streamsal.analysis.analyser import Analyser
    from streamsal.cli.console import announcing_compiles, stage_table
    from streamsal.cli.figures import figures_writer
    from streamsal.cli.terminal import console, say
    from streamsal.evaluation.speed import sample_pictures, time_work
    from streamsal.evaluation.works import Work, feature_work
    from streamsal.sinks.staging import Staging
    from streamsal.sources.opening import local_path

    with (
        announcing_compiles(quiet=quiet),
        Staging([local_path(source) if source else None], overwrite=options["overwrite"]) as staging,
    ):
        write_figures = figures_writer(json_path, staging)
        pictures = sample_pictures(source, reading)
        width, height = pictures[0].width, pictures[0].height

        def timed(name: str, work: Work) -> dict[str, object]:
            report = time_work(work, pictures, max_frames)
            if not (quiet and json_path):
                say(
                    f"{name} at {width}x{height}: {report.latency.mean_ms:.2f} ms, {report.fps:.0f} fps",
                    "bold",
                )
                console.print(stage_table(report), "")
            return {
                "mean_ms": round(report.latency.mean_ms, 3),
                "fps": round(report.fps, 1),
                "stages": report.statistics()["stages"],
            }

        write_figures(
            {
                "width": width,
                "height": height,
                "frames": max_frames,
                "raw": options["raw"],
                "methods": {
                    name: timed(name, Work(Analyser(AnalysisSettings(name, options["raw"]))))
                    for name in methods
                },
                "features": {name: timed(name, feature_work(cast(FeatureName, name))) for name in features},
            }
        )
