"""`--crops`: each frame's window as a line of JSON."""

import json
from pathlib import Path

from streamsal.reframing.framing import Choice, Framed, Framing
from streamsal.settings import JobSettings
from streamsal.sinks.sink import Context, Output
from streamsal.sinks.staging import Staging
from streamsal.sources.description import Ending


class CropsOutput(Output[Framed]):
    def __init__(self, name: str, settings: JobSettings, staging: Staging) -> None:
        self._file = staging.add(Path(name), json=True)

    def open(self, context: Context) -> CropsWriter:
        source = context.source
        return CropsWriter(self._file.begin(in_place=source.live), [source.width, source.height])


class CropsWriter:
    def __init__(self, path: Path, size: list[int]) -> None:
        self._file, self._size = path.open("w", 1, "utf-8", newline="\n"), size

    def write(self, item: Framed) -> None:
        self.write_line(item.source.index, float(item.source.time), item.framing, item.choice)

    def write_line(self, index: int, time: float, framing: Framing, choice: Choice) -> None:
        first, *second = (
            {name: round(float(value), 3) for name, value in zip("xywh", window[:4], strict=True)}
            for window in framing.windows
        )
        line = {"frame": index, "time": round(time, 6), **first, "shot": choice.shot, "size": self._size}
        print(json.dumps(line | {"second": second[0]} if second else line), file=self._file)

    def close(self, ending: Ending) -> None:
        self._file.close()
