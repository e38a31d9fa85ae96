"""From a surveyed shot to a window for each of its frames."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice, pairwise

import numpy as np

from streamsal.reframing.cast import Cast, cast_of
from streamsal.reframing.closer import Closeup, plan_closeup, subject_within
from streamsal.reframing.crop import plan_crop
from streamsal.reframing.emphasis import emphasised
from streamsal.reframing.framing import Choice, Framing, largest_window
from streamsal.reframing.layout import layout_of, panes_of
from streamsal.reframing.pad import plan_pad
from streamsal.reframing.path import knot_of, knot_times
from streamsal.reframing.pointing import recast
from streamsal.reframing.profiles import ShotProfile
from streamsal.reframing.survey import SurveyedShot
from streamsal.reframing.warp import plan_warp
from streamsal.settings import ReframeSettings


def planned(number: int, shot: SurveyedShot, settings: ReframeSettings) -> tuple[Choice, Iterable[Framing]]:
    profile, times = shot.profile, shot.profile.paced_times
    cast = cast_of(shot.lookout, knot_times(times))
    if shot.pointed and settings.mode == "crop":
        return Choice(number, "crop"), _in_turns(shot, cast, settings.zoom)
    if shot.pointed:
        cast = recast(cast, shot.pointed, knot_times(times))
    mode = layout_of(cast, settings.mode, profile.content, profile.aspect)
    if mode == "crop":
        framings, doubtful = _cropped(profile, cast, settings.zoom)
        return Choice(number, mode, doubtful), framings
    if mode == "stack":
        someone_is_left_out = np.median(sum(one.present.astype(int) for one in cast.leads)) > 2
        return Choice(number, mode, bool(someone_is_left_out)), _stacked(profile, cast, settings.zoom)
    alone = cast.pointed or settings.mode == "auto"
    if len(cast.leads) > 1 and not cast.pointed:  # Nobody of a group is left out.
        cast = cast._replace(leads=cast.leads + cast.extras)
    profiles = emphasised(profile.profiles, knot_of(times), cast, profile.axis, alone=alone)
    return Choice(number, mode), (plan_pad if mode == "pad" else plan_warp)(profile, profiles)


def _in_turns(shot: SurveyedShot, cast: Cast, zoom: float) -> Iterator[Framing]:
    """What was pointed at has the window, until it cuts to what was pointed at later."""
    times = shot.profile.paced_times
    turns = [[*turn] for _, turn in groupby(shot.pointed, lambda one: one.time)]
    starts = np.searchsorted(times, [turn[0].time for turn in turns[1:]]).tolist()
    for turn, (start, end) in zip(turns, pairwise([0, *starts, len(times)]), strict=True):
        yield from islice(_cropped(shot.profile, recast(cast, turn, knot_times(times)), zoom)[0], start, end)


def _cropped(shot: ShotProfile, cast: Cast, zoom: float) -> tuple[Iterable[Framing], bool]:
    crop, times, full = plan_crop(shot, cast), shot.paced_times, largest_window(shot.content, shot.aspect)
    wide = np.full((len(knot_times(times)), 2), 0.5)
    wide[:, shot.axis] = np.interp(knot_times(times), times, crop.starts) + shot.share / 2
    if zoom > 1:
        closeup = Closeup(subject_within(cast, wide, full), full, 1 / zoom)
        return plan_closeup(shot.content, times, closeup, wide), crop.doubtful
    framings = (Framing.along(shot.content, shot.axis, float(start), shot.share) for start in crop.starts)
    return map(Framing.snapped, framings) if crop.held else framings, crop.doubtful


def _stacked(shot: ShotProfile, cast: Cast, zoom: float) -> Iterable[Framing]:
    times = shot.paced_times
    upper, lower = (
        plan_closeup(shot.content, times, pane) if isinstance(pane, Closeup) else [pane] * len(times)
        for pane in panes_of(cast, shot.content, shot.aspect, zoom)
    )
    return (first._replace(second=second) for first, second in zip(upper, lower, strict=True))
