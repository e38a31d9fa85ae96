"""`streamsal eval`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from streamsal.cli import flags
from streamsal.cli.flags import option
from streamsal.errors import require
from streamsal.image.opencv import own_process
from streamsal.options.parsing import parse_list
from streamsal.options.table import METHOD_NAMES, RunOptions
from streamsal.settings import AnalysisSettings, MethodName


@flags.taking(RunOptions, "raw", "soft", "overwrite")
def evaluate(
    dataset: Annotated[
        Path, typer.Argument(metavar="DATASET", help="A folder with masks/, and images/ or videos/.")
    ],
    method: Annotated[
        list[str] | None, option(f"Any of {METHOD_NAMES}, to be compared. The first by default.", "NAME,…")
    ] = None,
    maps: Annotated[
        list[Path] | None, option("Score another program's maps, laid out as the masks are.", "FOLDER")
    ] = None,
    json_path: flags.Json = None,
    plot: Annotated[
        Path | None, option("Draw curves and a sheet of cases, as .png, .pdf or .svg.", "PATH")
    ] = None,
    *,
    quiet: flags.Quiet = False,
    **options: Any,
) -> None:
    """Score methods against masks."""
    methods = parse_list(method or (), "method", get_args(MethodName)) or (
        () if maps else get_args(MethodName)[:1]
    )
    require(
        not plot or plot.suffix.lower() in (".png", ".jpg", ".pdf", ".svg"),
        "End the plot's name in .png, .pdf or .svg.",
    )
    require(not plot or find_spec("matplotlib"), "--plot needs matplotlib: pip install matplotlib")
    own_process()
    from rich.progress import track

    from streamsal.analysis.analyser import Analyser
    from streamsal.cli.console import announcing_compiles
    from streamsal.cli.figures import figures_writer
    from streamsal.cli.terminal import console, plain_table
    from streamsal.evaluation.datasets import items_of
    from streamsal.evaluation.scoring import MEASURES, Evaluation, computed_maps, stored_maps
    from streamsal.sinks.staging import Staging, write_errors_explained
    from streamsal.sinks.text import printable

    items = items_of(dataset)
    makers = {
        name: computed_maps(Analyser(AnalysisSettings(name, options["raw"], options["soft"])))
        for name in methods
    }
    makers |= {
        f"{folder}/" if str(folder) in makers else str(folder): stored_maps(folder) for folder in maps or ()
    }
    evaluations = {name: Evaluation() for name in makers}
    with (
        announcing_compiles(quiet=quiet),
        Staging(
            [path for item in items for path in (item.source, *item.masks.values())],
            overwrite=options["overwrite"],
        ) as staging,
    ):
        write_figures = figures_writer(json_path, staging)
        plot_file = staging.add(plot) if plot else None
        for item in track(
            items, "Scoring", console=console, transient=True, disable=quiet or not console.is_terminal
        ):
            for name, maker in makers.items():
                evaluations[name].add(item, maker)
        summaries = {name: evaluation.summary() for name, evaluation in evaluations.items()}
        write_figures(
            {"dataset": str(dataset), "raw": options["raw"], "items": len(items), "methods": summaries}
        )
        if plot_file:
            from streamsal.evaluation.plots import plot as draw

            with write_errors_explained():
                draw(evaluations, plot_file.begin())
    if not (quiet and json_path):
        shown = [name for name in MEASURES if any(name in summary for summary in summaries.values())]
        table = plain_table("Method", *(MEASURES[name] for name in shown))
        for name, summary in summaries.items():
            table.add_row(
                printable(name), *(f"{summary[key]:.3f}" if key in summary else "" for key in shown)
            )
        console.print(table)
