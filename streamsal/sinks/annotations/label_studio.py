"""A Label Studio task with `videorectangle` predictions. Frames count from 1, and boxes are percentages."""

import json
from collections.abc import Iterable

from streamsal import __version__
from streamsal.sinks.annotations.base import KeyframedFormat
from streamsal.sources.description import Ending
from streamsal.tracking.frame import Frame
from streamsal.tracking.keyframes import Keyframe


class LabelStudio(KeyframedFormat):
    """Label Studio finds a frame by time and one rate, so its numbers are not ours where the rate varies."""

    _next = 0

    def add(self, frame: Frame) -> None:
        rate, source = self.source.rate, frame.source
        first = round(max(source.time, self.source.first_time - self.source.leading) * rate)
        # A frame that stays holds its boxes still, unless frames are left out on purpose.
        last = (
            round((source.time + source.duration) * rate) - 1
            if self.settings.annotation.every == 1
            else first
        )
        for number in (
            range(first, max(first, last) + 1) if self.settings.annotation.all_keyframes else (first, last)
        ):
            if number >= self._next:
                self.tracks.add(
                    number,
                    frame.time if number == round(source.time * rate) else float(number / rate),
                    {one.id: one.box for one in frame.objects},
                )
                self._next = number + 1

    def finish(self, ending: Ending) -> None:
        regions = [self._region(identity, keyframes) for identity, keyframes in self.tracks.finish()]
        task = {
            "data": {"video": self.video_name, "fps": float(self.source.rate)},
            "predictions": [{"model_version": f"streamsal {__version__}", "result": regions}],
        }
        json.dump([task], self.file)
        self.file.write("\n")

    def _region(self, identity: int, keyframes: Iterable[Keyframe]) -> dict[str, object]:
        return {
            "id": f"track{identity}",
            "type": "videorectangle",
            "from_name": "box",
            "to_name": "video",
            "value": {
                "labels": [self.label],
                "framesCount": max(round(self.duration * self.source.rate), self._next),
                "duration": round(self.duration, 6),
                "sequence": [self._keyframe(key) for key in keyframes],
            },
        }

    def _keyframe(self, key: Keyframe) -> dict[str, object]:
        sides = (self.source.width, self.source.height) * 2
        x, y, width, height = (
            round(100 * value / side, 4) for value, side in zip(key.box, sides, strict=True)
        )
        # `enabled` asks for interpolation from this keyframe to the next.
        return {
            "frame": key.frame + 1,
            "time": round(key.time, 6),
            "enabled": not key.last,
            "x": x,
            "y": y,
            "width": width,
            "height": height,
            "rotation": 0,
        }
