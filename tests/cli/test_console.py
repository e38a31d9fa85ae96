"""The live console, on a real terminal of 80 × 24."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest
from scenes import COMMAND, moving_disc, write_video


def on_a_terminal(*arguments):
    ours, theirs = os.openpty()
    environment = os.environ | {"COLUMNS": "80", "LINES": "24", "TERM": "xterm"}
    said = b""
    with (
        subprocess.Popen([*COMMAND, *arguments], stderr=theirs, env=environment),
        open(ours, "rb", 0) as screen,
    ):
        os.close(theirs)
        with suppress(OSError):
            while piece := screen.read(4096):
                said += piece
    return said.decode()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_it_fits_and_names_source_method_latency_and_total():
    write_video("[red]a.mp4", moving_disc(50))
    outputs = "-o a.mp4 --maps a.mkv --annotations a.xml --frames frames --boxes --serve 0"
    redraws = re.split(r"(?:\x1b\[1A\x1b\[2K)+", on_a_terminal("run", "[red]a.mp4", *outputs.split()))
    screens = [re.sub(r"\x1b\[[0-9;?]*\w|\r", "", one).splitlines() for one in redraws if "total" in one]
    assert len(screens) > 1
    for lines in screens:
        assert len(lines) < 24
        assert any(line.startswith("Stage") for line in lines)
        assert max(map(len, lines)) <= 80
        assert re.search(r"(?s)Source: \[red\]a.mp4\nMethod: fpisa.*Latency: \d", "\n".join(lines))
