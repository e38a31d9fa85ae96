"""Outputs that are checked before the work starts, and appear under their names only when whole."""

import errno
import os
import re
import secrets
import shutil
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from types import TracebackType
from typing import Self

import av

from streamsal.errors import OutputError, StreamsalError, UsageError
from streamsal.options import PICTURE_SUFFIXES
from streamsal.secrets import require_file_name

_OTHER_ENDINGS = "csv tsv xml yaml yml toml xls xlsx html edl npy zip mp4 mov mkv webm avi gif"
_OTHER_FORMATS = PICTURE_SUFFIXES | {f".{ending}" for ending in _OTHER_ENDINGS.split()}


@dataclass(frozen=True)
class Numbered:
    """A kind of folder that holds one picture for each frame."""

    suffix: str
    is_ours: Callable[[Path], bool] = lambda _: True

    def name(self, index: int) -> str:
        return f"{index:08d}{self.suffix}"

    def files_in(self, folder: Path) -> list[Path]:
        pattern = re.compile(r"[0-9]{8,}" + re.escape(self.suffix))
        return [path for path in folder.iterdir() if pattern.fullmatch(path.name)] if folder.is_dir() else []


@dataclass
class Output:
    path: Path
    """The name that the user gave."""
    numbered: Numbered | None
    tag: str
    """Sets the partial result's name apart."""
    partial: Path | None = field(default=None, init=False)
    earlier: Path | None = field(default=None, init=False)
    """Where the files that a live recording replaces wait until it has ended well."""

    @property
    def target(self) -> Path:
        """What that name leads to, through any links."""
        return Path(os.path.realpath(self.path))

    def begin(self, *, in_place: bool = False) -> Path:
        """Return where to write. A live recording is written `in_place`, to survive a crash."""
        target = self.target
        if _is_device(self.path):
            return self.path.absolute()
        if in_place:
            self._set_earlier_aside()
            if self.numbered:
                target.mkdir(exist_ok=True)
            return self.path.absolute()
        self.partial = self._beside("partial")
        if self.numbered:
            self.partial.mkdir()
        else:
            self.partial.unlink(missing_ok=True)
            self.partial.touch(exist_ok=False)
        return self.partial

    def _beside(self, word: str) -> Path:
        target = self.target
        name = f"{target.stem[:50]}.{word}-{self.tag}{'' if self.numbered else self.path.suffix}"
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
        """Put back what was set aside."""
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


def _is_device(path: Path) -> bool:
    return path.exists() and not (path.is_file() or path.is_dir())


def _same(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    # Names that differ only in case are one file on macOS and Windows.
    return os.path.realpath(first).casefold() == os.path.realpath(second).casefold()


class Outputs:
    """A job's outputs. Leaving the `with` block commits all of them, or after a failure none."""

    def __init__(self, inputs: Iterable[Path | None], *, overwrite: bool) -> None:
        self._inputs, self._overwrite = [path for path in inputs if path], overwrite
        self.all: list[Output] = []
        self.worth_keeping = False
        """Whether partial results hold anything yet."""
        self.disposable = False
        """Partial results are never kept, and a rerun reuses the name of one that a kill left."""
        self.blameless: BaseException | None = None
        """An error that did not come from writing, whatever its type."""
        self.before_commit: Callable[[], None] = lambda: None

    def __enter__(self) -> Self:
        return self

    def add(self, path: Path, numbered: Numbered | None = None, *, json: bool = False) -> Output:
        """Check that `path` can be written without harm, as a file or a `numbered` folder.

        A folder, or a file that holds `json`, may not be named as another format.
        """
        require_file_name(path)
        output = Output(
            path,
            numbered,
            f"{zlib.crc32(os.fsencode(path.name)):08x}" if self.disposable else secrets.token_hex(4),
        )
        if any(_same(path, other.path) for other in self.all):
            raise OutputError(f"{path} is named for two outputs. Give each its own name.")
        self._check_place(output)
        if (json or numbered) and path.suffix.lower() in _OTHER_FORMATS and not path.is_dir():
            content = "holds JSON" if json else "is a folder of pictures"
            raise UsageError(f"{path} {content}, so its name cannot end in {path.suffix}.")
        self._check_occupants(output)
        self.all.append(output)
        return output

    def protect(self, inputs: Iterable[Path]) -> None:
        """Check the outputs against more inputs, such as a folder's frames."""
        self._inputs += inputs
        for output in self.all:
            self._check_occupants(output)

    def _check_place(self, output: Output) -> None:
        path, folder = output.path, output.target if output.target.is_dir() else output.target.parent
        if any(_same(path, source) for source in self._inputs):
            raise OutputError(f"{path} is the input, which is never replaced. Choose another name.")
        if path.exists() and path.is_dir() != bool(output.numbered):
            raise OutputError(f"{path} is {'not ' * bool(output.numbered)}a folder. Choose another name.")
        if _is_device(path):
            return
        if not folder.is_dir():
            raise OutputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
        if not os.access(folder, os.W_OK):
            raise OutputError(f"Cannot write {path}: permission denied.")

    def _check_occupants(self, output: Output) -> None:
        occupants = output.occupants()
        inputs = (
            {(stat.st_dev, stat.st_ino) for stat in map(os.stat, filter(Path.exists, self._inputs))}
            if occupants
            else set()
        )
        for path in occupants:
            if path.exists() and (path.stat().st_dev, path.stat().st_ino) in inputs:
                raise OutputError(f"{path} is the input, which is never replaced. Choose another name.")
            if output.numbered and not output.numbered.is_ours(path):
                raise OutputError(
                    f"{path} is in the way, and is not from an earlier run. Choose another folder."
                )
        if occupants and not self._overwrite:
            raise OutputError(f"{occupants[0]} already exists. Add --overwrite to replace it.")

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error is None:
            try:
                self._commit()
                return
            except OSError as failure:
                error = failure
        raise self._explained(error)

    def _commit(self) -> None:
        for output in self.all:
            if output.partial:  # A file may have appeared while the job ran.
                self._check_occupants(output)
        self.before_commit()
        for output in self.all:
            output.commit()

    def _explained(self, error: BaseException) -> BaseException:
        """The error to raise, which says where partial results are."""
        ours = isinstance(error, StreamsalError)
        if isinstance(error, OSError | av.FFmpegError) and not ours and error is not self.blameless:
            cause = "the disk is full" if error.errno == errno.ENOSPC else error.strerror
            error = OutputError(f"Writing failed: {cause}.")
        for output in self.all:
            if output.partial and (
                self.disposable or not self.worth_keeping or not output.partial.stat().st_size
            ):
                output.discard()
            if not self.worth_keeping:
                output.restore()
            elif output.earlier:
                error.add_note(f"The earlier {output.path} is in {output.earlier}")
        if partials := [str(output.partial) for output in self.all if output.partial]:
            error.add_note(f"The partial result is in {', '.join(partials)}")
        return error
