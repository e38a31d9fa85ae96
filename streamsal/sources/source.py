"""What every source gives the pump."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import chain, islice
from math import inf
from pathlib import PurePath
from typing import Any, NamedTuple

from av import AudioFrame
from av.stream import Stream

from streamsal.bars import Bars
from streamsal.errors import SourceError
from streamsal.options import Reading
from streamsal.picture import Box, Picture
from streamsal.sources.decoding import Decoded, Packet, deinterlaced
from streamsal.sources.entry import Entry
from streamsal.timing import Laps, lap, recording, restart_at

DEFAULT_RATE = Fraction(25)
TIME_TOLERANCE = Fraction(1, 10_000)
"""A time given in decimals may miss a frame's by this much and still mean that frame."""


class Track(NamedTuple):
    """A source's sound or subtitles."""

    type: str
    number: int
    """Its place among all the container's streams."""
    codec: str | None
    """None if FFmpeg does not know it."""
    channels: int
    tags: dict[str, str]
    disposition: Any
    template: Stream | None
    """The stream, if its packets may be copied. It is valid until the source's frames are read."""


def described(stream: Stream, *, copyable: bool) -> Track:
    """A stream's codec may change when it comes back, so a live source's tracks are not `copyable`."""
    decoder = stream.codec_context
    tags = {key: stream.metadata[key] for key in ("language", "title") if copyable and key in stream.metadata}
    return Track(
        stream.type,
        stream.index,
        decoder.codec.canonical_name if decoder else None,
        getattr(decoder, "channels", 0),
        {key: value.encode(errors="replace").decode() for key, value in tags.items()},  # valid UTF-8
        stream.disposition,
        stream if copyable else None,
    )


class Companion(NamedTuple):
    """Sound or a subtitle, on its way to the rendered video."""

    track: int
    time: Fraction
    content: Packet | AudioFrame
    decoder: Any = None


@dataclass(eq=False)
class SourceFrame:
    index: int
    time: Fraction
    """Seconds since the source's first frame."""
    duration: Fraction
    picture: Picture
    content: Box
    arrived: float
    laps: Laps = field(default_factory=dict)
    companions: list[Companion] = field(default_factory=list)
    """What starts before this frame ends."""


class Source(ABC):
    """An open source whose first frame has been read, so that its size is known.

    Once `frames` has started, only the thread that reads them may close the source.
    """

    live = False
    """Frames come at their own pace, and are dropped when nobody is ready for them."""
    still = False
    """The source is a single picture."""
    local = True
    """The source is on disk: reading never blocks for long, and can be repeated."""

    def __init__(self, name: str, reading: Reading) -> None:
        self.name = name
        """What to call the source in messages, with no secret in it."""
        self.reading = reading
        self.rate = DEFAULT_RATE
        self.steady = True
        """Frames come at even intervals, and the header shows it."""
        self.time_base = 1 / DEFAULT_RATE
        self.length: float | None = None
        """Seconds of video, if stated."""
        self.tracks: list[Track] = []
        self.leading = Fraction(0)
        """How long the audio plays before the first frame."""
        self.trailing: list[Companion] = []
        """Packets that no frame has taken yet."""
        self.finished = False
        """Every frame asked for has been yielded, and `trailing` is complete."""
        self.exhausted = False
        """The last frame yielded was the source's last, not merely the last one asked for."""
        self.damage: str | None = None
        self.notes: list[str] = []
        """What the user should hear about the source as it opened."""
        self.dropped = self.reconnects = 0
        self.connected = True
        self.entry = Entry()
        self._bars = Bars()

    def begin(self, frames: Iterator[SourceFrame]) -> None:
        """Read the first frame. A subclass calls this once it is ready to decode."""
        self._rest = frames
        try:
            self._first = list(islice(frames, 1))
            if not self._first:
                raise SourceError(
                    f"{self.name} sends no picture. It may be in use, or blocked by the privacy settings."
                )
        except BaseException:
            self.close()
            raise
        first = self._first[0]
        self.width, self.height, self.encoding = (
            first.picture.width,
            first.picture.height,
            first.picture.encoding,
        )
        self.first_index, self.first_content = first.index, first.content

    def frames(self) -> Iterator[SourceFrame]:
        """Yield the frames asked for, once."""
        reading, end = self.reading, Fraction(0)
        stop_time = reading.start + reading.duration - TIME_TOLERANCE if reading.duration else inf
        for delivered, frame in enumerate(chain([self._first.pop()], self._rest)):
            if delivered == reading.max_frames or (delivered and frame.time >= stop_time):
                self._read_companions_until(end)
                self.trailing = self._take_until(end)
                break
            end = frame.time + frame.duration
            frame.companions = self._take_until(end)
            yield frame
        else:
            self.exhausted = True
        self.finished = True

    def close(self) -> None:
        """Release files and sockets."""
        assert isinstance(self._rest, Generator)
        self._rest.close()

    @property
    def damage_report(self) -> str | None:
        return self.damage and f"{self.name} is damaged: {self.damage}."

    @property
    def single(self) -> bool:
        """There will be just one frame."""
        return self.still or self.reading.max_frames == 1

    @property
    def expected_frames(self) -> int | None:
        """About how many frames `frames` yields, for a progress bar."""
        reading = self.reading
        seconds = [self.length and self.length - reading.start, reading.duration]
        counts = [max(round(span * self.rate), 1) for span in seconds if span]
        return min([*counts, reading.max_frames] if reading.max_frames else counts, default=None)

    def picture_name(self, index: int) -> str | None:
        """The name of the picture file that a frame came from, if there is one."""
        return PurePath(self.name).name if self.still and self.local else None

    @abstractmethod
    def _decoded(self) -> Generator[Decoded]:
        """Yield at least one frame from the start asked for, or raise SourceError."""

    def _read_companions_until(self, end: Fraction) -> None:  # noqa: B027 - most sources have none
        """Read on until every packet that starts before `end` is in `trailing`."""

    def _prepared(self) -> Generator[SourceFrame]:
        with closing(self._decoded()) as frames:
            progressive = deinterlaced(frames)
            while True:
                laps: Laps = {}
                with recording(laps):
                    if (decoded := next(progressive, None)) is None:
                        return
                    frame, number, time, duration, pixel_aspect, arrived = decoded
                    if self.live:  # Waiting for the sender is not work.
                        restart_at(arrived)
                    lap("decode")
                    picture = self.entry.picture(frame, pixel_aspect, still=self.still)
                    content = self._bars.content(picture)
                    lap("convert")
                yield SourceFrame(number, time, duration, picture, content, arrived, laps)

    def _take_until(self, end: Fraction) -> list[Companion]:
        taken = [one for one in self.trailing if one.time < end]
        if taken:
            self.trailing = [one for one in self.trailing if one.time >= end]
        return taken
