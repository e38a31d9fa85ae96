"""Many files, reruns, and workers that die."""

import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import cv2
import psutil
import pytest
from distributed import Future
from scenes import COMMAND, disc_scene, eventually, moving_disc, read_video, write_video
from servers import free_port

import streamsal


def results(folder="out"):
    return {
        str(path.relative_to(folder)): path.stat().st_mtime_ns
        for path in Path(folder).rglob("*.*")
        if ".streamsal" not in path.parts
    }


@pytest.fixture
def archive():
    Path("in/deep").mkdir(parents=True)
    write_video("in/a.mp4", moving_disc(5))
    write_video("in/a.mov", moving_disc(6))
    cv2.imwrite("in/deep/[b].JPG", disc_scene((0.5, 0.5)))
    Path("in/notes.txt").write_text("stray")


@pytest.fixture
def long_videos():
    Path("in").mkdir()
    data = write_video("part.ts", moving_disc(25)).read_bytes() * 12
    for name in "abcd":
        Path(f"in/{name}.ts").write_bytes(data)


def test_every_product_is_mirrored_and_not_read_back(cli, archive):
    command = "batch", "in", "-o", "in/out", "--write", "overlay,maps,annotations,retarget", "--aspect", "1:1"
    assert "3 done" in cli(*command)
    made = results("in/out")
    assert len(made) == 12
    assert {
        "a.mp4.overlay.mp4",
        "a.mov.maps.mkv",
        "deep/[b].JPG.retarget.png",
        "deep/[b].JPG.annotations.jsonl",
    } <= made.keys()
    assert len(read_video("in/out/a.mov.overlay.mp4")[0]) == 6
    assert "0 done, 3 up to date" in cli(*command, "--jobs", 1)
    assert results("in/out") == made


def test_a_rerun_redoes_only_what_changed(cli, archive):
    def redone(*options):
        before = results()
        cli("batch", "in", "-o", "out", "--write", "overlay,maps", *options)
        return {name for name, changed in results().items() if before.get(name) != changed}

    assert len(redone()) == 6
    os.remove("out/a.mp4.maps.mkv")
    write_video("in/a.mov", moving_disc(7))
    assert redone() == {"a.mp4.maps.mkv", "a.mov.maps.mkv", "a.mov.overlay.mp4"}
    assert redone("--view", "outline") == {
        "a.mp4.overlay.mp4",
        "a.mov.overlay.mp4",
        "deep/[b].JPG.overlay.png",
    }


def test_strangers_and_corrections_are_safe_without_overwrite(cli, archive):
    command = "batch", "in", "-o", "out", "--write", "annotations"
    stranger, corrected = Path("out/a.mp4.annotations.jsonl"), Path("out/a.mov.annotations.jsonl")
    stranger.parent.mkdir()
    stranger.write_text("precious")
    assert "--overwrite" in cli(*command, status=1)
    corrected.write_text("precious")
    assert "1 failed" in cli(*command, status=1)
    assert "2 failed" in cli(*command, "--label", "cat", status=1)
    assert stranger.read_text() == corrected.read_text() == "precious"
    cli(*command, "--label", "cat", "--overwrite")
    assert '"cat"' in stranger.read_text()


def test_a_bad_file_fails_alone(cli, archive):
    Path("in/cut.mkv").write_bytes(write_video("cut.mkv", moving_disc(60)).read_bytes()[:-9000])
    assert "cut.mkv is damaged" in cli("batch", "in", "-o", "out", status=3)
    Path("in/bad.mp4").write_text("nonsense")
    said = cli("batch", "in", "-o", "out", status=1)
    assert "Failed: bad.mp4" in said
    assert "3 up to date, 1 damaged, 1 failed" in said


def writer_of_a_partial(processes):
    return next(
        (one for one in processes if any(".partial-" in file.path for file in one.open_files())), None
    )


@pytest.mark.parametrize("victim", ["worker", "batch"])
def test_a_kill_costs_only_what_was_in_work(cli, long_videos, victim):
    with subprocess.Popen(
        [*COMMAND, "batch", "in", "-o", "out", "--jobs", "2"], stderr=subprocess.PIPE, text=True
    ) as process:
        eventually(lambda: list(Path("out").glob("*.overlay.mp4")), 60)
        worker = eventually(lambda: writer_of_a_partial(psutil.Process(process.pid).children()))
        (worker if victim == "worker" else process).kill()
        said = process.stderr.read()
    if victim == "worker":
        assert (process.returncode, "3 done" in said, "worker died" in said) == (1, True, True)
    finished = {name: changed for name, changed in results().items() if "partial" not in name}
    cli("batch", "in", "-o", "out")
    assert finished.items() < results().items()
    assert sorted(results()) == [f"{name}.ts.overlay.mp4" for name in "abcd"]


def test_a_dask_cluster_finishes_although_a_worker_is_killed(long_videos):
    address = f"tcp://127.0.0.1:{free_port()}"

    def start(*command):
        process = stack.enter_context(psutil.Popen(command))
        stack.callback(lambda: process.poll() is None and process.kill())
        return process

    with ExitStack() as stack:
        dask, quiet = (sys.executable, "-m", "dask"), ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        start(*dask, "scheduler", "--host", address, *quiet)
        workers = [
            start(*dask, "worker", address, "--nthreads", "1", "--no-nanny", "--host", "127.0.0.1", *quiet)
            for _ in range(2)
        ]
        batch = start(*COMMAND, "batch", "in", "-o", "out", "--scheduler", address)
        eventually(lambda: writer_of_a_partial(workers), 90).kill()
        assert batch.wait(120) == 0
    assert {name: len(read_video(f"out/{name}")[0]) for name in results()} == {
        f"{name}.ts.overlay.mp4": 300 for name in "abcd"
    }


_COMMON = (
    "['fpisa', False, True, Reading(start=0.0, duration=None, max_frames=5, fps=None, camera_size=None, "
    "transport='tcp', wait=False, threads=None)"
)
_DRAWING = "Drawing(view='overlay', opacity=0.6, mirror=False, boxes=True)"
_ENCODER = "Encoder(codec=None, crf=20.0, preset=None)"
_LABELLING = """Labelling(label="it's", threshold=0.5, min_area=0.002, every=1)"""
VERSION_1 = {
    "overlay.png": f"{_COMMON}, {_DRAWING}, {_ENCODER}, {_LABELLING}]",
    "maps.png": f"{_COMMON}]",
    "annotations.cvat.xml": f"{_COMMON}, 'cvat', {_LABELLING}]",
    "retarget.png": f"{_COMMON}, Reframing(aspect=Fraction(9, 16), size=(90, 160), mode='crop'), {_ENCODER}]",
}
"""The settings in a record as release 0.1.0 wrote it."""


def test_records_of_version_1_are_recognised(cli):
    def stamp(path):
        return [path.stat().st_size, path.stat().st_mtime_ns]

    for folder in ("in", "out/.streamsal"):
        Path(folder).mkdir(parents=True)
    cv2.imwrite("in/a.png", disc_scene((0.5, 0.5)))
    outputs = {}
    for ending, settings in VERSION_1.items():
        (result := Path(f"out/a.png.{ending}")).write_text("earlier")
        version = {
            "stamp": stamp(result),
            "input": stamp(Path("in/a.png")),
            "settings": settings,
            "damage": None,
        }
        outputs[result.name] = [version]
    Path("out/.streamsal/a.png.json").write_text(json.dumps({"version": 1, "outputs": outputs}))
    command = "batch in -o out --write overlay,maps,annotations,retarget --aspect 9:16 --size 90x160 --boxes"
    command += " --label it's --format cvat --soft --max-frames 5 --crf"
    assert "1 up to date" in cli(*command.split(), 20)
    assert "1 done" in cli(*command.split(), 21)
    kept = {name for name in results() if Path("out", name).read_bytes() == b"earlier"}
    assert kept == {"a.png.maps.png", "a.png.annotations.cvat.xml"}
    assert "1 up to date" in cli(*command.split(), 21)
    record = json.loads(Path("out/.streamsal/a.png.json").read_text())
    assert (record["version"], record["outputs"]["a.png.maps.png"][0]["settings"]) == (
        2,
        {"soft": True, "max_frames": 5},
    )


def test_a_record_from_a_newer_release_is_left_alone(cli, archive):
    Path("out/.streamsal").mkdir(parents=True)
    Path("out/.streamsal/a.mp4.json").write_text(newer := json.dumps({"version": 99, "outputs": {}}))
    assert "newer streamsal" in cli("batch", "in", "-o", "out", status=1)
    assert Path("out/.streamsal/a.mp4.json").read_text() == newer


def test_two_batches_into_one_folder_give_whole_files(long_videos):
    with ExitStack() as stack:
        batches = [
            stack.enter_context(
                subprocess.Popen([*COMMAND, "batch", "in", "-o", "out", "--jobs", "1", "--raw", "-q"])
            )
            for _ in range(2)
        ]
        assert [batch.wait(120) for batch in batches] == [0, 0]
    assert {name: len(read_video(f"out/{name}")[0]) for name in results()} == {
        f"{name}.ts.overlay.mp4": 300 for name in "abcd"
    }


def stopped_batch(scheduler):
    stop = threading.Event()
    with pytest.raises(streamsal.StoppedError):
        streamsal.batch(
            "in", "out", method="pisa", jobs=1, scheduler=scheduler, stop=stop, progress=lambda _: stop.set()
        )


@pytest.mark.parametrize("cluster", [False, True])
def test_stopping_a_batch_stops_its_tasks_and_leaves_nothing(long_videos, request, cluster):
    stopped_batch(request.getfixturevalue("scheduler") if cluster else None)
    assert eventually(lambda: not results(), 10)


def test_a_stopped_batch_does_not_ask_its_closing_client_for_results(long_videos, scheduler, monkeypatch):
    """That call may never return, and Python would wait for its thread at exit."""
    asked = []
    monkeypatch.setattr(Future, "result", asked.append)
    stopped_batch(scheduler)
    assert eventually(lambda: not results(), 10)
    assert not asked


def test_a_file_that_is_corrected_while_its_job_runs_stays(long_videos):
    corrected = Path("out/a.ts.overlay.mp4")

    def correct(news):
        if news.file.name == "a.ts" and not corrected.exists():
            corrected.write_text("mine")

    outcomes = streamsal.batch("in", "out", raw=True, progress=correct)
    assert (outcomes[Path("a.ts")].state, corrected.read_text()) == ("failed", "mine")


def test_originals_beside_an_earlier_batchs_results_are_not_skipped():
    for name in ("inbox/new.png", "lib/2024/old.v2.maps.png", "lib/2024/trip/older.png"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(name, disc_scene((0.5, 0.5)))
    streamsal.batch("inbox", "lib/2024", jobs=1)
    assert list(streamsal.batch("lib", "out", jobs=1)) == [
        Path("2024/old.v2.maps.png"),
        Path("2024/trip/older.png"),
    ]
