"""Draw the manual's pictures from the samples."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import streamsal
from streamsal.analysis.methods.sbd import SbdMapper
from streamsal.analysis.shrinking import shrunk
from streamsal.analysis.subject.appearance import appearance_of
from streamsal.analysis.subject.enclosure import barriers_of
from streamsal.analysis.subject.settings import SubjectSettings
from streamsal.image.picture import Picture
from streamsal.settings import ViewSettings
from streamsal.sinks.views import render

HERE = Path(__file__).parent
SAMPLES = HERE.parent / "samples"
SIZE = (420, 280)


def animation():
    frames = []
    for frame in streamsal.stream(SAMPLES / "saucer.mp4"):
        if frame.index % 2:
            views = [
                render(frame, drawing).picture.packed((400, 224))
                for drawing in (ViewSettings(boxes=True), ViewSettings(view="cutout"))
            ]
            frames.append(Image.fromarray(np.hstack(views)[..., ::-1]))
    frames[0].save(
        HERE / "pictures/saucer.webp", save_all=True, append_images=frames[1:], duration=80, quality=70
    )


def tile(caption, panel):
    if panel.dtype != np.uint8:
        panel = cv2.convertScaleAbs(panel, alpha=255 / panel.max())
    panel = panel if panel.ndim == 3 else np.dstack([panel] * 3)
    panel = cv2.resize(panel, (270, 180), interpolation=cv2.INTER_AREA)
    panel = cv2.copyMakeBorder(panel, 24, 0, 2, 2, cv2.BORDER_CONSTANT, value=(255, 255, 255))
    return cv2.putText(panel, caption, (4, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA)


def strip(name, *rows):
    sheet = np.vstack([np.hstack([tile(*panel) for panel in row.items()]) for row in rows])
    cv2.imwrite(HERE / f"pictures/{name}.jpg", sheet, [cv2.IMWRITE_JPEG_QUALITY, 85])


def methods():
    photographs = cv2.imread(SAMPLES / "coffee.jpg"), cv2.imread(SAMPLES / "astronaut.jpg")[:341]
    names = "fpisa", "net", "pisa", "sbd"
    strip(
        "methods",
        *(
            {"photograph": image} | {name: streamsal.saliency(image, name) for name in names}
            for image in photographs
        ),
    )


def stages(image):
    def raw(method):
        return streamsal.saliency(image, method, raw=True)

    for name, kind in {"fpisa": streamsal.FPisa, "pisa": streamsal.Pisa}.items():
        panels = {
            "colour contrast": kind(structure=False, smoothing_arm=0),
            "structure contrast": kind(colour=False, smoothing_arm=0),
            "fused and smoothed": kind(),
        }
        strip(name, {"picture": image} | {caption: raw(method) for caption, method in panels.items()})

    picture = Picture.from_bgr(image)
    frame = shrunk(picture, picture.whole)
    sbd = SbdMapper(streamsal.Sbd(), *frame.planes.shape[1:])
    prior = sbd.prior(frame)
    strip(
        "sbd",
        {
            "picture": image,
            "distance from the border": prior,
            "Bayesian step": sbd.posterior(frame, prior),
            "geodesic refinement": raw("sbd"),
        },
    )

    settings = SubjectSettings().appearance
    panels = {
        "enclosure": barriers_of(frame.lab, settings.centre_falloff),
        "with the method's map": appearance_of(
            settings, frame.lab, np.float32(cv2.resize(raw("fpisa"), frame.shape[::-1]) / 255)
        ).evidence,
        "after the colour model (--soft)": streamsal.saliency(image, soft=True),
        "sharpened": streamsal.saliency(image),
    }
    strip("subject", panels)


def network():
    """What it does well and badly."""
    astronaut, coffee = (cv2.imread(SAMPLES / name) for name in ("astronaut.jpg", "coffee.jpg"))
    person, noise = astronaut[:341], np.random.default_rng(0).normal(0, 5, (341, 512, 3))
    pictures = {
        "a person": person,
        "in the dark": np.uint8(np.clip(0.1 * person + noise, 0, 255)),
        "upside down": person[::-1],
        "far away": cv2.copyMakeBorder(
            coffee, 1400, 400, 2100, 600, cv2.BORDER_CONSTANT, value=(60, 100, 160)
        ),
        "cut by the frame": astronaut[280:493, 190:510],
    }
    strip("net", pictures, {caption: streamsal.saliency(image, "net") for caption, image in pictures.items()})


if __name__ == "__main__":
    (HERE / "pictures").mkdir(exist_ok=True)
    animation()
    methods()
    network()
    stages(cv2.resize(cv2.imread(SAMPLES / "coffee.jpg"), SIZE, interpolation=cv2.INTER_AREA))
