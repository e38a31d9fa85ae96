"""Files that are checked before the work starts, and appear under their names only when whole."""

import errno
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType
from typing import Self

import av

from streamsal.errors import OutputError, StreamsalError, UsageError
from streamsal.formats import PICTURE_SUFFIXES
from streamsal.sinks.staged import Numbered, StagedPath, is_device
from streamsal.sources.addresses import require_file_name

_OTHER_ENDINGS = "csv tsv xml yaml yml toml xls xlsx html edl npy zip mp4 mov mkv webm avi gif"
_OTHER_FORMATS = PICTURE_SUFFIXES | {f".{ending}" for ending in _OTHER_ENDINGS.split()}


def _same(first: Path, second: Path) -> bool:
    if first.exists() and second.exists():
        return first.samefile(second)
    # Names that differ only in case are one file on macOS and Windows.
    return os.path.realpath(first).casefold() == os.path.realpath(second).casefold()


def _is_the_input(path: Path) -> OutputError:
    return OutputError(f"{path} is the input, which is never replaced. Choose another name.")


class Staging:
    """A job's files. Leaving the `with` block commits all of them, or after a failure none."""

    def __init__(self, inputs: Iterable[Path | None], *, overwrite: bool, disposable: bool = False) -> None:
        """If `disposable`, partial results are never kept."""
        self._inputs = [path for path in inputs if path]
        self._overwrite, self._disposable = overwrite, disposable
        self._worth_keeping = False
        self.all: list[StagedPath] = []

    def mark_worth_keeping(self) -> None:
        """From now on a failure leaves the partial results behind."""
        self._worth_keeping = True

    def __enter__(self) -> Self:
        return self

    def add(self, path: Path, numbered: Numbered | None = None, *, json: bool = False) -> StagedPath:
        """Check that `path` can be written without harm, as a file or a `numbered` folder.

        A folder, or a file that holds `json`, may not be named as another format.
        """
        require_file_name(path)
        staged = StagedPath(path, numbered, secrets.token_hex(4))
        if any(_same(path, other.path) for other in self.all):
            raise OutputError(f"{path} is named for two outputs. Give each its own name.")
        self._check_place(staged)
        if (json or numbered) and path.suffix.lower() in _OTHER_FORMATS and not path.is_dir():
            content = "holds JSON" if json else "is a folder of pictures"
            raise UsageError(f"{path} {content}, so its name cannot end in {path.suffix}.")
        self._check_occupants(staged)
        self.all.append(staged)
        return staged

    def check(self, path: Path) -> None:
        """Refuse now what `add` would refuse later."""
        self.all.remove(self.add(path))

    def protect(self, inputs: Iterable[Path]) -> None:
        """Check the outputs against more inputs, such as a folder's frames."""
        self._inputs += inputs
        self.check_again()

    def check_again(self) -> None:
        for staged in self.all:
            self._check_occupants(staged)

    def _check_place(self, staged: StagedPath) -> None:
        path, folder = staged.path, staged.target if staged.target.is_dir() else staged.target.parent
        if any(_same(path, source) for source in self._inputs):
            raise _is_the_input(path)
        if path.exists() and path.is_dir() != bool(staged.numbered):
            raise OutputError(f"{path} is {'a' if path.is_dir() else 'not a'} folder. Choose another name.")
        if is_device(path):
            return
        if not folder.is_dir():
            raise OutputError(f"Cannot write {path}: the folder {path.parent} does not exist.")
        if not os.access(folder, os.W_OK):
            raise OutputError(f"Cannot write {path}: permission denied.")

    def _check_occupants(self, staged: StagedPath) -> None:
        occupants = staged.occupants()
        inputs = (
            {(stat.st_dev, stat.st_ino) for stat in map(os.stat, filter(Path.exists, self._inputs))}
            if occupants
            else set()
        )
        for path in occupants:
            if path.exists() and (path.stat().st_dev, path.stat().st_ino) in inputs:
                raise _is_the_input(path)
            if staged.numbered and not staged.numbered.is_ours(path):
                raise OutputError(
                    f"{path} is in the way, and is not from an earlier run. Choose another folder."
                )
        if occupants and not self._overwrite:
            raise OutputError(f"{occupants[0]} already exists. Add --overwrite to replace it.")

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if error:
            self._abandon(error)
            return
        try:
            with write_errors_explained():
                for staged in self.all:
                    if staged.partial:  # A file may have appeared while the job ran.
                        self._check_occupants(staged)
                for staged in self.all:
                    staged.commit()
        except OutputError as failure:
            self._abandon(failure)
            raise

    def _abandon(self, error: BaseException) -> None:
        """Clear up, and note on the error where the things are that remain."""
        for staged in self.all:
            if staged.partial and (
                self._disposable or not self._worth_keeping or not staged.partial.stat().st_size
            ):
                staged.discard()
            if not self._worth_keeping:
                staged.restore()
            elif staged.earlier:
                error.add_note(f"The earlier {staged.path} is in {staged.earlier}")
        if partials := [str(staged.partial) for staged in self.all if staged.partial]:
            error.add_note(f"The partial result is in {', '.join(partials)}")


@contextmanager
def write_errors_explained() -> Iterator[None]:
    """Around code that writes, and no other: an error from a caller's method has to stay as it is."""
    try:
        yield
    except StreamsalError:
        raise
    except (OSError, av.FFmpegError) as error:
        cause = "the disk is full" if error.errno == errno.ENOSPC else error.strerror
        raise OutputError(f"Writing failed: {cause}.") from None
