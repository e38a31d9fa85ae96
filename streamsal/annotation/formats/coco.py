"""COCO instances, with run-length masks and `track_id`."""

import json
import shutil
import tempfile

from streamsal.annotation.formats.base import Format, opened_json
from streamsal.frame import Frame
from streamsal.sinks.pictures import FRAMES


class Coco(Format):
    suffix = ".json"

    def begin(self) -> None:
        self._annotations = tempfile.TemporaryFile("w+", encoding="utf-8")  # noqa: SIM115 - closed by `finish`
        self._images = self._objects = 0
        head = {
            "info": {"description": self.video_name},
            "licenses": [],
            "categories": [{"id": 1, "name": self.label, "supercategory": ""}],
        }
        self.file.write(opened_json(head, "images") + "[")

    def add(self, frame: Frame) -> None:
        own_name = None if self.frames_saved else self.source.picture_name(frame.index)
        image = {
            "id": frame.index + 1,
            "file_name": own_name or FRAMES.name(frame.index),
            "width": self.source.width,
            "height": self.source.height,
            "frame_id": frame.index,
            "time": round(frame.time, 6),
        }
        self.file.write("," * bool(self._images) + "\n" + json.dumps(image))
        self._images += 1
        for one in frame.objects:
            annotation = {
                "id": self._objects + 1,
                "image_id": image["id"],
                "category_id": 1,
                "track_id": one.id,
                "bbox": one.box,
                "area": one.area,
                "score": one.score,
                "iscrowd": 0,
                "segmentation": one.rle,
                "attributes": {"track_id": one.id},  # where CVAT looks for it
            }
            self._annotations.write("," * bool(self._objects) + "\n" + json.dumps(annotation))
            self._objects += 1

    def finish(self) -> None:
        with self._annotations:
            self.file.write('],\n"annotations": [')
            self._annotations.seek(0)
            shutil.copyfileobj(self._annotations, self.file)
            self.file.write("]}\n")
