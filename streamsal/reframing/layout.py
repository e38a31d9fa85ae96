"""Whether a shot is cropped, stacked or padded, and what each layout is to hold."""

import numpy as np

from streamsal.image.picture import Box
from streamsal.kernels.arrays import Doubles
from streamsal.reframing.cast import Cast
from streamsal.reframing.closer import Closeup
from streamsal.reframing.framing import ACROSS, Framing, largest_window, squeezed_axis
from streamsal.reframing.subject import Subject
from streamsal.reframing.tracks import lies_across, middles, sides
from streamsal.settings import ModeName

_MOSTLY = 0.8
"""The share of a shot for which people have to fit into one window."""
_CLOSEST = 0.25
"""The least scale of a stack's window, unless `--zoom` allows less."""
_TIGHTEST = 0.6
"""Of the size that a subject would like, when a neighbour leaves no more."""
_OWN_SIDE = 0.95
_PRESENTER = 0.8
"""Of that size, the most beside a slide. A presenter's picture is often a small inset."""


def layout_of(cast: Cast, wanted: ModeName, content: Box, aspect: float) -> ModeName:
    if wanted == "stack":
        presented = cast.graphic is not None and any(one.present.any() for one in cast.leads[:1])
        return "stack" if presented or _pair_of(cast) else "crop"
    if wanted != "auto":
        return wanted
    axis, share = squeezed_axis(content, aspect)
    people = int(np.median(sum(one.present.astype(int) for one in cast.leads)))
    if (people < 2 and cast.graphic is None) or _fits(cast, axis, share):
        return "crop"
    stacks = 0 < people < 3 and axis == ACROSS and aspect <= 1
    if stacks and _can_be_parted(_pair_of(cast), largest_window(content, 2 * aspect)):
        return layout_of(cast, "stack", content, aspect)
    return "pad"


def _fits(cast: Cast, axis: int, share: float) -> bool:
    boxes = [one.with_room for one in cast.leads] + ([] if cast.graphic is None else [cast.graphic[None]])
    edges = np.array(np.broadcast_arrays(*boxes))
    extents = np.fmax.reduce(edges[..., axis + 2]) - np.fmin.reduce(edges[..., axis])
    return bool((extents > share).mean() <= 1 - _MOSTLY)


def _can_be_parted(pair: list[Subject], full: Doubles) -> bool:
    """Whether windows around each would leave the other's head out."""
    return not pair or _apart(pair, full) >= _TIGHTEST * max(_liked(one, full) for one in pair)


def _apart(pair: list[Subject], full: Doubles) -> float:
    """As a share of the largest window."""
    return float(np.median((np.abs(middles(pair[0].edges) - middles(pair[1].edges)) / full).max(axis=1)))


def _liked(subject: Subject, full: Doubles) -> float:
    return float(np.quantile(Closeup(subject, full, 0).needed, 0.9))


def _pair_of(cast: Cast) -> list[Subject]:
    """The two subjects of a stack, upper first. People who are side by side are taken from the left."""
    subjects = [one for one in cast.leads if one.present.any()]
    if len(subjects) < 2 and cast.graphic is None and not cast.pointed:
        subjects += [
            one
            for one in cast.things
            if one.present.any() and not any(_holds(one, lead) for lead in cast.leads)
        ]
    pair = [one.throughout() for one in subjects[:2]]
    if len(pair) < 2 or (subjects[0].present & subjects[1].present).mean() < 0.25:
        return []
    return pair if cast.pointed else sorted(pair, key=lambda one: float(np.median(middles(one.edges)[:, 0])))


def _holds(thing: Subject, person: Subject) -> bool:
    return bool(lies_across(person.edges, thing.edges).sum() > thing.present.sum() / 3)


def panes_of(cast: Cast, content: Box, aspect: float, zoom: float) -> list[Closeup | Framing]:
    """A stack's upper and lower window. Each is narrow enough to leave the other's subject out."""
    full = largest_window(content, 2 * aspect)
    if pair := _pair_of(cast):
        # A window that the frame's side pushes inward still ends half way to the other subject.
        between = np.median([middles(one.edges)[:, 0] for one in pair], axis=1).mean()
        most = min(_apart(pair, full), _OWN_SIDE * min(between, 1 - between) / full[ACROSS])
        return [_pane(one, full, min(most, 2 * _liked(one, full)), zoom) for one in pair]
    assert cast.graphic is not None
    presenter, slide = cast.leads[0].throughout(), cast.graphic
    middle = np.median(middles(presenter.edges), axis=0)
    apart = (2 * np.maximum(slide[:2] - middle, middle - slide[2:]) / full).max()
    most = min(apart, _PRESENTER * _liked(presenter, full))
    return [Framing.around(content, middles(slide), sides(slide)), _pane(presenter, full, most, zoom)]


def _pane(subject: Subject, full: Doubles, most: float, zoom: float) -> Closeup:
    most = min(max(most, _TIGHTEST * _liked(subject, full), _CLOSEST), 1)
    return Closeup(subject, full, min(most, 1 / zoom), most)
