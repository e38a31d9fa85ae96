"""One file for each annotation format, and the sink that feeds them."""

from pathlib import Path

from streamsal.annotation.formats.base import Format
from streamsal.annotation.formats.coco import Coco
from streamsal.annotation.formats.cvat import Cvat
from streamsal.annotation.formats.jsonl import JsonLines
from streamsal.annotation.formats.label_studio import LabelStudio
from streamsal.annotation.formats.mot import Mot
from streamsal.errors import UsageError
from streamsal.options import FormatName

FORMATS: dict[FormatName, type[Format]] = {
    "jsonl": JsonLines,
    "coco": Coco,
    "cvat": Cvat,
    "mot": Mot,
    "label-studio": LabelStudio,
}


def format_named_by(path: Path) -> FormatName:
    """The format that a file's name leaves no doubt about."""
    fitting = [name for name, kind in FORMATS.items() if kind.suffix == path.suffix.lower()]
    letters = "".join(filter(str.isalpha, path.stem.lower()))
    named = [name for name in fitting if len(fitting) == 1 or name.replace("-", "") in letters]
    if len(named) != 1:
        raise UsageError(
            f"Cannot tell the format from {path.name}. Add --format {'|'.join(fitting or FORMATS)}."
        )
    return named[0]
