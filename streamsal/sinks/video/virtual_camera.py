"""`-o camera`: a camera that calls and other programs can choose."""

import sys
from importlib.util import find_spec

import numpy as np

from streamsal.errors import OutputError
from streamsal.image.drawing import Rendered
from streamsal.sinks.pace import Pace
from streamsal.sinks.sink import Context
from streamsal.sources.description import Ending, SourceFrame

_DRIVERS = {
    "darwin": "Install OBS 30 or later, start and stop its Virtual Camera once, and close OBS.",
    "win32": "Install OBS, which brings one, and leave its own Virtual Camera off.",
}
_LINUX_DRIVER = (
    "Install v4l2loopback (on Debian and Ubuntu, the package v4l2loopback-dkms), and run:\n"
    "sudo modprobe v4l2loopback exclusive_caps=1 card_label=streamsal"
)


def require_pyvirtualcam() -> None:
    if not find_spec("pyvirtualcam"):
        raise OutputError(
            "-o camera needs another package: pip install pyvirtualcam\n"
            "If there is none for this Python, use --serve and a browser source in OBS."
        )


class VirtualCamera:
    transparent = False

    def __init__(self, context: Context, size: tuple[int, int]) -> None:
        import pyvirtualcam

        width, height = (side + side % 2 for side in size)  # The drivers subsample colour.
        self._padding, self._pace = ((0, size[1] % 2), (0, size[0] % 2), (0, 0)), Pace(context)
        try:
            self._camera = pyvirtualcam.Camera(
                width, height, float(context.source.rate), fmt=pyvirtualcam.PixelFormat.BGR
            )
        except RuntimeError as error:
            advice = _DRIVERS.get(sys.platform, _LINUX_DRIVER)
            raise OutputError(f"No virtual camera is free. {advice}\nThe driver says: {error}") from None

    def write(self, rendered: Rendered, original: SourceFrame) -> None:
        image = rendered.picture.packed()
        self._pace.wait_for(original)
        self._camera.send(np.pad(image, self._padding, "edge") if np.any(self._padding) else image)

    def close(self, ending: Ending) -> None:
        self._camera.close()
