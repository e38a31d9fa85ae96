"""The subject stages' constants. Lengths are cells of its grid, and speeds cells in 1/24 s."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Span(NamedTuple):
    """The values at which a response begins, and at which it is full."""

    low: float
    high: float


class Reach(NamedTuple):
    """How far smoothing spreads a value."""

    cells: float
    """Over even colour."""
    lightness: float
    chroma: float
    """The steps, in 8-bit Lab, that halve what passes between two cells."""


class Scaling(NamedTuple):
    """A map is scaled partly by its peak and partly by its mean, as neither suits all sizes of subject."""

    typical_mean: float
    mean_power: float
    least_peak: float = 1e-6


@dataclass(frozen=True, kw_only=True)
class Steadying:
    """How a stage carries its belief from frame to frame, and turns it into a map."""

    seconds: float
    stale_surprise: float
    """Grey levels of unexplained change at which the carried belief counts for nothing."""
    edge: Span
    """The beliefs that the final sharpening turns into 0 and 1."""
    ceiling: float = 1.0
    """A belief is cut off here before it is enlarged. A high inside pushes a low outline outward."""
    flow_passes: tuple[int, int, int] = (1, 2, 2)
    """Of the search for flow: over the grid, over half of it and over a quarter."""


@dataclass(frozen=True, kw_only=True)
class AppearanceSettings:
    method_power: float = 0.4
    """Methods mark a subject's most striking part. A root brings out the rest."""
    enclosure_alone: float = 0.74
    enclosure_with_method: float = 0.9
    centre_falloff: float = 0.3
    barrier: Span = Span(9.0, 20.0)
    """In 8-bit Lab. What stands out by less is shading or noise, not a subject."""
    full_contrast: float = 120.0
    """The highest barrier of an ordinary picture is above this."""
    clear_barrier: Span = Span(3.5, 4.5)
    """Times the mean barrier."""
    scaling: Scaling = Scaling(0.18, 0.66)
    broad: Reach = Reach(70, 57, 15)
    """Gathers scattered evidence into blobs."""
    fine: Reach = Reach(12, 40, 5.4)
    """Settles the subject's outline."""


@dataclass(frozen=True, kw_only=True)
class MotionSettings:
    gain: Span = Span(0.33, 3.0)
    """Grey levels by which the flow has to predict a cell better than the camera's movement alone does."""
    speed_power: float = 0.45
    """Moving at all says more than moving fast: a waving hand should not outweigh the body."""
    centre_falloff: float = 0.49
    activity: Span = Span(0.18, 0.34)
    """The peak of evidence at which something counts as moving."""
    memory_seconds: float = 0.055
    fade_seconds: float = 0.1
    """While nothing moves, the memory lasts where the subject is, and fades this fast elsewhere."""
    gone_surprise: float = 30.0
    """Grey levels of unexplained change after which a resting subject is no longer there."""
    conviction_rise_seconds: float = 0.1
    conviction_seconds: float = 7.0
    """How fast the certainty that something has moved grows, and how long it lasts."""
    camera_seconds: float = 0.5
    travel_seconds: float = 0.69
    travel_start: float = 0.22
    """The first frames of movement may be a gesture, so they count for only this much as travel."""
    camera_speed: float = 0.16
    travel_speed: float = 0.9
    """Speeds of the camera and of the whole subject at which motion and appearance weigh about the same."""
    resting_dominance: float = 0.13
    resting_weight: float = 0.4
    appearance_bonus: float = 0.47
    scaling: Scaling = Scaling(0.098, 0.45, 0.25)


@dataclass(frozen=True, kw_only=True)
class ColourSettings:
    votes: Span = Span(0.19, 0.57)
    """The evidence over which a cell's vote passes from background to subject."""
    far_background: float = 0.24
    """A distant background cell's vote. One beside the subject has this plus one."""
    spread: float = 0.12
    """The share of a vote that neighbouring colours get."""
    doubt: float = 0.29
    """Votes added to both sides, so that a rare colour says little."""
    seconds: float = 0.63


@dataclass(frozen=True, kw_only=True)
class CloseupSettings:
    side: int
    """Of the network's input."""
    frame_share: Span
    """The crop's share of the frame, over which it ceases to be worth its time."""
    margin: float = 0.12
    """On each side, as a share of the subject."""
    weight: float = 0.6
    """Against the look at the whole frame, while motion has no say."""


@dataclass(frozen=True, kw_only=True)
class NetSettings:
    """Weights are log odds."""

    closeup: CloseupSettings = CloseupSettings(side=128, frame_share=Span(0.25, 0.5))
    first_closeup: CloseupSettings = CloseupSettings(side=192, frame_share=Span(1, 2))
    """A picture, or a shot's first frame, has no flow to pay for and no past to lean on."""
    steadying: Steadying = Steadying(
        seconds=0.04, stale_surprise=10.0, edge=Span(0.3, 0.7), flow_passes=(0, 2, 2)
    )
    face_share: Span = Span(0.002, 0.01)
    """Motion has no say once faces cover this much of the frame. A person who sits still is a subject."""
    pursuit: float = 1.5
    resting_cap: float = 8.0
    travelling_cap: float = 2.7
    """The most that the network can say of a cell, when motion has no say and all of it."""
    distrust: float = 0.7
    """How much less the look at the whole frame counts when motion has all the say."""
    moved: Span = Span(0.06, 0.6)
    nearness_cells: float = 20.0
    motion_weight: float = 6.0
    colour_weight: float = 2.1
    bias: float = 1.6
    belief_weight: float = 1.5
    edge_doubt: float = 3.5
    """Against what stays still at the edge of a video that shows no face."""
    largest_furniture: float = 0.06
    """Of the frame. A larger thing is somebody even while it is still and shows no face."""
    presence_seconds: float = 0.2


@dataclass(frozen=True, kw_only=True)
class SubjectSettings:
    appearance: AppearanceSettings = field(default_factory=AppearanceSettings)
    motion: MotionSettings = field(default_factory=MotionSettings)
    colour: ColourSettings = field(default_factory=ColourSettings)
    colour_weight: float = 3.0
    evidence_weight: float = 7.9
    nearness_weight: float = 1.7
    belief_weight: float = 2.3
    bias: float = 2.23
    """The log odds against a cell for which nothing speaks."""
    nearness_cells: float = 37.0
    rough: Steadying = Steadying(seconds=0.081, stale_surprise=14.0, edge=Span(0.24, 0.42), ceiling=0.495)
    trusted: Steadying = Steadying(
        seconds=0.08, stale_surprise=10.0, edge=Span(0.3, 0.7), flow_passes=(0, 2, 2)
    )
    net: NetSettings = field(default_factory=NetSettings)
