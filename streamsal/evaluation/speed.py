"""Timing methods, features and their stages on this machine."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import chain, cycle, islice
from time import perf_counter

import cv2
import numpy as np

from streamsal.evaluation.works import Work
from streamsal.image.picture import Picture
from streamsal.image.shots import ShotWatcher
from streamsal.jobs.feed import Feed
from streamsal.pipeline.report import Report
from streamsal.pipeline.timing import Laps, lap, recording
from streamsal.settings import Address, ReadSettings
from streamsal.sources.description import Placement, SourceFrame
from streamsal.tracking.frame import Frame

_HELD_PIXELS = 100_000_000
"""How much of a source is decoded beforehand. The timing then plays that to and fro."""
_INTERVAL = Fraction(1, 25)


def sample_pictures(address: Address | None, reading: ReadSettings) -> list[Picture]:
    if address is None:
        return [*_drawn_scene(min(reading.max_frames or 25, 25))]
    with Feed(address, reading) as feed:
        most = max(_HELD_PIXELS // (feed.info.width * feed.info.height), 2)
        return [frame.picture for frame in islice(feed.decoded(), most)]


def _drawn_scene(count: int) -> Iterator[Picture]:
    """A 720p pan over colourful clouds, with a textured disc moving against it."""
    random = np.random.default_rng(0)
    layers = [
        cv2.resize(
            random.random((cells, 2 * cells, 3), np.float32), (1600, 720), interpolation=cv2.INTER_CUBIC
        )
        for cells in (4, 16, 64)
    ]
    clouds = cv2.convertScaleAbs(140 * layers[0] + 70 * layers[1] + 45 * layers[2])
    for index in range(count):
        image = np.array(clouds[:, 6 * index : 6 * index + 1280], np.uint8)
        for radius in range(150, 0, -25):
            cv2.circle(image, (400 + 15 * index, 360), radius, (30, 40 + radius % 50 * 3, 230), cv2.FILLED)
        yield Picture.from_bgr(image)


def time_work(work: Work, pictures: list[Picture], count: int) -> Report:
    """Do the work on `count` frames, on the calling thread."""
    report, shots, (analyser, finish) = Report(), ShotWatcher(), work
    whole = pictures[0].whole
    placement = Placement((whole.width, whole.height), whole, whole)
    analyser.warm_up()
    for index, picture in enumerate(islice(cycle(chain(pictures, pictures[-2:0:-1])), count)):
        if len(pictures) == 1:
            analyser.reset()
        laps: Laps = {}
        began, time = perf_counter(), index * _INTERVAL
        with recording(laps):
            shot = shots.shot_of(picture, float(time))
            lap("cuts")
            estimate = analyser.estimate(analyser.observe(picture, shot), float(time))
            finish(Frame(SourceFrame(index, time, _INTERVAL, picture, shot, began, placement), estimate))
        report.count(laps, began)
    return report
