"""The cameras of this machine, out of all that each system's device list holds."""

import os
import re
import struct
import sys
from contextlib import suppress
from typing import NamedTuple

import av

DRIVERS = {"darwin": "avfoundation", "win32": "dshow"}
"""FFmpeg's capture device on each system. Any other uses v4l2."""

_QUERY_CAPABILITIES = 0x80685600
_CAPABILITIES = struct.Struct("84xII12x")
"""Of `v4l2_capability`: those of the whole device, and those of this node."""
_CAPTURES_VIDEO, _NODE_IS_DESCRIBED = 0x1001, 0x80000000
_LISTED_BY_DSHOW = re.compile(r'^"(.*)" \(([a-z, ]+)\)\n +Alternative name "(.*)"$', re.MULTILINE)


class Camera(NamedTuple):
    number: int | None
    """None for what is opened only by its name or path, as a screen is."""
    name: str
    driver: str
    address: str


def list_cameras() -> list[Camera]:
    return [device for device in list_devices() if device.number is not None]


def list_devices() -> list[Camera]:
    """Cameras, numbered from 0, and on macOS the screens."""
    driver = DRIVERS.get(sys.platform, "v4l2")
    try:
        found = av.enumerate_input_devices(driver)
        listed = [(device.name, device.description, device.media_types) for device in found]
    except av.FFmpegError, ValueError:
        listed = _logged_by_dshow() if driver == "dshow" else []
    match driver:
        case "avfoundation":  # FFmpeg 9.1 adds identifiers to each name.
            named = [
                (f"{key}:none", name.split("  [uid:")[0]) for key, name, kinds in listed if "video" in kinds
            ]
        case "dshow":  # A virtual camera may state no kind. Microphones are filed under `cm`.
            named = [
                (f"video={key}", name)
                for key, name, kinds in listed
                if "video" in kinds or not (kinds or key.startswith("@device_cm_"))
            ]
        case _:
            nodes = sorted(listed, key=lambda node: (len(node[0]), node[0]))
            named = [(path, name) for path, name, _ in nodes if _captures_video(path)]
    screens = [
        one for one in named if driver == "avfoundation" and re.fullmatch(r"Capture screen \d+", one[1])
    ]
    cameras = [one for one in named if one not in screens]
    return [Camera(number, name, driver, address) for number, (address, name) in enumerate(cameras)] + [
        Camera(None, name, driver, address) for address, name in screens
    ]


def _captures_video(path: str) -> bool:
    """FFmpeg also lists a webcam's metadata node, since it asks what the whole device can do."""
    import fcntl  # which Windows lacks

    with suppress(OSError), open(path, "rb", 0, opener=lambda name, _: os.open(name, os.O_RDWR)) as node:
        whole, own = _CAPABILITIES.unpack(fcntl.ioctl(node, _QUERY_CAPABILITIES, bytes(_CAPABILITIES.size)))
        return bool((own if whole & _NODE_IS_DESCRIBED else whole) & _CAPTURES_VIDEO)
    return False


def _logged_by_dshow() -> list[tuple[str, str, list[str]]]:
    """With no microphone FFmpeg's list is an error, but what it logs still names the cameras."""
    level = av.logging.get_level()
    av.logging.set_level(av.logging.INFO)
    try:
        with av.logging.Capture() as log, suppress(av.FFmpegError, ValueError):
            av.open("none", "r", "dshow", {"list_devices": "1"})
    finally:
        av.logging.set_level(level)
    devices = _LISTED_BY_DSHOW.findall("".join(message for _, _, message in log))
    return [(key, name, [] if kinds == "none" else kinds.split(", ")) for name, kinds, key in devices]
