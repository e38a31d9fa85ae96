"""Streams from real servers: they keep real time and all their sound, fail, and come back."""

import json
import os
import pty
import signal
import subprocess
import threading
import time
import traceback
from contextlib import contextmanager
from fractions import Fraction
from itertools import islice
from pathlib import Path
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from scenes import COMMAND, SAMPLES, eventually, ffmpeg_command, read_video
from senders import ROUTES, kept_in, running, sending, write_flashes
from servers import PASSWORD, Camera, serving

import streamsal
from streamsal.settings import ReadSettings
from streamsal.sinks.video.writer import VideoWriter
from streamsal.sources.live.clock import LiveClock
from streamsal.sources.opening import open_source


@contextmanager
def recording(url, *options):
    """A live run that has begun to write. `lines()` counts its frames."""

    def lines():
        return Path("live.jsonl").read_text().count("\n") if Path("live.jsonl").exists() else 0

    with subprocess.Popen(
        [*COMMAND, "run", url, "--annotations", "live.jsonl", *options], stderr=subprocess.PIPE
    ) as process:
        try:
            eventually(lambda: lines() > 20, 60)
            yield process, lines
        finally:
            process.kill()


@pytest.mark.parametrize("transport", ["tcp", "udp"])
def test_a_stream_gives_its_subject(server, camera, transport):
    frames = list(streamsal.stream(server.url(), max_frames=20, transport=transport))
    assert frames[-1].objects[0].box[1] == pytest.approx(56, abs=6)
    assert np.all(np.diff([frame.time for frame in frames]) > 0)


def test_a_slow_consumer_gets_the_newest_frames(server, camera):
    indices = []
    for frame in islice(streamsal.stream(server.url()), 8):
        indices.append(frame.index)
        time.sleep(0.2)
    assert np.median(np.diff(indices)) >= 4


def test_a_recording_carries_on_through_a_restart_at_another_size(server, camera):
    with recording(server.url(), "-o", "out.mp4", "--stats", "stats.json") as (process, lines):
        server.kill()
        camera.size = (240, 180)
        time.sleep(1.5)
        before = lines()
        server.start()
        eventually(lambda: lines() > before + 20)
        process.terminate()
        assert process.wait(10) == 0
        said = process.stderr.read()
    times, images = read_video("out.mp4")
    stats = json.loads(Path("stats.json").read_text())
    assert (stats["reconnects"], stats["frames"]) == (1, len(times))
    assert {image.shape for image in images} == {(180, 320, 3)}
    assert images[-1][:, :30].max() < 20
    assert np.diff(times).max() > 1.4
    with av.open("out.mp4") as container:
        assert [frame.time for frame in container.decode(audio=0)][-1] == pytest.approx(times[-1], abs=0.5)
    assert not any(
        PASSWORD.encode() in data
        for data in [said, *(Path(name).read_bytes() for name in ("out.mp4", "stats.json"))]
    )


def test_a_stalled_server_is_left_and_rejoined(server, camera):
    with recording(server.url()) as (_, lines):
        server.process.send_signal(signal.SIGSTOP)
        time.sleep(5)
        before = lines()
        server.process.send_signal(signal.SIGCONT)
        assert eventually(lambda: lines() > before + 20)


def test_ctrl_c_on_a_stalled_server_leaves_complete_files(server, camera):
    with recording(server.url(), "-o", "out.mkv", "--maps", "maps") as (process, lines):
        server.process.send_signal(signal.SIGSTOP)
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 0
    server.process.send_signal(signal.SIGCONT)
    assert len(read_video("out.mkv")[0]) == len(list(Path("maps").iterdir())) == lines()


@pytest.mark.parametrize("name", ["out.mp4", "out.mkv", "out.ts", "out.webm"])
def test_a_recording_survives_kill_9(server, camera, name):
    with recording(server.url(), "-o", name) as (process, lines):
        eventually(lambda: lines() > 70)
        process.kill()
    last = json.loads(Path("live.jsonl").read_text().splitlines()[-1])["time"]
    assert np.ptp(read_video(name)[0]) > last - 2


@pytest.mark.parametrize(
    ("path", "password", "cause"),
    [("camera", "wrongsecret", "password"), ("nothing?token=moresecret", PASSWORD, "404")],
)
def test_a_wrong_start_fails_and_keeps_secrets(cli, server, camera, path, password, cause):
    with pytest.raises(streamsal.SourceError, match=cause) as raised:
        next(streamsal.stream(server.url(path, password)))
    error, told = raised.value, cli("run", server.url(path, password), "-o", "out.mp4", status=1)
    while error:
        told += "".join(traceback.format_exception_only(error)) + repr(error)
        error = error.__context__
    assert "secret" not in told + cli("run", "a", server.url(), status=2)


def test_wait_keeps_trying(server):
    cameras_made = []
    threading.Timer(1, lambda: cameras_made.append(Camera(server.url()))).start()
    assert len(list(streamsal.stream(server.url(), wait=True, max_frames=15))) > 5
    eventually(lambda: cameras_made)[0].close()


def test_publishing_plays_a_file_in_real_time(cli, server):
    with subprocess.Popen(
        [*COMMAND, "run", SAMPLES / "saucer.mp4", "-o", server.url("out"), "--view", "map"]
    ) as process:
        frames = list(streamsal.stream(server.url("out"), wait=True, max_frames=20))
        assert process.wait(30) == 0
    assert frames[-1].image.shape == (360, 640, 3)
    assert (np.median(frames[-1].image), frames[-1].image.max()) == (0, 255)
    assert "secret" not in cli(
        "run", SAMPLES / "saucer.mp4", "-o", server.url("out", "wrongsecret"), status=1
    )


def test_a_live_source_is_retargeted_as_it_comes(cli, server, camera):
    cli("retarget", server.url(), "--aspect", "1:1", "-o", "out.mp4", "--duration", 1)
    assert read_video("out.mp4")[1][0].shape == (180, 180, 3)


def test_the_clock_keeps_real_time_through_resets_and_jumps():
    clock, tenth = LiveClock(), Fraction(1, 10)
    stamps = [50, 50 + tenth, 0, tenth, 9000, None, 7]
    times = [clock.place(stamp, 100 + index / 10 + 0.01 * (index % 2)) for index, stamp in enumerate(stamps)]
    assert times == pytest.approx([0, 0.1, 0.2, 0.3, 0.4, 0.51, 0.6])
    assert clock.translated(7 + tenth, 100.7) == pytest.approx(0.7)


def test_the_backlog_after_a_stall_keeps_its_stamps():
    clock, stamps = LiveClock(), [Fraction(index, 10) for index in range(60)]
    times = [clock.place(stamp, 100 + float(max(stamp, 4) if stamp > 1 else stamp)) for stamp in stamps]
    assert times == stamps


def test_a_senders_report_does_not_move_the_picture():
    clock = LiveClock()
    clock.reconnect(rtp=True)
    shifts = [0] * 5 + [-0.35, 0, -0.35, -0.35] + [0.2] * 5
    times = [
        clock.place(Fraction(index / 25 + shift), 100 + index / 25) for index, shift in enumerate(shifts)
    ]
    assert times == pytest.approx([index / 25 for index in range(14)], abs=1e-3)


@pytest.fixture(scope="module")
def flashes(tmp_path_factory):
    return write_flashes(tmp_path_factory.mktemp("flashes") / "flashes.mp4", 40)


@pytest.mark.parametrize("route", ROUTES)
def test_a_recording_keeps_all_its_sound_in_step(cli, server, flashes, route):
    with sending(route, flashes, server) as source:
        cli("run", *source, "-o", "out.mp4", "--opacity", 0, "--duration", 4)
    kept = kept_in("out.mp4")
    assert kept.length == pytest.approx(4, abs=0.1)
    assert np.diff(kept.times).max() < 0.5
    assert kept.heard > 0.98
    assert len(kept.flashes) >= 3
    assert abs(np.median(kept.slips)) < 0.05


@pytest.mark.parametrize("rate", [10, 60])
def test_a_stream_with_no_clock_is_stamped_on_arrival(cli, server, flashes, rate):
    with sending(f"mjpeg-{rate}", flashes, server) as source:
        cli("run", *source, "-o", "out.mp4", "--opacity", 0, "--duration", 4)
    kept = kept_in("out.mp4")
    assert np.median(np.diff(kept.times)) == pytest.approx(1 / rate, rel=0.2)
    assert np.median(np.diff(kept.flashes)) == pytest.approx(1, abs=0.05)
    assert kept.length == pytest.approx(4, abs=0.15)


def test_a_duration_ends_although_the_source_has_died(server, camera):
    with recording(server.url(), "--duration", "3", "-o", "out.mp4") as (process, lines):
        server.kill()
        assert process.wait(15) == 0
    assert len(read_video("out.mp4")[0]) == lines()


def test_a_broadcast_that_is_over_is_not_played_again(flashes):
    with running(ffmpeg_command("-re", "-t", 7, "-i", flashes, "-c", "copy", "-hls_time", 1, "a.m3u8")):
        eventually(Path("a2.ts").exists)
        with serving() as site:
            times = [frame.time for frame in streamsal.stream(f"{site}/a.m3u8", raw=True, duration=30)]
    assert 2 < times[-1] < 7.5


def test_stopping_is_not_reconnecting(server, camera):
    source = open_source(server.url(), ReadSettings())
    source.close()
    assert source.status().connected


def test_an_error_while_publishing_fails_the_job(cli, server, clip, monkeypatch):
    def run_out_of_memory(*_):
        raise MemoryError

    monkeypatch.setattr(VideoWriter, "write", run_out_of_memory)
    assert "memory" in cli("run", clip, "-o", server.url("out"), status=1)


@pytest.mark.parametrize("name", ["a.xml", "coco.json"])
def test_closing_the_terminal_leaves_whole_files(server, camera, name):
    Path(name).write_text("earlier")
    terminal, its_end = pty.openpty()
    command = [*COMMAND, "run", server.url(), "--annotations", name, "--maps", "maps", "--overwrite"]
    with subprocess.Popen(command, stderr=its_end) as process:
        os.close(its_end)
        eventually(lambda: os.read(terminal, 100_000) and Path("maps/00000020.png").exists(), 60)
        assert Path(name).read_text() == "earlier"
        os.close(terminal)
        process.send_signal(signal.SIGHUP)
        time.sleep(0.01)
        process.send_signal(signal.SIGHUP)
        assert process.wait(15) in (0, -signal.SIGHUP)
    if name == "a.xml":
        assert len(ElementTree.parse(name).findall("track/box")) > 1
    else:
        assert len(json.loads(Path(name).read_text())["annotations"]) > 10


def test_an_earlier_recording_stays_until_the_new_one_is_whole(cli, server, camera):
    Path("maps").mkdir()
    earlier = [Path("out.mp4"), Path("maps/00000900.png")]
    for path in earlier:
        path.write_text("earlier")
    outputs = ["-o", "out.mp4", "--maps", "maps", "--overwrite"]
    for failing in (
        ["--codec", "gif"],
        ["--frames", "frames", "--annotations", "/dev/full", "--format", "jsonl"],
    ):
        cli("run", server.url(), *outputs, *failing, status=1 + ("gif" in failing))
        assert [path.read_text() for path in earlier] == ["earlier"] * 2
    cli("run", server.url(), *outputs, "--max-frames", 3)
    assert len(read_video("out.mp4")[0]) == len(list(Path("maps").iterdir())) == 3
    assert not list(Path().rglob("*earlier*"))
