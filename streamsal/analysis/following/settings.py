"""The constants of following. Weights are log odds, lengths cells of the grid, and times seconds."""

from dataclasses import dataclass

from streamsal.analysis.subject.settings import Span


@dataclass(frozen=True, kw_only=True)
class FollowSettings:
    margin: float = 0.16
    """Of the crop that the network sees, on each side, as a share of the thing."""
    shrinking_seconds: float = 0.6
    """The crop closes in this slowly, so that a part that was missed can come back."""

    flow_passes: tuple[int, int, int] = (1, 2, 2)
    """As in `Steadying`."""

    network_weight: float = 0.45
    likeness_weight: float = 7.0
    carried_weight: float = 2.5
    motion_weight: float = 3.5
    distance_weight: float = 8.0
    """Against a cell that is the thing's own size away from it."""
    rival_weight: float = 4.0
    rival_seconds: float = 2.0
    impostor_weight: float = 14.0
    anchor_weight: float = 10.0
    contest_weight: float = 1.0
    """Against a cell that looks more like another followed thing."""
    body_weight: float = 4.0
    body: Span = Span(0.35, 0.6)
    """The thing's shares of a salient body between which it comes to claim the rest."""
    body_size: float = 1.5
    largest_seconds: float = 3.0
    """A body that holds the thing is all its own, if it is no more times as large as it has lately been."""
    stray_size: float = 0.15
    stray_gap: float = 0.25
    stray_likeness: float = 0.8
    """A part is dropped if it is this large and this far from the main one, and less alike than this."""

    first_share: float = 0.4
    """Of the likeness that the first frame decides."""
    likeness_seconds: float = 0.5
    colour_seconds: float = 0.8
    usual_seconds: float = 0.4
    """Over which the thing's usual area and likeness are judged."""
    far_background: float = 0.15
    """The vote of a colour outside the crop. One inside has 1."""

    area: Span = Span(0.04, 0.2)
    likeness: Span = Span(0.3, 0.6)
    """Shares of the usual: below the first a thing is absent, and above the second it is found again."""
    whole: float = 0.75
    """The share of its usual area from which a thing is taken to show whole."""
    patience: float = 3.0
    """How long an absent thing is looked for."""
    search_speed: float = 72.0
    """Cells a second by which the search for it widens."""

    edge: Span = Span(0.25, 0.75)
    """The beliefs that the final sharpening turns into 0 and 1."""
