"""`streamsal eval`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from streamsal.cli import flags
from streamsal.cli.flags import option
from streamsal.opencv import own_process
from streamsal.options import MethodName, require


def evaluate(
    dataset: Annotated[
        Path, typer.Argument(metavar="DATASET", help="A folder with masks/, and images/ or videos/.")
    ],
    method: Annotated[
        list[str] | None, option("fpisa (the default), pisa or sbd. Several are compared.", "NAME,…")
    ] = None,
    maps: Annotated[
        list[Path] | None, option("Score another program's maps, laid out as the masks are.", "FOLDER")
    ] = None,
    raw: flags.Raw = False,
    soft: flags.Soft = False,
    json_path: flags.Json = None,
    plot: Annotated[
        Path | None, option("Draw curves and a sheet of cases, as .png, .pdf or .svg.", "PATH")
    ] = None,
    overwrite: flags.Overwrite = False,
    quiet: flags.Quiet = False,
) -> None:
    """Score methods against masks."""
    methods = flags.listed(method, MethodName, "method") or ([] if maps else ["fpisa"])
    require(
        not plot or plot.suffix.lower() in (".png", ".jpg", ".pdf", ".svg"),
        "End the plot's name in .png, .pdf or .svg.",
    )
    require(not plot or find_spec("matplotlib"), "--plot needs matplotlib: pip install matplotlib")
    own_process()
    from rich.progress import track

    from streamsal.analyser import Analysis
    from streamsal.cli.console import announce_compiling
    from streamsal.cli.terminal import console, plain_table, write_json
    from streamsal.evaluation.datasets import items_of
    from streamsal.evaluation.scoring import MEASURES, Evaluation, computed_maps, stored_maps
    from streamsal.sinks.staging import Outputs
    from streamsal.text import printable

    items = items_of(dataset)
    makers = {name: computed_maps(Analysis(name, raw, soft)) for name in methods}
    makers |= {
        f"{folder}/" if str(folder) in makers else str(folder): stored_maps(folder) for folder in maps or ()
    }
    evaluations = {name: Evaluation() for name in makers}
    if not quiet:
        announce_compiling()
    with Outputs(
        [path for item in items for path in (item.source, *item.masks.values())], overwrite=overwrite
    ) as outputs:
        json_file = outputs.add(Path(json_path), json=True) if json_path and json_path != "-" else None
        plot_file = plot and outputs.add(plot)
        for item in track(
            items, "Scoring", console=console, transient=True, disable=quiet or not console.is_terminal
        ):
            for name, maker in makers.items():
                evaluations[name].add(item, maker)
        summaries = {name: evaluation.summary() for name, evaluation in evaluations.items()}
        if json_path:
            write_json(
                {"dataset": str(dataset), "raw": raw, "items": len(items), "methods": summaries},
                json_file.begin() if json_file else None,
            )
        if plot_file:
            from streamsal.evaluation.plots import plot as draw

            draw(evaluations, plot_file.begin())
    if not (quiet and json_path):
        shown = [name for name in MEASURES if any(name in summary for summary in summaries.values())]
        table = plain_table("Method", *(MEASURES[name] for name in shown))
        for name, summary in summaries.items():
            table.add_row(
                printable(name), *(f"{summary[key]:.3f}" if key in summary else "" for key in shown)
            )
        console.print(table)
