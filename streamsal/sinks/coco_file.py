"""A COCO file of any size. This imports nothing heavy, since a batch joins its inputs' parts with it."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import IO, Any

Entry = dict[str, Any]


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


class CocoFile:
    def __init__(self) -> None:
        self._images, self._annotations = _ListOnDisk(), _ListOnDisk()

    def add(self, image: Entry, annotations: Iterable[Entry]) -> None:
        """The image has its `id`, and the annotations are given theirs."""
        self._images.append(image)
        for one in annotations:
            self._annotations.append({"id": len(self._annotations) + 1, "image_id": image["id"], **one})

    def write(self, file: IO[str], description: str, label: str) -> None:
        with closing(self._images), closing(self._annotations):
            whole = {
                "info": {"description": description},
                "licenses": [],
                "categories": [{"id": 1, "name": label, "supercategory": ""}],
                "images": self._images,
                "annotations": self._annotations,
            }
            json.dump(whole, file)
            file.write("\n")
