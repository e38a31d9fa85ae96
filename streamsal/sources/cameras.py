"""Finding cameras, and asking each platform's capture device for frames."""

import errno
import os
import sys
from fractions import Fraction
from typing import NamedTuple

import av
from av.container import InputContainer

from streamsal.errors import MissingSourceError, SourceError
from streamsal.options import Reading
from streamsal.sources.decoding import open_container

_DRIVERS = {"darwin": "avfoundation", "win32": "dshow"}


class Camera(NamedTuple):
    number: int
    name: str
    driver: str
    address: str


def list_cameras() -> list[Camera]:
    driver = _DRIVERS.get(sys.platform, "v4l2")
    try:
        devices = av.enumerate_input_devices(driver)
    except (av.FFmpegError, ValueError):
        return []
    # Video4Linux lists only devices that capture video, and does not say so.
    devices = [device for device in devices if "video" in (device.media_types or ["video"])]
    cameras = []
    for position, device in enumerate(devices):
        number = device.name.removeprefix("/dev/video")
        address = {"avfoundation": f"{device.name}:none", "dshow": f"video={device.name}"}.get(
            driver, device.name
        )
        cameras.append(
            Camera(int(number) if number.isdecimal() else position, device.description, driver, address)
        )
    return sorted(cameras)


def find_camera(wanted: str) -> Camera | None:
    """The camera with that number, device path or name. None means that `wanted` is no camera."""
    if wanted.startswith(("/dev/video", "/dev/v4l/")):
        return Camera(-1, wanted, "v4l2", wanted)
    for camera in list_cameras():
        if wanted.casefold() in (str(camera.number), camera.name.casefold()):
            return camera
    if not wanted.isdecimal():
        return None
    if sys.platform in _DRIVERS:
        raise MissingSourceError(f"There is no camera {wanted}. `streamsal cameras` lists them.")
    # A device that may not be opened is not listed, and opening it tells why.
    return Camera(int(wanted), wanted, "v4l2", f"/dev/video{wanted}")


def capture_options(driver: str, size: tuple[int, int] | None, fps: Fraction | None) -> list[dict[str, str]]:
    """The sets of FFmpeg options to try, best first."""
    options = {"video_size": f"{size[0]}x{size[1]}"} if size else {}
    # avfoundation's own default, 29.97, is refused by built-in cameras.
    if rate := fps or (30 if driver == "avfoundation" else None):
        options["framerate"] = str(rate)
    if driver == "avfoundation":
        return [{**options, "pixel_format": "nv12"}]
    if driver == "dshow":
        options["rtbufsize"] = "64M"
    # Over USB, large frames reach their full rate only as MJPEG, which not every camera offers.
    return [{**options, "input_format": "mjpeg"}, options] if driver == "v4l2" else [options]


def open_camera(camera: Camera, reading: Reading) -> InputContainer:
    code = None
    for options in capture_options(camera.driver, reading.camera_size, reading.fps):
        try:
            return open_container(camera.address, options, camera.driver)
        except av.FFmpegError as error:
            code = error.errno
    raise camera_error(camera, code)


def camera_error(camera: Camera, code: int | None) -> SourceError:
    name = f"Camera {camera.name}"
    if code in (errno.ENOENT, errno.ENODEV, errno.ENXIO):
        return MissingSourceError(f"{name} is not connected. `streamsal cameras` lists those that are.")
    if code == errno.EBUSY:
        return SourceError(f"{name} is busy. Close the program that is using it.")
    if code in (errno.EACCES, errno.EPERM):
        fix = (
            "Add your user to the `video` group"
            if camera.driver == "v4l2"
            else "Allow it in the privacy settings"
        )
        return SourceError(f"{name} may not be used: permission denied. {fix}.")
    # The other drivers report every failure as an I/O error.
    return SourceError(
        f"{name} did not start ({os.strerror(code or errno.EIO)}).\n"
        "It may be in use, blocked by the privacy settings, or unable to give that --camera-size and --fps."
    )
