"""The window itself, run as a program of its own.

OpenCV's window aborts the process when there is no display, hangs if PyAV was imported first, and
on macOS must own the main thread. Here none of that can touch a job. Standard input brings images,
each after its height and width. Standard output takes "ready" or "headless", then each key pressed,
and "drag" with four numbers for each click.
"""

import struct
import sys
import threading
from collections import deque

import cv2
import numpy as np

from streamsal.kernels.arrays import Bytes

HEADER = struct.Struct("II")
TITLE = "streamsal"
_ESCAPE = 27


def _receive(newest: deque[Bytes]) -> None:
    with open(sys.stdin.fileno(), "rb", closefd=False) as pipe:
        while len(header := pipe.read(HEADER.size)) == HEADER.size:
            image = np.empty((*HEADER.unpack(header), 3), np.uint8)
            pipe.readinto(image.data)
            newest.append(image)


class _Mouse:
    def __init__(self) -> None:
        self.size = (1, 1)
        self.drag: list[tuple[int, int]] = []
        """Where the button went down, and where the mouse is. It is empty while the button is up."""

    def hear(self, event: int, x: int, y: int, *_: object) -> None:
        if event == cv2.EVENT_LBUTTONDOWN:
            self.drag = [(x, y), (x, y)]
        elif self.drag:
            self.drag[1] = x, y
            if event == cv2.EVENT_LBUTTONUP:
                print("drag", *np.divide(np.add(self.drag, 0.5), self.size).flat, flush=True)
                self.drag = []


def is_closed() -> bool:
    """On macOS the window has no close button, and is invisible when minimised. GTK always answers -1."""
    return cv2.currentUIFramework() != "COCOA" and cv2.getWindowProperty(TITLE, cv2.WND_PROP_VISIBLE) == 0


def main() -> None:
    if not cv2.currentUIFramework():
        print("headless", flush=True)
        return
    cv2.namedWindow(TITLE, cv2.WINDOW_NORMAL | cv2.WINDOW_KEEPRATIO | cv2.WINDOW_GUI_NORMAL)
    mouse = _Mouse()
    cv2.setMouseCallback(TITLE, mouse.hear)
    print("ready", flush=True)
    newest: deque[Bytes] = deque(maxlen=1)
    receiver = threading.Thread(target=_receive, args=[newest], daemon=True)
    receiver.start()
    shape = None
    while receiver.is_alive():
        if newest:
            image = newest.pop()
            if shape != image.shape:
                shape = image.shape
                mouse.size = shape[1], shape[0]
                cv2.resizeWindow(TITLE, *mouse.size)
            if mouse.drag:
                cv2.rectangle(image, mouse.drag[0], mouse.drag[1], (255, 255, 255))
            cv2.imshow(TITLE, image)
        key = cv2.waitKey(4)
        if key == _ESCAPE or (shape and is_closed()):
            return
        if 32 <= key < 127:
            print(chr(key), flush=True)


if __name__ == "__main__":
    main()
