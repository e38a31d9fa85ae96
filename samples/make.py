"""Make the samples from scikit-image's photographs: `pip install scikit-image`, then run this."""

from pathlib import Path

import av
import cv2
import numpy as np
from skimage import data

HERE = Path(__file__).parent
WIDTH, HEIGHT, RATE, FRAMES = 640, 360, 25, 125


def saucer():
    """The cup and saucer, cut from their table, with alpha."""
    outline = np.zeros(data.coffee().shape[:2], np.uint8)
    cv2.ellipse(outline, (279, 228), (201, 161), 0, 0, 360, 255, cv2.FILLED)
    cv2.ellipse(outline, (290, 114), (119, 96), 0, 0, 360, 255, cv2.FILLED)
    whole = np.dstack([data.coffee(), cv2.GaussianBlur(outline, (0, 0), 1.5)])
    return cv2.resize(whole, None, fx=0.33, fy=0.33, interpolation=cv2.INTER_AREA)


def frames():
    """A flying saucer crosses the launch pad while the camera pans and tilts."""
    scene, subject = data.rocket(), saucer()
    for progress in np.linspace(0, 1, FRAMES):
        camera = np.array([[1.35, 0, -20 - 180 * progress], [0, 1.35, -150 - 40 * np.sin(3 * progress)]])
        background = cv2.warpAffine(scene, camera, (WIDTH, HEIGHT), flags=cv2.INTER_CUBIC)
        flight = cv2.getRotationMatrix2D((92, 70), 10 * np.cos(7 * progress), 1)
        flight[:, 2] += 220 - 170 * np.cos(np.pi * progress), 100 + 45 * np.sin(7 * progress)
        layer = cv2.warpAffine(subject, flight, (WIDTH, HEIGHT))
        alpha = layer[..., 3:] / 255
        yield np.uint8(background * (1 - alpha) + layer[..., :3] * alpha)


def main():
    for name in ("astronaut", "coffee"):
        cv2.imwrite(
            str(HERE / f"{name}.jpg"), getattr(data, name)()[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88]
        )
    with av.open(HERE / "saucer.mp4", "w", container_options={"movflags": "faststart"}) as output:
        stream = output.add_stream("libx264", RATE, {"crf": "22", "g": "50"}, width=WIDTH, height=HEIGHT)
        for image in frames():
            output.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        output.mux(stream.encode(None))


if __name__ == "__main__":
    main()
