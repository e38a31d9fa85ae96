"""COCO instances, with run-length masks and `track_id`."""

from streamsal.sinks.annotations.base import Format
from streamsal.sinks.annotations.pictures import Depicted, depicted
from streamsal.sinks.coco_file import CocoFile, Entry
from streamsal.sources.description import Ending
from streamsal.tracking.frame import Frame


class Coco(Format):
    def begin(self) -> None:
        self._coco = CocoFile()

    def add(self, frame: Frame) -> None:
        self._coco.add(*entries_of(frame, depicted(frame, self.source, self.settings)))

    def finish(self, ending: Ending) -> None:
        self._coco.write(self.file, self.video_name, self.label)


def entries_of(frame: Frame, picture: Depicted) -> tuple[Entry, list[Entry]]:
    """A frame's image and annotations."""
    image = {
        "id": frame.index + 1,
        "file_name": picture.name,
        "width": picture.width,
        "height": picture.height,
        "frame_id": frame.index,
        "time": round(frame.time, 6),
    }
    return image, [
        {
            "category_id": 1,
            "track_id": one.id,
            "bbox": one.box,
            "area": one.area,
            "score": one.score,
            "iscrowd": 0,
            "segmentation": one.rle,
            "attributes": {"track_id": one.id, "keyframe": True},  # CVAT makes a track only with both
        }
        for one in picture.objects
    ]
