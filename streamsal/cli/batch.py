"""`streamsal batch`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from streamsal.cli import flags
from streamsal.options.convert import batch_settings
from streamsal.options.table import BatchOptions


@flags.taking(BatchOptions)
def batch(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Searched for videos and pictures, with its subfolders.")
    ],
    output: Annotated[Path, flags.option("The folder that mirrors FOLDER.", "FOLDER", "-o", "--output")],
    *,
    quiet: flags.Quiet = False,
    **options: Any,
) -> int:
    """Process many files, here or on a Dask cluster.

    Running it again does only what is missing, or whose input or settings have changed.
    """
    from streamsal.cli.batch_console import watch_batch

    return watch_batch(folder, output, batch_settings(options), quiet=quiet)
