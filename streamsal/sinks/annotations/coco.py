"""COCO instances, with run-length masks and `track_id`."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from streamsal.sinks.annotations.base import Format
from streamsal.sinks.frames import FRAMES
from streamsal.sources.description import Ending
from streamsal.tracking.frame import Frame


class _ListOnDisk(list[Any]):
    """A list for `json.dump`, which only iterates over it. An hour's masks would not fit in memory."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115 - see `close`
        self._count = 0

    def append(self, item: Any) -> None:
        print(json.dumps(item), file=self._file)
        self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Any]:
        self._file.seek(0)
        return map(json.loads, self._file)

    def close(self) -> None:
        self._file.close()


class Coco(Format):
    def begin(self) -> None:
        self._images, self._annotations = _ListOnDisk(), _ListOnDisk()

    def add(self, frame: Frame) -> None:
        own_names = self.source.pictures and "frames" not in self.settings.outputs
        placement = frame.source.placement
        width, height = placement.stored_size if own_names else (self.source.width, self.source.height)
        image = {
            "id": frame.index + 1,
            "file_name": self.source.pictures[frame.index].name if own_names else FRAMES.name(frame.index),
            "width": width,
            "height": height,
            "frame_id": frame.index,
            "time": round(frame.time, 6),
        }
        self._images.append(image)
        for found in frame.objects:
            one = found.moved(placement.stored_box(found.box), (height, width)) if own_names else found
            annotation = {
                "id": len(self._annotations) + 1,
                "image_id": image["id"],
                "category_id": 1,
                "track_id": one.id,
                "bbox": one.box,
                "area": one.area,
                "score": one.score,
                "iscrowd": 0,
                "segmentation": one.rle,
                "attributes": {"track_id": one.id, "keyframe": True},  # CVAT makes a track only with both
            }
            self._annotations.append(annotation)

    def finish(self, ending: Ending) -> None:
        with closing(self._images), closing(self._annotations):
            whole = {
                "info": {"description": self.video_name},
                "licenses": [],
                "categories": [{"id": 1, "name": self.label, "supercategory": ""}],
                "images": self._images,
                "annotations": self._annotations,
            }
            json.dump(whole, self.file)
            self.file.write("\n")
