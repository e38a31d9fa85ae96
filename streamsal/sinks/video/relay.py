"""Writing from a thread of its own, so that a stalled reader holds up neither the job nor other outputs."""

import threading
from collections.abc import Iterable
from dataclasses import replace

from streamsal.image.drawing import Rendered
from streamsal.pipeline.channel import Channel
from streamsal.pipeline.pump import GRACE_SECONDS
from streamsal.sinks.pace import Pace
from streamsal.sinks.sink import Context, Writer
from streamsal.sources.description import Ending, SidePacket, SourceFrame

_BACKLOG = 8
_DRAIN_SECONDS = 5.0
_MOST_SIDE_PACKETS = 2000

_Item = tuple[Rendered, SourceFrame]


class Relay:
    """A file goes at its own pace, and frames that find no room are dropped. Their sound is kept."""

    def __init__(self, name: str, writer: Writer, context: Context) -> None:
        self.transparent = writer.transparent
        self._stop, self._pace = context.stop, Pace(context)
        self._waiting: Channel[_Item] = Channel(_BACKLOG, self._in_place_of)
        self._name, self._note, self._dropped = name, context.note, 0
        self._ending, self._failure = Ending(), list[BaseException]()
        self._thread = threading.Thread(target=self._send, args=[writer], name="streamsal-relay", daemon=True)
        self._thread.start()

    def _send(self, writer: Writer) -> None:
        try:
            try:
                for rendered, original in self._waiting.receive():
                    writer.write(rendered, original)
            finally:
                writer.close(self._ending)
        except BaseException as error:  # noqa: BLE001 - raised again in the job's thread
            self._failure.append(error)
            self._waiting.close()

    def _in_place_of(self, dropped: _Item, newest: _Item) -> _Item:
        self._dropped += 1
        rendered, original = newest
        sound = (dropped[1].side_packets + original.side_packets)[-_MOST_SIDE_PACKETS:]
        return rendered, replace(original, side_packets=sound)

    def write(self, rendered: Rendered, original: SourceFrame) -> None:
        self._raise_any_failure()
        self._pace.wait_for(original)
        _decode(original.side_packets)
        self._waiting.send((rendered, original))

    def close(self, ending: Ending) -> None:
        _decode(ending.trailing)
        self._ending = ending
        self._waiting.end()
        self._thread.join(GRACE_SECONDS if self._stop.is_set() else _DRAIN_SECONDS)
        if self._dropped:
            self._note(f"{self._dropped} frames were dropped, since {self._name} did not take them in time.")
        self._raise_any_failure()

    def _raise_any_failure(self) -> None:
        if self._failure:
            raise self._failure.pop()


def _decode(side_packets: Iterable[SidePacket]) -> None:
    """Packets belong to the job's thread, where other writers stamp them."""
    for one in side_packets:
        if one.sound:
            one.sound()
