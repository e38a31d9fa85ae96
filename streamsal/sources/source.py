"""What every kind of source provides."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from fractions import Fraction
from math import inf
from typing import Any

from av.stream import Stream

from streamsal.pipeline.report import Status
from streamsal.settings import ReadSettings
from streamsal.sources.description import Ending, SideStream, SourceFrame, SourceInfo
from streamsal.sources.ffmpeg.decoding import valid_text
from streamsal.sources.normalise import Normaliser

DEFAULT_RATE = Fraction(25)


class Source(ABC):
    """An open source whose first frame has been read.

    Once `frames` has started, only the thread that reads them may close the source.
    """

    info: SourceInfo
    ending = Ending()
    """Set when `frames` has yielded its last."""

    def __init__(self, name: str, reading: ReadSettings) -> None:
        self._name, self._reading, self._normaliser = (
            name,
            reading,
            Normaliser(finds_shots=reading.finds_shots),
        )

    @abstractmethod
    def frames(self) -> Generator[SourceFrame]:
        """Yield the frames asked for, once."""

    @abstractmethod
    def status(self) -> Status:
        """Any thread may ask."""

    @abstractmethod
    def close(self) -> None:
        """Release files and sockets."""

    def _described(
        self,
        first: SourceFrame,
        rate: Fraction,
        length: float | None = None,
        average_rate: Fraction | None = None,
        **facts: Any,
    ) -> SourceInfo:
        """`length` is the seconds of video, if they are stated. `facts` are further fields of the result."""
        reading, picture = self._reading, first.picture
        spans = [length and length - reading.start, reading.duration]
        counts = [max(round(span * min(rate, average_rate or rate)), 1) for span in spans if span]
        frames_last = facts.get("steady") and reading.max_frames and float(reading.max_frames / rate)
        return SourceInfo(
            name=self._name,
            width=picture.width,
            height=picture.height,
            encoding=picture.encoding,
            primaries=self._normaliser.primaries,
            transfer=self._normaliser.transfer,
            first_time=first.time,
            first_content=first.shot.content,
            transparent=first.alpha is not None,
            rate=rate,
            single=facts.get("still") or reading.max_frames == 1,
            expected_frames=min(filter(None, [*counts, reading.max_frames]), default=None),
            end=reading.start + min(filter(None, [*spans, frames_last]), default=inf),
            **facts,
        )


def side_stream(stream: Stream, *, copyable: bool) -> SideStream:
    """A stream's codec may change when it comes back, so a live source's streams are not `copyable`."""
    decoder = stream.codec_context
    tags = {key: stream.metadata[key] for key in ("language", "title") if copyable and key in stream.metadata}
    return SideStream(
        stream.type,
        stream.index,
        decoder.codec.canonical_name if decoder else None,
        getattr(decoder, "channels", 0),
        {key: valid_text(value) for key, value in tags.items()},
        stream.disposition,
        stream if copyable else None,
    )
