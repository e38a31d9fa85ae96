"""When following begins and ends: places that fall due, clicks, cuts and letting go."""

from collections import deque
from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

from streamsal.analysis.following.group import Followed, Group
from streamsal.analysis.following.looking import Scene
from streamsal.analysis.following.settings import FollowSettings
from streamsal.image.shots import Shot
from streamsal.limits import TIME_TOLERANCE
from streamsal.settings import Place


class Click(NamedTuple):
    """A point or a box in a frame that was shown, which may be a few behind the analysis."""

    place: tuple[float, ...]
    scene: Scene
    shot: int


class Follower:
    """Things are numbered from 1 in the order in which they are named."""

    def __init__(
        self, places: Sequence[Place], note: Callable[[str], object], settings: FollowSettings | None = None
    ) -> None:
        self.settings, self._note = settings or FollowSettings(), note
        self._waiting: dict[int, Place] = {}
        self.numbers_given = 0
        self._orders: deque[Click | None] = deque()
        self._group: Group | None = None
        self._shot: int | None = None
        self.add(places)

    def add(self, places: Sequence[Place]) -> None:
        self._waiting |= dict(enumerate(places, self.numbers_given + 1))
        self.numbers_given += len(places)

    def refuse_places_outside(self, width: int, height: int) -> None:
        """The place that is refused is forgotten, so that the caller can go on."""
        for number in [*self._waiting]:
            place = self._waiting.pop(number)
            place.in_pixels(width, height)
            self._waiting[number] = place

    @property
    def active(self) -> bool:
        return self._group is not None

    @property
    def status(self) -> str:
        """For the window. It is empty while nothing is followed."""
        group = self._group
        return f"following {group.present} of {group.size}" if group else ""

    @property
    def unreached(self) -> list[Place]:
        """The places whose time has not come."""
        return [*self._waiting.values()]

    def order(self, click: Click | None) -> None:
        """Follow what was clicked from the next frame on, or with None let go. Any thread may call this."""
        self._orders.append(click)

    def followed(self, scene: Scene, shot: Shot, until: float) -> Followed | None:
        """Take the next frame, which shows `until` that time. None means that nothing is being followed."""
        if shot.number != self._shot:
            self._shot, self._group = shot.number, None
        if self._group and not shot.blind:
            for number, seen in self._group.advance(scene, relit=shot.relit).items():
                self._note(f"Followed thing {number} was last seen at {seen:.2f} s, and did not come back.")
        while self._orders:
            self._obey(self._orders.popleft(), scene)
        if not shot.blind:
            self._begin_those_due(scene, until)
        return self._group.followed() if self._group else None

    def _obey(self, click: Click | None, scene: Scene) -> None:
        if click is None:
            self._group = None
        elif click.shot == self._shot:
            group = Group(self.settings, click.scene)
            self.numbers_given += 1
            if group.add({self.numbers_given: click.place}):
                self._note("Nothing was found to follow there.")
                return
            if click.scene.time < scene.time:
                group.advance(scene)
            if self._group:
                self._group.join(group)
            self._group = self._group or group

    def take_due(self, until: float) -> dict[int, Place]:
        """The places of a frame that shows `until` that time, by their numbers. They no longer wait."""
        due = [
            number for number, place in self._waiting.items() if (place.time or -inf) < until - TIME_TOLERANCE
        ]
        return {number: self._waiting.pop(number) for number in due}

    def _begin_those_due(self, scene: Scene, until: float) -> None:
        if not (due := self.take_due(until)):
            return
        self._group, picture = self._group or Group(self.settings, scene), scene.frame.picture
        places = {number: place.in_pixels(picture.width, picture.height) for number, place in due.items()}
        for number in self._group.add(places):
            advice = (
                "Try a box around it." if len(places[number]) == 2 else "Try a closer box, or another time."
            )
            self._note(f"Nothing was found to follow at {due[number]}. {advice}")
