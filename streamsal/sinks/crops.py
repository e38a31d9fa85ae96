"""`--crops`: each frame's window as a line of JSON."""

import json
from collections.abc import Iterable
from pathlib import Path

from streamsal.reframing.framing import Framed, Framing
from streamsal.settings import JobSettings
from streamsal.sinks.sink import Context, Output
from streamsal.sinks.staging import Staging
from streamsal.sources.description import Ending


class CropsOutput(Output[Framed]):
    def __init__(self, name: str, settings: JobSettings, staging: Staging) -> None:
        self._file = staging.add(Path(name), json=True)

    def open(self, context: Context) -> "CropsWriter":
        return CropsWriter(self._file.begin(in_place=context.source.live))


class CropsWriter:
    def __init__(self, path: Path) -> None:
        self._file = path.open("w", 1, "utf-8", newline="\n")

    def write(self, item: Framed) -> None:
        self._write_window(item.source.index, float(item.source.time), item.framing)

    def write_path(self, numbers: Iterable[int], times: Iterable[float], framings: Iterable[Framing]) -> None:
        """Write a planned path with no frames at hand."""
        for index, time, framing in zip(numbers, times, framings, strict=True):
            self._write_window(index, time, framing)

    def _write_window(self, index: int, time: float, framing: Framing) -> None:
        x, y, width, height = (round(float(value), 3) for value in framing[:4])
        print(
            json.dumps({"frame": index, "time": round(time, 6), "x": x, "y": y, "w": width, "h": height}),
            file=self._file,
        )

    def close(self, ending: Ending) -> None:
        self._file.close()
