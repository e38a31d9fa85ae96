"""What a batch remembers of each input: which files it wrote, from what, and with which settings."""

import filecmp
import json
import os
from pathlib import Path
from typing import Any

from streamsal.errors import OutputError
from streamsal.jobs.batch.stored_settings import from_version_1, shaping_settings
from streamsal.jobs.batch.tasks import Outcome, Task
from streamsal.sinks.staged import stamp_of

VERSION = 2


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """A record's JSON, or an empty one if it is missing or broken."""
    try:
        stored = dict(json.loads(path.read_bytes()))
    except FileNotFoundError, ValueError:
        return {"version": newest}
    if stored["version"] > newest:
        raise OutputError(f"{path} is from a newer streamsal. Upgrade, or choose another output folder.")
    return stored


def write_whole(path: Path, record: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(record))
    draft.replace(path)


class Record:
    """For each output's name, the versions of it that were written: the newest, and the one before."""

    def __init__(self, task: Task) -> None:
        self._task, self._input = task, stamp_of(task.source)
        stored = read_versioned(task.record, VERSION)
        self._outputs: dict[str, list[dict[str, Any]]] = stored.get("outputs", {})
        if stored["version"] == 1:
            for name, versions in self._outputs.items():
                self._outputs[name] = [
                    one | {"settings": from_version_1(one["settings"])} for one in versions
                ]

    def _version_on_disk(self, product: str) -> dict[str, Any] | None:
        path = self._task.path_of(product)
        return next(
            (
                one
                for one in self._outputs.get(path.name, [])
                if path.exists() and one["stamp"] == stamp_of(path)
            ),
            None,
        )

    def is_ours(self, product: str) -> bool:
        """The file is absent, or just as this program left it."""
        return not self._task.path_of(product).exists() or self._version_on_disk(product) is not None

    def other_input(self, product: str) -> Path | None:
        """The file of the same name in another folder from which the result was made, unless it is a copy."""
        source, path = self._task.source, self._task.path_of(product)
        versions = self._outputs.get(path.name, []) if path.exists() else []
        if not versions or (earlier := Path(versions[0].get("source", source))) == source:
            return None
        same_size = versions[0]["input"][0] == self._input[0]
        return None if same_size and (not earlier.exists() or filecmp.cmp(earlier, source)) else earlier

    def is_current(self, product: str) -> bool:
        """A result that someone has since corrected counts too, unless it is to be overwritten."""
        path, version = self._task.path_of(product), self._version_on_disk(product)
        if version is None and path.exists() and not self._task.settings.overwrite:
            version = next(iter(self._outputs.get(path.name, [])), None)
        return version is not None and [version["input"], version["settings"]] == [
            self._input,
            shaping_settings(self._task, product),
        ]

    def missing(self) -> list[str]:
        """The products to make, and "frames" if a COCO file needs its pictures."""
        task = self._task
        missing = [
            product
            for product in task.products
            if not self.is_current(product) or (product == "dataset" and not task.share.is_whole())
        ]
        lacks_frames = task.frames and ("annotations" in missing or not task.frames.is_dir())
        return [*(["frames"] if lacks_frames else []), *missing]

    def has_written(self, product: str) -> bool:
        return self._task.path_of(product).name in self._outputs

    def skipped(self) -> Outcome:
        """The outcome when nothing is missing. A damaged input stays reported."""
        damage = self._outputs[self._task.path_of(self._task.products[0]).name][0]["damage"]
        return Outcome("damaged", (damage,)) if damage else Outcome("skipped")

    def announce(self, partials: dict[str, Path], damage: str | None) -> None:
        """Record finished files before they are renamed, so that a rerun after a kill recognises them."""
        task = self._task
        for product, partial in partials.items():
            new = {
                "stamp": stamp_of(partial),
                "source": str(task.source),
                "input": self._input,
                "settings": shaping_settings(task, product),
                "damage": damage,
            }
            self._outputs[task.path_of(product).name] = [new, *filter(None, [self._version_on_disk(product)])]
        write_whole(task.record, {"version": VERSION, "outputs": self._outputs})
