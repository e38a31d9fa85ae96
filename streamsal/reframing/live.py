"""Framing that cannot look ahead, for sources that can be read only once."""

from math import exp

import numpy as np
from scipy.ndimage import maximum_filter1d

from streamsal.image.picture import Box
from streamsal.kernels.arrays import Doubles, Floats
from streamsal.reframing.cast import Cast, cast_of
from streamsal.reframing.closer import LOOSEST, Closeup, subject_within
from streamsal.reframing.crop import POSITIONS, corridor, framing_scores, loyalty, scores_with
from streamsal.reframing.emphasis import emphasised, without_extras
from streamsal.reframing.framing import ACROSS, DOWN, Choice, Framed, Framing, largest_window, squeezed_axis
from streamsal.reframing.layout import layout_of, panes_of
from streamsal.reframing.lookout import Lookout
from streamsal.reframing.pad import MARGIN
from streamsal.reframing.profiles import STRIPS, extents, has_subject, profile_of
from streamsal.reframing.warp import importance_of, largest_scale, warped_framing
from streamsal.settings import ModeName, ReframeSettings
from streamsal.tracking.frame import Frame

_PROFILE_SECONDS = 0.15
_EASE_SECONDS = 0.15
_RELEASE_SECONDS = 1.0
"""How long room that a subject needed is kept for it."""
_WARP_MARGIN = STRIPS // 6
_DEAD_ZONE = 0.06
"""How far the window may be from a good framing before it moves, as a share of its length."""
_ZOOM_SECONDS = 0.4
_NOW = np.zeros(1, np.intp)
_MEMORY_SECONDS = 6.0
"""How much of the past decides who matters."""
_LAYOUT_SECONDS = 1.5
"""How long another layout has to be the better one, before the picture changes to it."""


class _Eased:
    """Follows a target through three lags in a row, so that it starts and stops without a jolt."""

    def __init__(self, seconds: float = _EASE_SECONDS) -> None:
        self._seconds = seconds
        self._stages: list[float] = []

    def toward(self, target: float, elapsed: float) -> float:
        """It begins at its first target."""
        self._stages = self._stages or [target] * 3
        for index, value in enumerate(self._stages):
            target = self._stages[index] = target + (value - target) * exp(-elapsed / self._seconds)
        return target


class _CloseWindow:
    """Waits until its subject is clearly off its place, or of another size, and then eases after it."""

    def __init__(self, content: Box) -> None:
        self._content, self._scale, self._middle = content, np.nan, np.full(2, np.nan)
        self._eased_scale, self._eased_middle = _Eased(_ZOOM_SECONDS), (_Eased(), _Eased())

    def framing(self, closeup: Closeup, elapsed: float, otherwise: Doubles) -> Framing:
        """With no subject, its middle goes to `otherwise`."""
        [needed] = closeup.needed
        if not needed <= self._scale <= LOOSEST * needed:
            self._scale = needed if needed == closeup.least else min(needed * LOOSEST**0.5, closeup.most)
        size = closeup.full * self._eased_scale.toward(self._scale, elapsed)
        for axis in (ACROSS, DOWN):
            low, ideal, high = np.ravel(closeup.subject.leeway(axis, size[axis]).narrowed(0.6))
            if not low <= self._middle[axis] <= high:
                self._middle[axis] = otherwise[axis] if np.isnan(ideal) else ideal
        middle = [
            eased.toward(target, elapsed)
            for eased, target in zip(self._eased_middle, self._middle, strict=True)
        ]
        return Framing.around(self._content, np.array(middle), size)


class LiveFramer:
    def __init__(self, settings: ReframeSettings, aspect: float) -> None:
        self._settings, self._aspect = settings, aspect
        self._shot: _ShotFramer | None = None
        self._shots = 0

    def framed(self, frame: Frame) -> Framed:
        if self._shot is None or frame.estimate.cut:
            self._shot, self._shots = _ShotFramer(frame, self._settings, self._aspect), self._shots + 1
        shot = self._shot
        shot.see(frame)
        framing = {"crop": shot.crop, "stack": shot.stack, "pad": shot.pad, "warp": shot.warp}[shot.layout]()
        return Framed(frame.source, framing, Choice(self._shots, shot.layout))


class _ShotFramer:
    def __init__(self, frame: Frame, settings: ReframeSettings, aspect: float) -> None:
        self.content, self._settings, self._aspect = frame.estimate.content, settings, aspect
        self._axis, self._share = squeezed_axis(self.content, aspect)
        self._time, self._elapsed = -np.inf, np.inf
        self._profile, self._held, self._importance = np.zeros((3, 1, STRIPS), np.float32)
        self._lookout, self._cast = Lookout(settings, self.content), Cast([], [], [], [])
        self._begin(layout_of(self._cast, settings.mode, self.content, aspect))
        self._suited = -np.inf
        """When the layout was last the best."""

    def _begin(self, layout: ModeName) -> None:
        self.layout, self._elapsed = layout, np.inf
        self._position, self._start, self._end = POSITIONS // 2, _Eased(), _Eased()
        self._windows = _CloseWindow(self.content), _CloseWindow(self.content)

    def see(self, frame: Frame) -> None:
        self._time, self._elapsed = frame.time, frame.time - self._time
        self._profile += (profile_of(frame.estimate, self._axis) - self._profile) * self._rate(
            _PROFILE_SECONDS
        )
        if not self._lookout.glance(frame, frame.time):
            return
        self._lookout.forget_before(frame.time - _MEMORY_SECONDS)
        cast = cast_of(self._lookout, np.array([frame.time]))
        if frame.estimate.followed:  # The map is what was pointed at.
            cast = Cast(cast.things, [], [], cast.marked, pointed=True)
        layout = layout_of(cast, self._settings.mode, self.content, self._aspect)
        if layout != self.layout and frame.time - self._suited > _LAYOUT_SECONDS:
            self._begin(layout)
        if layout == self.layout:
            self._suited = frame.time
        # While a change is pending, a stack or a group keeps those whom it had.
        if layout == self.layout or self.layout == "crop":
            self._cast = cast if layout != "crop" or not cast.pointed else cast._replace(leads=[])

    def _emphasised(self) -> Floats:
        alone = self._settings.mode == "auto"
        return emphasised(self._profile, _NOW, self._cast, self._axis, alone=alone)

    def _rate(self, seconds: float) -> float:
        return 1 - exp(-self._elapsed / seconds)

    def crop(self) -> Framing:
        travel = 1 - self._share
        profile = without_extras(self._profile, _NOW, self._cast, self._axis)
        by_the_map = framing_scores(profile, self._axis, self._share)
        [scores] = scores_with(self._cast, by_the_map, self._axis, self._share)
        low, high = corridor(scores, self._position)
        if loyalty(scores[low : high + 1]).max() < 1 or self._elapsed == np.inf:
            low, high = corridor(scores, int(scores.argmax()))
        outside = max(low - self._position, self._position - high) * travel / (POSITIONS - 1)
        if outside > _DEAD_ZONE * self._share or self._elapsed == np.inf:
            self._position = (low + high) // 2
        start = self._start.toward(self._position * travel / (POSITIONS - 1), self._elapsed)
        if self._settings.zoom == 1:
            return Framing.along(self.content, self._axis, start, self._share)
        full, wide = largest_window(self.content, self._aspect), np.full(2, 0.5)
        wide[self._axis] = start + self._share / 2
        closeup = Closeup(subject_within(self._cast, wide[None], full), full, 1 / self._settings.zoom)
        return self._windows[0].framing(closeup, self._elapsed, wide)

    def stack(self) -> Framing:
        panes = panes_of(self._cast, self.content, self._aspect, self._settings.zoom)
        upper, lower = (
            window.framing(pane, self._elapsed, np.full(2, 0.5)) if isinstance(pane, Closeup) else pane
            for window, pane in zip(self._windows, panes, strict=True)
        )
        return upper._replace(second=lower)

    def pad(self) -> Framing:
        if has_subject(profile := self._emphasised())[0]:
            self._held = np.maximum(self._held * (1 - self._rate(_RELEASE_SECONDS / 2)), profile)
        [begin], [end] = extents(self._held) if self._held.any() else ([0.5], [0.5])
        begin, end = (
            self._start.toward(begin - 2 * MARGIN, self._elapsed),
            self._end.toward(end + 2 * MARGIN, self._elapsed),
        )
        length = min(max(end - begin, self._share), 1)
        return Framing.along(
            self.content, self._axis, min(max((begin + end - length) / 2, 0), 1 - length), length
        )

    def warp(self) -> Framing:
        # With no look-ahead, a wide margin has to be in place before the subject moves into it.
        wanted = importance_of(maximum_filter1d(self._emphasised(), _WARP_MARGIN))
        self._held = np.maximum(self._held * (1 - self._rate(_RELEASE_SECONDS)), wanted)
        self._importance += (self._held - self._importance) * self._rate(_EASE_SECONDS / 2)
        return warped_framing(
            self.content, self._aspect, self._importance[0], largest_scale(self._importance, self._share)
        )
