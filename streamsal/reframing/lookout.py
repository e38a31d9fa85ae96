"""What is in a shot, noted a few times a second: faces, the things that the map marks, and graphics."""

from math import inf, nan

import cv2
import numpy as np

from streamsal.analysis.ignoring import painted_over
from streamsal.image.picture import Box, Picture
from streamsal.kernels.arrays import Doubles, Floats
from streamsal.pipeline.timing import lap
from streamsal.reframing.faces import faces_in
from streamsal.reframing.graphics import graphic_in
from streamsal.reframing.life import Snapshot
from streamsal.reframing.profiles import LEAST_SUBJECT
from streamsal.reframing.tracks import INTERVAL, Sighting, Track, Tracks, sides
from streamsal.settings import ReframeSettings
from streamsal.tracking.frame import Frame
from streamsal.tracking.regions import regions_of

_MOST_THINGS, _LEAST_THING = 3, 0.15
"""A thing is noted if it is among so many, and has this share of the largest one's area."""
_SNAPSHOT_SECONDS = 3
"""Someone who sits still changes little between glances, so each is held against an older one."""
_BUST = np.array([-0.3, 0, 0.3, 1.5])
"""From a face to its head and chest, in its sizes."""


class Lookout:
    def __init__(self, settings: ReframeSettings, content: Box) -> None:
        self._settings, self.content = settings, content
        self.faces, self.things, self.graphic = Tracks(), Tracks(), Track()
        self.first, self.last = inf, -inf
        """The times of the first glance that is remembered, and of the latest."""
        self._snapshots: dict[Track, Snapshot] = {}

    @property
    def seconds(self) -> float:
        """That its glances stand for."""
        return max(self.last - self.first, 0) + INTERVAL

    def glance(self, frame: Frame, time: float) -> bool:
        """Look at this frame if it is time to, and say whether it was."""
        if time - self.last < INTERVAL - 1e-3 or frame.source.shot.blind:
            return False
        picture, estimate, content = frame.source.picture, frame.estimate, self.content
        if estimate.ignored:
            picture = painted_over(picture, content, estimate.ignored)
        faces = [] if self._settings.no_faces else faces_in(picture, content)
        self._note(
            self.faces, picture, time, [Sighting(face, _marked(estimate.coarse, face)) for face in faces]
        )
        lap("faces")
        scale, cells = np.array(estimate.coarse.shape[::-1] * 2), estimate.coarse.size
        regions = regions_of(estimate, 128, LEAST_SUBJECT * cells)[1][:_MOST_THINGS]
        things = [
            Sighting(np.array(one[1:5]) / scale, one.area / cells)
            for one in regions
            if one.area >= _LEAST_THING * regions[0].area
        ]
        self._note(self.things, picture, time, things)
        if (
            self._settings.mode in ("stack", "auto")
            and (edges := graphic_in(picture, content, faces)) is not None
        ):
            self.graphic.add(time, Sighting(edges))
        self.first, self.last = min(self.first, time), time
        self._snapshots = {
            track: one for track, one in self._snapshots.items() if time - one.time < _SNAPSHOT_SECONDS
        }
        lap("profile")
        return True

    def _note(self, tracks: Tracks, picture: Picture, time: float, sightings: list[Sighting]) -> None:
        for track, one in zip(
            tracks.continued(time, [one.edges for one in sightings]), sightings, strict=True
        ):
            snapshot = self._snapshots.get(track)
            life = snapshot.life_in(picture, one.edges) if snapshot else nan
            # Life only decides whether faces matter, so with no face it is not measured.
            if self.faces.all and not snapshot:
                self._snapshots[track] = Snapshot(picture, self.content, one.edges, time)
            track.add(time, one._replace(life=life))

    def forget_before(self, time: float) -> None:
        for tracks in (self.faces, self.things, self.graphic):
            tracks.forget_before(time)
        self.first = max(self.first, time)

    def close(self) -> None:
        """Let go of what only further glances would need."""
        self._snapshots = {}


def _marked(saliency: Floats, face: Doubles) -> float:
    bust = np.clip(face + _BUST * np.tile(sides(face), 2), 0, 1) * (saliency.shape[::-1] * 2)
    left, top, right, bottom = bust.astype(int)
    return float(cv2.mean(saliency[top : bottom + 1, left : right + 1])[0])
