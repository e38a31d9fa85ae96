"""`streamsal retarget`."""

from pathlib import Path
from typing import Annotated, Literal

from streamsal.cli import flags
from streamsal.cli.flags import option
from streamsal.opencv import own_process
from streamsal.options import Encoder, Reading, Reframing


def retarget(
    source: flags.Source,
    output: flags.Output = None,
    aspect: flags.Aspect = None,
    size: flags.Size = None,
    mode: flags.Mode = "crop",
    crops: Annotated[Path | None, option("Write each frame's window as JSON Lines.", "PATH")] = None,
    from_crops: Annotated[
        Path | None, option("Render the windows of an edited --crops file.", "PATH")
    ] = None,
    view: Annotated[
        Literal["result", "split"], option("split shows the window on the source too.")
    ] = "result",
    show: flags.Show = False,
    stats: flags.Stats = None,
    method: flags.Method = "fpisa",
    raw: flags.Raw = False,
    start: flags.Start = "0",
    duration: flags.Duration = None,
    max_frames: flags.MaxFrames = None,
    fps: flags.Fps = None,
    camera_size: flags.CameraSize = None,
    transport: flags.RtspTransport = "tcp",
    wait: flags.Wait = False,
    codec: flags.Codec = None,
    crf: flags.Crf = None,
    preset: flags.Preset = None,
    threads: flags.Threads = None,
    overwrite: flags.Overwrite = False,
    quiet: flags.Quiet = False,
) -> int:
    """Change the aspect ratio and keep the subject.

    With no output named, a live source opens the window, and a file is written to NAME.retarget.mp4.
    """
    own_process()
    from streamsal.analyser import Analysis
    from streamsal.cli.console import watch
    from streamsal.jobs.retarget import RetargetJob

    job = RetargetJob(
        source=source,
        output=output,
        crops=crops,
        from_crops=from_crops,
        split=view == "split",
        reframing=Reframing.parsed(aspect, size, mode),
        show=show,
        stats=stats,
        overwrite=overwrite,
        analysis=Analysis(method, raw),
        reading=Reading.parsed(
            start,
            duration,
            fps,
            camera_size,
            max_frames=max_frames,
            transport=transport,
            wait=wait,
            threads=threads,
        ),
        encoder=Encoder(codec=codec, crf=crf, preset=preset),
    )
    return watch(job, quiet=quiet)
