"""`--annotations`: tracked objects. A new format is a file here, and a line in `formats.FORMATS`."""

from pathlib import Path
from pkgutil import resolve_name

from streamsal.errors import UsageError
from streamsal.formats import FORMATS, YOLO_FORMATS
from streamsal.settings import JobSettings
from streamsal.sinks.annotations.base import Format
from streamsal.sinks.annotations.yolo import YoloOutput
from streamsal.sinks.sink import Context, Output, Sink
from streamsal.sinks.staging import Staging
from streamsal.tracking.frame import Frame


class AnnotationsOutput(Output[Frame]):
    needs_objects = True

    def __init__(self, name: str, settings: JobSettings, staging: Staging) -> None:
        kind = YoloOutput if settings.annotation.format in YOLO_FORMATS else _OneFile
        self._output = kind(name, settings, staging)

    def open(self, context: Context) -> Sink[Frame]:
        return self._output.open(context)


class _OneFile(Output[Frame]):
    def __init__(self, name: str, settings: JobSettings, staging: Staging) -> None:
        self._file = staging.add(Path(name))
        entry = FORMATS[settings.annotation.format or _format_named_by(Path(name))]
        self._format: type[Format] = resolve_name(f"{__name__}.{entry.kind}")

    def open(self, context: Context) -> Format:
        return self._format(self._file.begin(in_place=context.source.live and self._format.grows), context)


def _format_named_by(path: Path) -> str:
    """The format that a file's name leaves no doubt about."""
    fitting = [
        name for name, entry in FORMATS.items() if Path(f"a.{entry.ending}").suffix == path.suffix.lower()
    ]
    letters = "".join(filter(str.isalpha, path.stem.lower()))
    named = [name for name in fitting if len(fitting) == 1 or name.replace("-", "") in letters]
    if len(named) != 1:
        choices = "|".join(fitting or [*FORMATS, *YOLO_FORMATS])
        raise UsageError(f"Cannot tell the format from {path.name}. Add --format {choices}.")
    return named[0]
