"""Joining the inputs' shares into one training set."""

import json
from hashlib import file_digest, sha256
from itertools import count
from pathlib import Path
from typing import IO

from streamsal.errors import OutputError, StreamsalError
from streamsal.jobs.batch.claims import lock_beside, unclaimed
from streamsal.jobs.batch.records import read_versioned, write_whole
from streamsal.jobs.batch.shares import PARTS, RECORDS, Share
from streamsal.jobs.batch.tasks import Task
from streamsal.settings import JobSettings
from streamsal.sinks.coco_file import CocoFile

VERSION = 1
_VALIDATION_SHARE = 0.2


class Dataset:
    """Its record holds the part of each input, and digests of the descriptions that were written."""

    def __init__(self, out: Path, settings: JobSettings) -> None:
        """Refuses, before any work, to write over another data set's description."""
        self._out, self._label, self._overwrite = out, settings.annotation.label, settings.overwrite
        self._description = out / ("coco.json" if settings.annotation.format == "coco" else "data.yaml")
        self._record = out / RECORDS / "dataset.json"
        self._load()
        if self._description.exists() and not (self._digests.get(self._description.name) or self._overwrite):
            raise OutputError(
                f"{self._description} was not written by this batch. Add --overwrite to replace it."
            )

    def _load(self) -> None:
        stored = read_versioned(self._record, VERSION)
        self._parts: dict[str, str] = stored.get("parts", {})
        self._digests: dict[str, list[str]] = stored.get("digests", {})

    def _save(self) -> None:
        write_whole(self._record, {"version": VERSION, "parts": self._parts, "digests": self._digests})

    @property
    def lacks_validation(self) -> bool:
        return "val" not in self._parts.values()

    def gather(self, tasks: list[Task]) -> None:
        """Bring in every share that is finished."""
        finished = [task for task in tasks if task.share.index.exists()]
        try:
            if finished:
                self._gather(finished)
        except StreamsalError:
            raise
        except OSError as error:
            raise OutputError(f"Cannot put the data set together: {error.strerror}.") from None

    def _gather(self, finished: list[Task]) -> None:
        with lock_beside(self._record):
            self._load()
            self._divide(finished)
            self._save()
            for task in finished:
                with unclaimed(task) as free:  # Otherwise another batch is remaking it, and will gather it.
                    if free:
                        task.share.place(self._parts[task.share.name])
            self._describe()
            for other in (self._out / name for name in self._digests if name != self._description.name):
                if self._is_ours(other):
                    other.unlink()

    def _divide(self, tasks: list[Task]) -> None:
        """An input never changes its part. Inputs of one size may be copies, so they share theirs."""
        by_size: dict[int, list[str]] = {}
        for task in sorted(tasks, key=lambda task: sha256(ascii(task.share.name).encode()).digest()):
            by_size.setdefault(task.source.stat().st_size if task.source.exists() else 0, []).append(
                task.share.name
            )
        validating = sum(part == "val" for part in self._parts.values())
        for names in by_size.values():
            wanted = self._parts and validating < max(int(_VALIDATION_SHARE * (len(self._parts) + 1)), 1)
            part = next((self._parts[name] for name in names if name in self._parts), PARTS[bool(wanted)])
            for name in (name for name in names if name not in self._parts):
                self._parts[name] = part
                validating += part == "val"

    def _is_ours(self, path: Path) -> bool:
        return path.exists() and _digest(path) in self._digests.get(path.name, [])

    def _describe(self) -> None:
        """A description that someone has corrected stays for as long as there is nothing new to say."""
        path, draft = self._description, self._record.with_suffix(".draft")
        with draft.open("w", encoding="utf-8") as file:
            (self._write_coco if path.suffix == ".json" else self._write_yaml)(file)
        new, present = _digest(draft), _digest(path) if path.exists() else None
        known = self._digests.get(path.name, [])
        edited = present and present not in known and not self._overwrite
        if present == new or edited:
            draft.unlink()
            if present != new and [new] != known[:1]:
                raise OutputError(
                    f"{path} has been edited, and is out of date. Add --overwrite to replace it."
                )
            return
        self._digests[path.name] = [new, *filter(None, [present])]
        self._save()
        draft.replace(path)

    def _write_yaml(self, file: IO[str]) -> None:
        for part in PARTS:
            for kind in ("images", "labels"):
                (self._out / kind / part).mkdir(parents=True, exist_ok=True)
            file.write(f"{part}: images/{part}\n")
        file.write(f"names: {json.dumps([self._label], ensure_ascii=False)}\n")  # JSON is YAML too.

    def _write_coco(self, file: IO[str]) -> None:
        coco, numbers = CocoFile(), count(1)
        for video, (name, part) in enumerate(sorted(self._parts.items()), 1):
            share = Share(self._out, name)
            for entry in share.entries() if share.index.exists() else ():
                if (picture := share.placed(entry["image"]["file_name"], part)).exists():
                    own = {"id": next(numbers), "file_name": f"{part}/{picture.name}"}
                    origin = {"split": part, "video_id": video, "source": name}
                    coco.add(entry["image"] | own | origin, entry["annotations"])
        coco.write(file, "", self._label)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
