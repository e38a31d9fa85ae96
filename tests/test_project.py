"""The manual's examples run, and the package keeps its shape."""

import ast
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import typer
from scenes import ROOT, SAMPLES, disc_scene, read_video, write_video

from streamsal.cli import app

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    return re.findall(r"streamsal (\w+ samples.*)", "".join(blocks(page, "sh")))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page) or blocks(page, "python")], ids=lambda page: page.name
)
def test_the_manuals_examples(cli, page):
    shutil.copytree(SAMPLES, "samples")
    for command in commands(page):
        assert cli(*shlex.split(command))
    for code in blocks(page, "python"):
        exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [
        link
        for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())
        if not (page.parent / link).exists()
    ] == []


def test_every_option_is_in_the_reference():
    options = {
        name
        for command in typer.main.get_command(app).commands.values()
        for one in command.params
        for name in one.opts
    }
    reference = (ROOT / "docs/reference.md").read_text()
    assert [name for name in options if name.startswith("--") and f"`{name}`" not in reference] == []


def run_example(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *arguments])
    runpy.run_path(ROOT / "examples" / name)


def redness(image):
    return np.uint8((image[..., 2] > 170) & (image[..., 1] < 80))


def test_a_soft_map_protects_the_subject_from_seam_carving(monkeypatch):
    image = disc_scene((0.5, 0.5), radius=0.3)
    cv2.imwrite("in.png", image)
    run_example(monkeypatch, "seam_carve.py", "in.png", "out.png")
    assert cv2.imread("out.png").shape == (180, 240, 3)
    assert redness(cv2.imread("out.png")).sum() == redness(image).sum()


@pytest.mark.parametrize("start", [0, 0.8])
def test_a_crop_path_drives_ffmpegs_filters(cli, monkeypatch, capsys, start):
    write_video("in.mp4", [disc_scene((0.2 + 0.012 * index, 0.5)) for index in range(50)])
    cli(
        "retarget", "in.mp4", "--aspect", "9:16", "--crops", "crops.jsonl", "-o", "ours.mp4", "--start", start
    )
    run_example(monkeypatch, "ffmpeg_crop.py", "crops.jsonl")
    with av.open(
        f"movie=in.mp4,trim=start={start},{capsys.readouterr().out.strip()}", format="lavfi"
    ) as graph:
        theirs = [frame.to_ndarray(format="bgr24") for frame in graph.decode(video=0)]
    ours = read_video("ours.mp4")[1]
    centres = [np.array([np.argwhere(redness(one)).mean(axis=0) for one in both]) for both in (theirs, ours)]
    assert centres[0] == pytest.approx(centres[1], abs=2)  # A frame late would be nearly 4.


def test_help_loads_nothing_heavy():
    program = "import sys; from streamsal.cli import invoke; invoke(['run', '--help']); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "Usage:" in loaded
    assert not {"numba", "numpy", "av", "cv2"} & set(loaded)


def test_imports_point_down_the_architectures_table():
    table = (ROOT / "docs/architecture.md").read_text().split("## Layout")[1].split("\n## ")[0]
    order = re.findall(r"^\| `(\w+)", table, re.MULTILINE)
    package, upward = ROOT / "streamsal", []
    assert set(order) == {path.stem for path in package.iterdir() if not path.name.startswith(("__", "py."))}
    for path in package.rglob("*.py"):
        own = Path(path.relative_to(package).parts[0]).stem
        tree = ast.parse(path.read_text())
        running = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING")]
        for node in (inner for outer in running for inner in ast.walk(outer)):
            if own in order and isinstance(node, ast.ImportFrom) and node.module.startswith("streamsal."):
                upward += [(path.name, node.module)] * (
                    order.index(node.module.split(".")[1]) < order.index(own)
                )
    assert upward == []
