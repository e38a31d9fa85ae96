"""Joining the inputs' shares into one training set."""

import json
from hashlib import sha256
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
from streamsal.sinks.staged import digest_of

VERSION = 1
_VALIDATION_SHARE = 0.2


class Dataset:
    """Its record holds the format, each input's part and size, and digests of the descriptions written."""

    def __init__(self, out: Path, settings: JobSettings, tasks: list[Task]) -> None:
        """Refuses, before any work, what would lose someone's file or leave a set of two formats."""
        self._out, self._label, self._overwrite = out, settings.annotation.label, settings.overwrite
        self._format, self._tasks = settings.annotation.dataset_format, tasks
        self._description = out / ("coco.json" if self._format == "coco" else "data.yaml")
        self._record = out / RECORDS / "dataset.json"
        self._load()
        if self._overwrite:
            return
        if self._description.exists() and not self._digests.get(self._description.name):
            raise OutputError(
                f"{self._description} was not written by this batch. Add --overwrite to replace it."
            )
        if self._stored_format != self._format:
            obstacles = [f"{share.name} is not among the inputs" for share in self._orphans()]
            obstacles += [f"{path} has been edited" for task in tasks for path in task.share.edited()]
            if obstacles:
                raise OutputError(
                    f"The data set is {self._stored_format}, and cannot all be made again: {obstacles[0]}. "
                    "Choose another output folder, or add --overwrite to drop that."
                )

    def _load(self) -> None:
        stored = read_versioned(self._record, VERSION)
        self._stored_format: str = stored.get("format", self._format)
        self._parts: dict[str, str] = stored.get("parts", {})
        self._sizes: dict[str, int] = stored.get("sizes", {})
        self._digests: dict[str, list[str]] = stored.get("digests", {})

    def _save(self) -> None:
        inputs = {"parts": self._parts, "sizes": self._sizes}
        write_whole(
            self._record, {"version": VERSION, "format": self._format, **inputs, "digests": self._digests}
        )

    def _shares(self) -> list[Share]:
        return [share for name in sorted(self._parts) if (share := Share(self._out, name)).index.exists()]

    def _orphans(self) -> list[Share]:
        """The shares of earlier inputs that this batch lacks."""
        present = {task.share for task in self._tasks}
        return [share for share in self._shares() if share not in present]

    @property
    def flaw(self) -> str | None:
        """What makes the set unfit to train from."""
        if not any(entry["annotations"] for share in self._shares() for entry in share.entries()):
            return "The data set has no objects. Check the limits on them, or try --method net."
        if "val" not in self._parts.values():
            return "The data set has no validation part, since that takes a second input."
        return None

    def gather(self) -> None:
        """Bring in every share that is finished."""
        finished = [task for task in self._tasks if task.share.index.exists()]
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
            for share in self._orphans() if self._stored_format != self._format else ():
                share.withdraw(edited_too=self._overwrite)
                share.index.unlink()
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
        part_by_size = {size: self._parts[name] for name, size in self._sizes.items()}
        validating = sum(part == "val" for part in self._parts.values())
        for task in sorted(tasks, key=lambda task: sha256(ascii(task.share.name).encode()).digest()):
            if (name := task.share.name) not in self._parts:
                self._sizes[name] = task.source.stat().st_size if task.source.exists() else 0
                wanted = self._parts and validating < max(int(_VALIDATION_SHARE * (len(self._parts) + 1)), 1)
                self._parts[name] = part_by_size.setdefault(self._sizes[name], PARTS[bool(wanted)])
                validating += self._parts[name] == "val"

    def _is_ours(self, path: Path) -> bool:
        return path.exists() and digest_of(path) in self._digests.get(path.name, [])

    def _describe(self) -> None:
        """A description that someone has corrected stays for as long as there is nothing new to say."""
        path, draft = self._description, self._record.with_suffix(".draft")
        with draft.open("w", encoding="utf-8") as file:
            (self._write_coco if path.suffix == ".json" else self._write_yaml)(file)
        new, present = digest_of(draft), digest_of(path) if path.exists() else None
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
        for video, share in enumerate(self._shares(), 1):
            part = self._parts[share.name]
            for entry in share.entries():
                if (picture := share.placed(entry["image"]["file_name"], part)).exists():
                    own = {"id": next(numbers), "file_name": f"{part}/{picture.name}"}
                    origin = {"split": part, "video_id": video, "source": share.name}
                    coco.add(entry["image"] | own | origin, entry["annotations"])
        coco.write(file, "", self._label)
