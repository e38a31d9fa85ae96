"""A Label Studio task with `videorectangle` predictions. Frames count from 1, and boxes are percentages."""

import json

from streamsal import __version__
from streamsal.annotation.formats.base import Format, opened_json
from streamsal.annotation.keyframes import BoxTracks, Keyframe
from streamsal.frame import Frame


class LabelStudio(Format):
    suffix = ".json"

    def begin(self) -> None:
        self._tracks = BoxTracks()

    def add(self, frame: Frame) -> None:
        self._tracks.add(frame)

    def finish(self) -> None:
        write = self.file.write
        write(
            "["
            + opened_json({"data": {"video": self.video_name, "fps": float(self.source.rate)}}, "predictions")
        )
        write("[" + opened_json({"model_version": f"streamsal {__version__}"}, "result") + "[")
        for number, (identity, keyframes) in enumerate(self._tracks.finish()):
            region: dict[str, object] = {
                "id": f"track{identity}",
                "type": "videorectangle",
                "from_name": "box",
                "to_name": "video",
            }
            value = {
                "labels": [self.label],
                "framesCount": self.frame_count,
                "duration": round(self.duration, 6),
            }
            write(
                "," * bool(number)
                + "\n"
                + opened_json(region, "value")
                + opened_json(value, "sequence")
                + "["
            )
            for position, key in enumerate(keyframes):
                write("," * bool(position) + "\n" + json.dumps(self._keyframe(key)))
            write("]}}")
        write("]}]}]\n")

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
