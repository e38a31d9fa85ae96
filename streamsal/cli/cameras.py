"""`streamsal cameras`."""

import sys

from streamsal.image.opencv import own_process
from streamsal.sinks.text import printable


def cameras() -> None:
    """List cameras, by the numbers and names that SOURCE takes."""
    own_process()
    from streamsal.sources.live.camera_list import list_cameras

    found = list_cameras()
    for camera in found:
        print(camera.number, printable(camera.name))
    if not found:
        print(
            "No cameras found. Check that one is connected, and that this user may use it.", file=sys.stderr
        )
