"""Python can do all that the commands can, with progress and a way to stop."""

import inspect
import json
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest
import typer
from scenes import COMMAND, ROOT, SAMPLES, eventually, moving_disc, read_video, write_video

import streamsal
from streamsal.analysis.analyser import Analyser
from streamsal.cli import app


@pytest.mark.parametrize("name", ["run", "retarget", "batch"])
def test_each_option_is_a_keyword(name):
    flags = {one.name for one in typer.main.get_command(app).commands[name].params}
    assert flags - {"quiet"} == inspect.signature(getattr(streamsal, name)).parameters.keys() - {
        "progress",
        "stop",
    }


def test_run_writes_what_the_command_does(cli, clip):
    cli(
        "run", clip, "-o", "a.mkv", "--codec", "ffv1", "--annotations", "a.xml", "--start", "0:0.2", "--boxes"
    )
    written = streamsal.run(clip, Path("b.mkv"), codec="ffv1", annotations="b.xml", start=0.2, boxes=True)
    assert written == [Path("b.mkv"), Path("b.xml")]
    assert Path("a.xml").read_text() == Path("b.xml").read_text()
    assert np.array_equal(read_video("a.mkv")[1], read_video("b.mkv")[1])
    assert streamsal.run(clip) == [Path("clip.saliency.mp4")]


def test_wrong_keywords_and_values(clip):
    with pytest.raises(TypeError, match="aspect"):
        streamsal.run(clip, aspect="1:1")
    for options in (
        {"view": "nope"},
        {"transport": "x"},
        {"opacity": 2},
        {"start": "soon"},
        {"format": "coco"},
    ):
        with pytest.raises(streamsal.UsageError):
            streamsal.run(clip, **options)
    assert list(Path().iterdir()) == [clip]


def test_progress_counts_each_pass(clip):
    heard = []
    streamsal.retarget(clip, "out.mp4", "1:1", progress=heard.append)
    assert [one[:3] for one in heard] == [
        (name, count + 1, 25) for name in ("Analysing", "Rendering") for count in range(25)
    ]


@pytest.mark.parametrize("threads", [1, 3])
def test_stopping_a_file_from_another_thread(threads):
    stop, before = threading.Event(), threading.active_count()

    def ask_another_thread(progress):
        if progress.frames == 5:
            (thread := threading.Thread(target=stop.set)).start()
            thread.join()

    with pytest.raises(streamsal.StoppedError) as raised:
        streamsal.run(
            SAMPLES / "saucer.mp4", "out.mp4", progress=ask_another_thread, stop=stop, threads=threads
        )
    [partial] = Path().iterdir()
    assert partial.name in raised.value.__notes__[0]
    assert len(read_video(partial)[0]) == 5
    assert threading.active_count() <= before


def test_stopping_is_how_a_live_run_ends(server, camera):
    stop = threading.Event()
    written = streamsal.run(
        server.url(), "a.mp4", stop=stop, progress=lambda now: now.frames == 9 and stop.set()
    )
    assert len(read_video(written[0])[0]) == 9
    streamsal.run(server.url(), "b.mp4", stop=(unused := threading.Event()), max_frames=2)
    assert not unused.is_set()
    assert streamsal.run(server.url("nothing"), "c.mp4", stop=stop, wait=True) == []


def test_a_slow_consumer_drops_live_frames_and_counts_them(server, camera):
    pause = threading.Event()
    streamsal.run(
        server.url(), annotations="a.jsonl", stats="a.json", max_frames=6, progress=lambda _: pause.wait(0.25)
    )
    last = json.loads(Path("a.jsonl").read_text().splitlines()[-1])
    assert last["frame"] >= 25
    assert json.loads(Path("a.json").read_text())["dropped"] == last["frame"] - 5


def test_warnings_and_damage_are_warnings(clip):
    with pytest.warns(UserWarning, match="no --crf"):
        streamsal.run(clip, "a.avi", crf=20)
    Path("cut.mkv").write_bytes(write_video("cut.mkv", moving_disc(60)).read_bytes()[:-9000])
    with pytest.warns(streamsal.DamagedInputWarning):
        assert streamsal.run("cut.mkv", "b.mp4") == [Path("b.mp4")]


def test_a_batch_from_a_script_with_no_main_guard(clip):
    Path("in").mkdir()
    clip.rename("in/good.mp4")
    Path("in/bad.mp4").write_text("nonsense")
    Path("script.py").write_text("""
import streamsal
heard = []
for name, outcome in streamsal.batch("in", "out", write=["maps", "overlay"], progress=heard.append).items():
    print(name, outcome.state, len(outcome.remarks))
print(heard[-1].files_done, heard[-1].files, 25 in [one.expected for one in heard])
""")
    said = subprocess.check_output([sys.executable, "script.py"], text=True)
    assert said.splitlines() == ["bad.mp4 failed 1", "good.mp4 done 0", "2 2 True"]
    assert streamsal.batch("in", "out", write="maps,overlay")[Path("good.mp4")].state == "skipped"


def test_stopping_a_batch_stops_its_workers():
    stop = threading.Event()
    with pytest.raises(streamsal.StoppedError):
        streamsal.batch(SAMPLES, "out", jobs=1, stop=stop, progress=lambda _: stop.set())
    assert [
        one for one in psutil.Process().children() if "streamsal.jobs.batch.worker" in one.cmdline()
    ] == []
    assert not list(Path("out").glob("*.overlay.mp4"))


def test_frames_and_objects_can_be_pickled_and_need_no_pyav():
    frame = list(streamsal.stream(write_video("in.mp4", moving_disc(25), sounds=["aac"])))[5]
    Path("frame").write_bytes(pickle.dumps(frame))
    program = (
        "import pickle, sys; f = pickle.load(open('frame', 'rb')); print(f, f.objects, 'av' in sys.modules)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program], text=True)
        == f"{frame} {frame.objects} False\n"
    )
    copy, found = pickle.loads(pickle.dumps((frame, frame.objects[0])))
    assert np.array_equal(copy.image, frame.image)
    assert np.array_equal(copy.saliency, frame.saliency)
    assert (found.id, found.box, found.rle) == (1, frame.objects[0].box, frame.objects[0].rle)


COUNTER = """
from pathlib import Path
from streamsal.sinks.sink import Output

class Counts(Output):
    needs_objects = True

    def __init__(self, name, settings, staging):
        self._file, self._counts = staging.add(Path(name)), []

    def open(self, context):
        return self

    def write(self, frame):
        self._counts.append(len(frame.objects))

    def close(self, ending):
        self._file.begin().write_text(str(self._counts))
"""


def test_a_new_output_is_one_file_and_one_line(clip):
    shutil.copytree(ROOT / "streamsal", "streamsal")
    Path("streamsal/sinks/counts.py").write_text(COUNTER)
    table, line = (
        Path("streamsal/options/table.py"),
        'counts: Annotated[str, Option("", output="counts:Counts")]',
    )
    table.write_text(table.read_text().replace("    maps: ", f"    {line}\n    maps: "))
    subprocess.run([*COMMAND, "run", clip, "--counts", "counts.txt", "--max-frames", "3"], check=True)
    assert Path("counts.txt").read_text() == "[1, 1, 1]"


def test_stopping_before_the_first_frame_replaces_nothing(server, camera, monkeypatch):
    stop = threading.Event()
    monkeypatch.setattr(Analyser, "warm_up", lambda _: stop.set())
    Path("a.mp4").write_text("earlier")
    assert (
        streamsal.run(server.url(), "a.mp4", maps="maps", annotations="a.jsonl", overwrite=True, stop=stop)
        == []
    )
    assert sorted(path.name for path in Path().iterdir()) == ["a.mp4", "mediamtx.yml"]
    assert Path("a.mp4").read_text() == "earlier"


def test_ctrl_c_while_waiting_for_a_stream_leaves_no_thread(server):
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        next(streamsal.stream(server.url(), wait=True))
    assert eventually(lambda: not any(one.name.startswith("streamsal") for one in threading.enumerate()), 10)


def test_a_thread_that_outlives_the_main_one(clip):
    program = """
import threading, streamsal
def work():
    threading.main_thread().join()
    print(*streamsal.run("clip.mp4", maps="maps", threads=2))
threading.Thread(target=work).start()
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "maps\n"
    assert len(list(Path("maps").iterdir())) == 25


def test_a_batch_in_a_python_that_prints_as_it_starts(monkeypatch, tmp_path):
    Path("sitecustomize.py").write_text("print('Loading site settings', flush=True)")
    monkeypatch.setattr(sys, "path", [str(tmp_path), tmp_path, *sys.path])
    assert {one.state for one in streamsal.batch(SAMPLES, "out", max_frames=1, jobs=1).values()} == {"done"}
