"""`--json`, which `eval` and `bench` share."""

import json
from collections.abc import Callable
from pathlib import Path

from streamsal.sinks.staging import Staging, write_errors_explained


def figures_writer(name: str | None, staging: Staging) -> Callable[[object], None]:
    """Checks the name now. What is returned writes the figures there, or with "-" to standard output."""
    file = staging.add(Path(name), json=True) if name and name != "-" else None

    def write(figures: object) -> None:
        text = json.dumps(figures, indent=2)
        with write_errors_explained():
            if file:
                file.begin().write_text(text + "\n")
            elif name:
                print(text)

    return write
