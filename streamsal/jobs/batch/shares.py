"""Where one input's pictures and labels are: waiting beside its record, or in their part of the data set."""

import json
import os
import re
import shutil
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from streamsal.sinks.staged import digest_of

RECORDS = ".streamsal"
"""The folder within an output folder that remembers what was written."""
PARTS = ("train", "val")
FILE_NAME = re.compile(r".*-[0-9a-f]{12}-[0-9]{8,}\.jpg")


@dataclass(frozen=True)
class Share:
    out: Path
    name: str
    """The input's path within its folder."""

    @property
    def index(self) -> Path:
        """As `sinks.share` writes it."""
        return self.out / RECORDS / f"{self.name}.dataset.jsonl"

    @property
    def waiting(self) -> Path:
        return self.index.with_suffix("")

    def placed(self, file: str, part: str) -> Path:
        """The digest keeps apart inputs that differ only in folder, ending or case."""
        stem = re.sub(r"[^\w-]+", "_", Path(self.name).stem)[:40]
        digest = sha256(os.fsencode(self.name)).hexdigest()[:12]
        return self.out / ("labels" if file.endswith(".txt") else "images") / part / f"{stem}-{digest}-{file}"

    def entries(self) -> Iterator[dict[str, Any]]:
        """For each picture, COCO's `image` and `annotations`."""
        with self.index.open("rb") as lines:
            yield from (entry for entry in map(json.loads, lines) if "image" in entry)

    def _digests(self) -> dict[str, str]:
        if not self.index.exists():
            return {}
        with self.index.open("rb") as lines:
            return dict(json.loads(deque(lines, 1)[0])["files"])

    def _copies(self, file: str) -> list[Path]:
        return [path for part in PARTS if (path := self.placed(file, part)).exists()]

    def is_whole(self) -> bool:
        return all(self._copies(file) or (self.waiting / file).exists() for file in self._digests())

    def edited(self) -> list[Path]:
        return [
            path
            for file, digest in self._digests().items()
            for path in self._copies(file)
            if digest_of(path) != digest
        ]

    def withdraw(self, *, edited_too: bool) -> None:
        """Remove the files, to make way for new ones."""
        for file, digest in self._digests().items():
            (self.waiting / file).unlink(missing_ok=True)
            for path in self._copies(file):
                if edited_too or digest_of(path) == digest:
                    path.unlink()

    def place(self, part: str) -> None:
        """Move what waits into the data set. A file that is there already is someone's correction."""
        if self.waiting.is_dir():
            for file in self._digests():
                if (self.waiting / file).exists() and not (target := self.placed(file, part)).exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(self.waiting / file, target)
            shutil.rmtree(self.waiting)
