"""What the rest of the program knows of a source: frozen facts, and its frames. This imports no PyAV."""

from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from streamsal.image.picture import Box, Encoding, Picture
from streamsal.image.shots import Shot
from streamsal.kernels.arrays import Bytes
from streamsal.pipeline.timing import Laps

if TYPE_CHECKING:
    import av


class SideStream(NamedTuple):
    """Sound or subtitles beside the video."""

    type: str
    number: int
    """Its place among all the container's streams."""
    codec: str | None
    """None if FFmpeg does not know it."""
    channels: int
    tags: dict[str, str]
    disposition: Any
    template: av.stream.Stream | None
    """The stream, if its packets may be copied. It is valid until the source's frames are read."""


class Sound(NamedTuple):
    frames: list[av.AudioFrame]
    delay: Fraction = Fraction(0)
    """What the decoder has trimmed from the packet's start."""


class SidePacket(NamedTuple):
    """A piece of a side stream, on its way to the rendered video."""

    stream: int
    """Its place in `SourceInfo.side_streams`."""
    time: Fraction
    content: av.Packet[Any] | av.AudioFrame
    sound: Callable[[], Sound] | None = None
    """Decodes a packet of audio, once however many writers ask. They all have to ask in order."""


class Chapter(NamedTuple):
    start: Fraction
    end: Fraction
    title: str


class Placement(NamedTuple):
    """How a frame lies in the picture that its file stores, once that is upright."""

    stored_size: tuple[int, int]
    stored: Box
    """The part of the stored picture that is shown."""
    shown: Box
    """Where in the frame it is."""

    def stored_box(self, box: tuple[int, int, int, int]) -> Box:
        """A box of the frame, in stored pixels."""
        (left, right), (top, bottom) = (
            [
                self.stored[axis]
                + round(
                    min(max((edge - self.shown[axis]) / self.shown[axis + 2], 0), 1) * self.stored[axis + 2]
                )
                for edge in (box[axis], box[axis] + box[axis + 2])
            ]
            for axis in (0, 1)
        )
        width, height = max(right - left, 1), max(bottom - top, 1)
        return Box(
            min(left, self.stored_size[0] - width), min(top, self.stored_size[1] - height), width, height
        )


@dataclass(frozen=True, eq=False)
class SourceFrame:
    index: int
    time: Fraction
    """Seconds since the source's first frame."""
    duration: Fraction
    """In a file, until the next frame or the end of the part that was asked for."""
    picture: Picture
    shot: Shot
    arrived: float
    """When its last packet was read, by `perf_counter`."""
    placement: Placement
    alpha: Bytes | None = None
    """If any of the frame is transparent. `picture` is then laid over grey."""
    still: bool = False
    """It is a picture, and no part of a video."""
    laps: Laps = field(default_factory=dict)
    side_packets: tuple[SidePacket, ...] = ()
    """What starts before this frame ends."""

    def __getstate__(self) -> dict[str, object]:
        """FFmpeg's packets cannot be pickled, and only a video writer has a use for them."""
        return vars(self) | {"side_packets": ()}


@dataclass(frozen=True, kw_only=True)
class SourceInfo:
    """All that is known once the first frame has been read."""

    name: str
    """What to call the source in messages, with no secret in it."""
    width: int
    height: int
    encoding: Encoding
    primaries: int
    transfer: int
    """The colour tags that a rendered video should carry, as codes of ITU-T H.273."""
    first_time: Fraction
    first_content: Box
    transparent: bool
    """The first frame is, in part."""
    rate: Fraction
    """At which frames usually come."""
    time_base: Fraction
    single: bool
    """There will be just one frame."""
    expected_frames: int | None
    end: float = inf
    """The time at which the part that is read ends, if that is known."""
    steady: bool = True
    """Frames come at even intervals, and the header shows it."""
    live: bool = False
    """Frames come at their own pace, and are dropped when nobody is ready for them."""
    still: bool = False
    """The source is a picture."""
    local: bool = True
    """The source is on disk: reading never blocks for long, and can be repeated."""
    side_streams: tuple[SideStream, ...] = ()
    leading: Fraction = Fraction(0)
    """How long the sound plays before the first frame. Below zero, the part begins within that frame."""
    chapters: tuple[Chapter, ...] = ()
    tags: dict[str, str] = field(default_factory=dict)
    """For a rendered video."""
    pictures: tuple[Path, ...] = ()
    """Each frame's own file, if it has one."""
    notes: tuple[str, ...] = ()
    """What the user should hear about the source."""


class Ending(NamedTuple):
    """What is known only once the last frame has been read. The defaults are for a job that broke off."""

    trailing: tuple[SidePacket, ...] = ()
    """What no frame took along."""
    exhausted: bool = False
    """The last frame was the source's last, not merely the last one asked for."""
