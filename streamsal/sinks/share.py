"""One input's share of a batch's data set: a folder of pictures and labels, and an index of them."""

import json
from pathlib import Path

from streamsal.settings import JobSettings
from streamsal.sinks.annotations.coco import entries_of
from streamsal.sinks.annotations.pictures import Depicted
from streamsal.sinks.annotations.yolo import labels_of
from streamsal.sinks.frames import FRAMES
from streamsal.sinks.pictures import FolderSink
from streamsal.sinks.sink import Context, Output, Sink
from streamsal.sinks.staged import StagedPath, digest_of
from streamsal.sinks.staging import Staging
from streamsal.sources.description import Ending
from streamsal.tracking.frame import Frame


class ShareOutput(Output[Frame]):
    """`name` is that of the index, and without its ending that of the folder.

    The index has a line of COCO's entries for each picture, and a last one with each file's digest.
    """

    needs_objects = True

    def __init__(self, name: str, settings: JobSettings, staging: Staging) -> None:
        # The index gets its name last, so that it never stands for files that are not there.
        self._folder = staging.add(Path(name).with_suffix(""), FRAMES)
        self._index = staging.add(Path(name))

    def open(self, context: Context) -> Sink[Frame]:
        return _Share(self._folder, self._index, context)


class _Share:
    def __init__(self, folder: StagedPath, index: StagedPath, context: Context) -> None:
        self._source, self._settings = context.source, context.settings.annotation
        self._pictures = FolderSink(folder, context, lambda frame: frame.image, self._settings.every)
        self._index = index.begin().open("w", encoding="utf-8")

    def write(self, frame: Frame) -> None:
        self._pictures.write(frame)
        if frame.index % self._settings.every == 0:
            picture = Depicted(
                FRAMES.name(frame.index), self._source.width, self._source.height, frame.objects
            )
            image, annotations = entries_of(frame, picture)
            print(json.dumps({"image": image, "annotations": annotations}), file=self._index)
            if self._settings.format != "coco":
                labels = (self._pictures.folder / picture.name).with_suffix(".txt")
                labels.write_text(labels_of(picture, self._settings.format))

    def close(self, ending: Ending) -> None:
        with self._index:
            self._pictures.close(ending)
            digests = {path.name: digest_of(path) for path in sorted(self._pictures.folder.iterdir())}
            print(json.dumps({"files": digests}), file=self._index)
