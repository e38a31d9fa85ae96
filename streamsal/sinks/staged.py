"""One file or folder on its way to its name: partial at first, or in place with the earlier one set aside."""

import glob
import os
import re
import shutil
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import file_digest
from pathlib import Path


@dataclass(frozen=True)
class Numbered:
    """A kind of folder that holds one file for each frame."""

    suffix: str
    is_ours: Callable[[Path], bool] = lambda _: True
    stems: frozenset[str] = frozenset()
    """If the files are named after pictures, and not numbered."""

    def name(self, index: int) -> str:
        return f"{index:08d}{self.suffix}"

    def files_in(self, folder: Path) -> list[Path]:
        if self.stems:
            return [path for stem in sorted(self.stems) if (path := folder / f"{stem}{self.suffix}").exists()]
        pattern = re.compile(r"[0-9]{8,}" + re.escape(self.suffix))
        return [path for path in folder.iterdir() if pattern.fullmatch(path.name)] if folder.is_dir() else []


@dataclass
class StagedPath:
    path: Path
    """The name that the user gave."""
    numbered: Numbered | None
    tag: str
    """Sets the partial result's name apart."""
    partial: Path | None = field(default=None, init=False)
    earlier: Path | None = field(default=None, init=False)
    """Where the files that a live recording replaces wait until it has ended well."""
    _is_new: bool = field(default=False, init=False)
    """A live recording was begun where there was nothing."""

    @property
    def target(self) -> Path:
        """What that name leads to, through any links."""
        return Path(os.path.realpath(self.path))

    def begin(self, *, in_place: bool = False) -> Path:
        """Return where to write. A live recording is written `in_place`, to survive a crash."""
        target = self.target
        if is_device(self.path):
            return self.path.absolute()
        if in_place:
            self._is_new = not target.exists()
            self._set_earlier_aside()
            if self.numbered:
                target.mkdir(exist_ok=True)
            return self.path.absolute()
        self.partial = self._beside("partial")
        if self.numbered:
            self.partial.mkdir()
        else:
            self.partial.touch(exist_ok=False)
        return self.partial

    def _beside(self, word: str) -> Path:
        target = self.target
        name = f"{_prefix(target, word)}{self.tag}{'' if self.numbered else self.path.suffix}"
        return (target if target.is_dir() else target.parent) / name

    def _set_earlier_aside(self) -> None:
        if occupants := self.occupants():
            self.earlier = earlier = self._beside("earlier")
            if self.numbered:
                earlier.mkdir()
                for path in occupants:
                    path.rename(earlier / path.name)
            else:
                self.target.rename(earlier)
                self.target.touch(earlier.stat().st_mode)

    def restore(self) -> None:
        """Undo the beginning of a live recording."""
        if self._is_new and self.target.exists():
            self._remove(self.target)
        if self.earlier:
            self.partial, self.earlier = self.earlier, None
            self.commit()

    def commit(self) -> None:
        if self.earlier:
            self._remove(self.earlier)
            self.earlier = None
        if self.partial is None:
            return
        if self.numbered and self.target.is_dir():
            self._clear()
            for picture in self.partial.iterdir():
                picture.replace(self.target / picture.name)
            self.partial.rmdir()
        else:
            if self.target.exists():
                shutil.copymode(self.target, self.partial)
            self.partial.replace(self.target)
        self.partial = None

    def discard(self) -> None:
        if self.partial:
            self._remove(self.partial)
        self.partial = None

    def _remove(self, path: Path) -> None:
        if self.numbered:
            shutil.rmtree(path)
        else:
            path.unlink()

    def occupants(self) -> list[Path]:
        """The existing files that this output would replace."""
        if self.numbered:
            return self.numbered.files_in(self.target)
        return [self.path] if self.path.is_file() else []

    def _clear(self) -> None:
        for path in self.occupants():
            path.unlink()


def is_device(path: Path) -> bool:
    return path.exists() and not (path.is_file() or path.is_dir())


def remove_partials(path: Path, *, folder: bool = False) -> None:
    """Remove the partial results that any job has begun for this name."""
    target = Path(os.path.realpath(path))
    pattern = f"{glob.escape(_prefix(target, 'partial'))}{'[0-9a-f]' * 8}"
    if folder:
        for partial in [*target.parent.glob(pattern), *target.glob(pattern)]:
            shutil.rmtree(partial)
    else:
        for partial in [*target.parent.glob(pattern + path.suffix)]:
            partial.unlink(missing_ok=True)


def stamp_of(path: Path) -> list[int]:
    """Size and time of change, which a rename keeps."""
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _prefix(target: Path, word: str) -> str:
    """A long name is cut to leave room, and a checksum then keeps it apart from others that begin alike."""
    stem = target.stem
    return f"{stem}.{word}-" if len(stem) <= 50 else f"{stem[:42]}{zlib.crc32(os.fsencode(stem)):08x}.{word}-"
