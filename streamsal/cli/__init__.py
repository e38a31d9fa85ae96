"""The command line. Commands import what they need when they run, which keeps `--help` quick."""

import os
import sys
import threading
from collections.abc import Callable
from typing import Annotated

import typer

from streamsal import __version__
from streamsal.cli import batch, bench, cameras, evaluate, retarget, run
from streamsal.cli.status import FAILED, INTERRUPTED, WRONG_USAGE
from streamsal.errors import StoppedError, StreamsalError, UsageError
from streamsal.secrets import redacted_within
from streamsal.text import printable

app = typer.Typer(
    rich_markup_mode=None,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
_COMMANDS: dict[str, Callable[..., int | None]] = {
    "run": run.run,
    "retarget": retarget.retarget,
    "batch": batch.batch,
    "eval": evaluate.evaluate,
    "bench": bench.bench,
    "cameras": cameras.cameras,
}
for name, command in _COMMANDS.items():
    app.command(name)(command)


@app.callback(invoke_without_command=True)
def _top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Find the subject of a video on a CPU, with no weights to download."""
    if version or not context.invoked_subcommand:
        print(f"streamsal {__version__}" if version else context.get_help())
        raise typer.Exit(0 if version else WRONG_USAGE)


def _fail(message: str, error: BaseException, status: int) -> int:
    for line in [*message.split("\n"), *getattr(error, "__notes__", ())]:
        print(printable(line), file=sys.stderr)
    return status


def invoke(arguments: list[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    try:
        return int(app(arguments, prog_name="streamsal", standalone_mode=False) or 0)
    except typer.TyperException as error:
        message = redacted_within(error.format_message())
        return _fail(
            f"Error: {message}\nSee `streamsal --help`, or `streamsal COMMAND --help`.", error, WRONG_USAGE
        )
    except (StoppedError, KeyboardInterrupt, typer.Abort) as error:
        return _fail("Interrupted.", error, INTERRUPTED)
    except StreamsalError as error:
        return _fail(f"Error: {error}", error, WRONG_USAGE if isinstance(error, UsageError) else FAILED)
    except ImportError as error:
        return _fail(f"Error: {error}", error, FAILED)
    except MemoryError as error:
        return _fail("Error: There is not enough memory. Try fewer --threads.", error, FAILED)


def main() -> None:
    status = invoke()
    if any(thread.name.startswith("streamsal") for thread in threading.enumerate()):
        # Every file is closed. A thread still inside FFmpeg or the compiler would only upset a tidy exit.
        sys.stdout.flush()
        os._exit(status)
    sys.exit(status)
