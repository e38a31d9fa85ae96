"""Dividing a video into shots, each with one set of black bars."""

from typing import NamedTuple

from streamsal.image.bars import content_of, is_overrun
from streamsal.image.cuts import Change, CutWatcher
from streamsal.image.picture import Box, Picture

_DARK_BEGINNING = 2.0
"""Seconds for which bars may yet be found in a shot, since it may fade in from black."""


class Shot(NamedTuple):
    """The shot that a frame belongs to."""

    number: int
    content: Box
    """The part of the picture between any black bars. It is the same throughout the shot."""
    relit: bool = False
    """This frame is suddenly brighter or darker than the last."""
    blind: bool = False
    """This frame is blank or washed out."""


class ShotWatcher:
    """Takes frames of one size, in order."""

    def __init__(self) -> None:
        self._cuts, self._began = CutWatcher(), 0.0
        self._shot: Shot | None = None

    def shot_of(self, picture: Picture, time: float) -> Shot:
        change, shot = self._cuts.change(picture, time), self._shot
        if shot is None or change is Change.CUT:
            shot = Shot(
                shot.number + 1 if shot else 0, content_of(picture, shot.content if shot else picture.whole)
            )
            self._began = time
        elif (
            self._bars_in_doubt(shot, picture, change, time)
            and (content := content_of(picture, shot.content)) != shot.content
        ):
            shot = Shot(shot.number + 1, content)
        self._shot = shot
        return shot._replace(relit=change is Change.RELIT, blind=change is Change.BLIND)

    def _bars_in_doubt(self, shot: Shot, picture: Picture, change: Change, time: float) -> bool:
        if change is Change.BLIND:
            return False
        if shot.content == picture.whole:
            return time - self._began < _DARK_BEGINNING
        return is_overrun(picture, shot.content)
