"""Choosing a camera, and asking each system's capture device for frames."""

import errno
import os
import sys
from fractions import Fraction
from glob import glob

import av

from streamsal.errors import MissingSourceError, SourceError
from streamsal.settings import ReadSettings
from streamsal.sources.ffmpeg.opened import Opened, open_device
from streamsal.sources.live import camera_list
from streamsal.sources.live.camera_list import Camera

_USUAL_SIZES = ((1280, 720), (1920, 1080), (640, 480))
_USUAL_RATES = tuple(map(Fraction, ("30", "30000/1001", "25", "60", "60000/1001", "50", "24", "15")))
_NOT_THERE = (errno.ENOENT, errno.ENODEV, errno.ENXIO)
_FORBIDDEN = (errno.EACCES, errno.EPERM)


def find_camera(wanted: str) -> Camera | None:
    """The camera with that number, device path or name. None means that `wanted` is no camera."""
    if wanted.startswith(("/dev/video", "/dev/v4l/")):
        return Camera(None, wanted, "v4l2", wanted)
    for camera in camera_list.list_devices():
        if (
            camera.number == int(wanted)
            if wanted.isdecimal()
            else camera.name.casefold() == wanted.casefold()
        ):
            return camera
    driver = camera_list.DRIVERS.get(sys.platform, "v4l2")
    return Camera(int(wanted), wanted, driver, "") if wanted.isdecimal() else None


def capture_options(driver: str, size: tuple[int, int] | None, fps: Fraction | None) -> list[dict[str, str]]:
    """The sets of FFmpeg options to try, best first."""
    modes: list[tuple[tuple[int, int] | None, Fraction | None]]
    if driver == "v4l2":
        # The driver gives its nearest mode. Over USB only MJPEG carries large frames at their full rate.
        return [_options(size, fps) | {"input_format": "mjpeg"}, _options(size, fps)]
    if driver == "dshow":
        # The first format that fits wins, and PyAV cannot ask for a codec. Asking for a full rate rules
        # out the slow uncompressed formats, and so leaves MJPEG.
        rates = [fps, *_USUAL_RATES[:3], None] if fps else [*_USUAL_RATES[:3], None]
        modes = [(size, rate) for rate in rates] if size else []
        modes += [(None, fps), (None, None)]
        return [_options(*mode) | {"rtbufsize": "64M"} for mode in dict.fromkeys(modes)]
    # The rate must be the top of one of the camera's ranges. With no size the last format wins, which is
    # often square or upright.
    rates = (
        [fps, *sorted(_USUAL_RATES, key=lambda rate: (rate < fps, abs(rate - fps)))]
        if fps
        else [*_USUAL_RATES]
    )
    modes = [(one, rate) for one in [*filter(None, [size, *_USUAL_SIZES]), None] for rate in rates]
    return [_options(*mode) | {"pixel_format": "nv12"} for mode in dict.fromkeys(modes)]


def _options(size: tuple[int, int] | None, rate: Fraction | None) -> dict[str, str]:
    return ({"video_size": f"{size[0]}x{size[1]}"} if size else {}) | (
        {"framerate": str(rate)} if rate else {}
    )


class CameraOpener:
    """Opens a camera, and later the same one again.

    It is looked up anew each time: once it is unplugged, its place goes to another camera or to a screen.
    """

    def __init__(self, camera: Camera, reading: ReadSettings) -> None:
        self._camera, self._reading = camera, reading

    def __call__(self) -> Opened:
        self._camera = camera = self._current()
        code = None
        for options in capture_options(camera.driver, self._reading.camera_size, self._reading.fps):
            try:
                return open_device(camera.address, options, camera.driver)
            except av.FFmpegError as error:
                code = error.errno
                if code in (*_NOT_THERE, *_FORBIDDEN, errno.EBUSY):
                    break
        raise camera_error(camera, code)

    def _current(self) -> Camera:
        known = self._camera
        if known.address == known.name:  # a device's path
            return known
        devices = camera_list.list_devices()
        if known.address:
            twins = [one for one in devices if one.name == known.name]
            found = [one for one in twins if one.address == known.address] or twins
        else:
            found = [one for one in devices if one.number == known.number]
        if found:
            return found[0]
        # Linux lists only the devices that may be opened.
        hidden = any(
            os.path.exists(node) and not os.access(node, os.R_OK | os.W_OK) for node in glob("/dev/video*")
        )
        raise camera_error(known, errno.EACCES if hidden else errno.ENODEV)


def camera_error(camera: Camera, code: int | None) -> SourceError:
    name = f"Camera {camera.name}"
    if code in _NOT_THERE:
        return MissingSourceError(f"{name} is not connected. `streamsal cameras` lists those that are.")
    if code == errno.EBUSY:
        return SourceError(f"{name} is busy. Close the program that is using it.")
    if code in _FORBIDDEN:
        return SourceError(f"{name} may not be used: permission denied. Add your user to the `video` group.")
    if camera.driver == "v4l2" and code == errno.ENOTTY:
        return SourceError(f"{name} is not a device that captures video. `streamsal cameras` lists those.")
    if camera.driver == "v4l2":
        return SourceError(f"{name} did not start: {os.strerror(code or errno.EIO)}.")
    # The other drivers give the same error for every failure.
    return SourceError(f"{name} did not start. It may be in use, or blocked by the privacy settings.")
