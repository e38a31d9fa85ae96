"""The command line. Commands import what they need when they run, which keeps `--help` quick."""

import os
import sys
import threading
from collections import Counter
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from streamsal import __version__
from streamsal.cli import batch, bench, cameras, evaluate, run
from streamsal.cli.status import FAILED, INTERRUPTED, WRONG_USAGE
from streamsal.errors import StoppedError, StreamsalError, UsageError
from streamsal.sinks.text import printable
from streamsal.sources.addresses import without_secrets


class _Command(TyperCommand):
    def parse_args(self, context: Any, arguments: list[str]) -> list[str]:
        """Refuse a second value for an option that names a file, since it would replace the first."""
        _, _, given = self.make_parser(context).parse_args(list(arguments))
        for option, count in Counter(given).items():
            if count > 1 and option.metavar in ("PATH", "FOLDER", "PATH|COLOUR") and not option.multiple:
                raise UsageError(f"{option.opts[0]} is given {count} times, and takes one name.")
        return super().parse_args(context, arguments)


app = typer.Typer(
    rich_markup_mode=None,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
_COMMANDS: dict[str, Callable[..., int | None]] = {
    "run": run.run,
    "retarget": run.retarget,
    "batch": batch.batch,
    "eval": evaluate.evaluate,
    "bench": bench.bench,
    "cameras": cameras.cameras,
}
for name, command in _COMMANDS.items():
    app.command(name, cls=_Command)(command)


@app.callback(invoke_without_command=True)
def _top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Find the subject of a video on a CPU, with nothing to download."""
    if version or not context.invoked_subcommand:
        print(f"streamsal {__version__}" if version else context.get_help())
        raise typer.Exit(0 if version else WRONG_USAGE)


def _fail(message: str, error: BaseException, status: int, arguments: list[str]) -> int:
    for line in [*without_secrets(message, arguments).split("\n"), *getattr(error, "__notes__", ())]:
        print(printable(line), file=sys.stderr)
    return status


def invoke(arguments: list[str]) -> int:
    """Run a command, and return its exit status."""
    try:
        return int(app(arguments, prog_name="streamsal", standalone_mode=False) or 0)
    except typer.TyperException as error:
        message = f"Error: {error.format_message()}\nSee `streamsal --help`, or `streamsal COMMAND --help`."
        return _fail(message, error, WRONG_USAGE, arguments)
    except (StoppedError, KeyboardInterrupt, typer.Abort) as error:
        return _fail("Interrupted.", error, INTERRUPTED, arguments)
    except (StreamsalError, ImportError) as error:
        return _fail(
            f"Error: {error}", error, WRONG_USAGE if isinstance(error, UsageError) else FAILED, arguments
        )
    except MemoryError as error:
        return _fail("Error: There is not enough memory. Try fewer --threads.", error, FAILED, arguments)


def main() -> None:
    status = invoke(sys.argv[1:])
    if any(thread.name.startswith("streamsal") for thread in threading.enumerate()):
        # Every file is closed. A thread still inside FFmpeg or the compiler would only upset a tidy exit.
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status)
