"""`streamsal run` and `streamsal retarget`."""

from typing import Any

from streamsal.cli import flags
from streamsal.image.opencv import own_process
from streamsal.options.convert import job_settings
from streamsal.options.table import RetargetOptions, RunOptions


@flags.taking(RunOptions)
def run(source: flags.SourceArgument, *, quiet: flags.Quiet = False, **options: Any) -> int:
    """Write an overlay, maps or annotations, or preview.

    With no output named, a live source opens the window, and a file is written to NAME.saliency.mp4.
    """
    settings = job_settings(RunOptions, source, options)
    own_process()
    from streamsal.cli.console import watch
    from streamsal.jobs.run import run as job

    return watch(job, settings, quiet=quiet)


@flags.taking(RetargetOptions)
def retarget(source: flags.SourceArgument, *, quiet: flags.Quiet = False, **options: Any) -> int:
    """Change the aspect ratio and keep the subject.

    With no output named, a live source opens the window, and a file is written to NAME.retarget.mp4.
    """
    settings = job_settings(RetargetOptions, source, options)
    own_process()
    from streamsal.cli.console import watch
    from streamsal.jobs.retarget import retarget as job

    return watch(job, settings, quiet=quiet)
