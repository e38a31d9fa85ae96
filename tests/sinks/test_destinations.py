"""Several outputs at once, standard output and RTMP."""

import json
import os
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pytest
from scenes import COMMAND, eventually, ffmpeg_command, moving_disc, read_video, write_video
from servers import free_port

import streamsal


def sound_of(path):
    with av.open(path) as container:
        frames = [*container.decode(audio=0)]
    return frames[0].time, np.hstack([frame.to_ndarray() for frame in frames]).tolist()


def beep_of(path):
    time, [samples] = sound_of(path)
    loudness = np.abs(samples, dtype=float)
    return time, len(samples), np.argmax(loudness > loudness.max() / 2), loudness.sum()


@pytest.mark.parametrize(("job", "options"), [(streamsal.run, {}), (streamsal.retarget, {"aspect": 1})])
@pytest.mark.parametrize("sound", ["aac", "mp2"])
def test_each_of_several_outputs_is_as_it_would_be_alone(job, options, sound):
    source = write_video("in.mkv", moving_disc(25), sounds=[sound])
    names = ["a.ts", "a.webm", "a.mp4", "a.avi", "a.mkv"]
    assert job(source, names, start=0.2, **options) == [*map(Path, names)]
    for name in names:
        job(source, f"alone-{name}", start=0.2, **options)
        assert beep_of(name) == pytest.approx(beep_of(f"alone-{name}"), rel=1e-2)
        assert np.array_equal(read_video(name)[1], read_video(f"alone-{name}")[1])


def test_one_name_twice_is_refused(cli, clip):
    assert "two outputs" in cli("run", clip, "-o", "a.mp4", "-o", "./a.mp4", status=1)


def test_ffmpeg_reads_standard_output():
    write_video("in.mp4", moving_disc(25), sounds=["aac"])
    with subprocess.Popen([*COMMAND, "run", "in.mp4", "-o", "-"], stdout=subprocess.PIPE) as job:
        subprocess.run(ffmpeg_command("-i", "-", "-c", "copy", "out.mkv"), stdin=job.stdout, check=True)
    assert job.returncode == 0
    assert np.diff(read_video("out.mkv")[0]) == pytest.approx([0.04] * 24)
    assert len(sound_of("out.mkv")[1][0]) >= 48_000


@pytest.mark.parametrize(("more", "status"), [([], 130), (["-o", "out.mp4"], 0)])
def test_a_reader_that_leaves_ends_only_a_job_with_no_other_output(more, status):
    Path("long.ts").write_bytes(write_video("part.ts", moving_disc(25)).read_bytes() * 8)
    command = [*COMMAND, "run", "long.ts", "-o", "-", "--quiet", *more]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as job:
        job.stdout.close()
        said = job.stderr.read()
    assert (job.returncode, b"has closed it" in said, b"Traceback" in said) == (status, True, False)
    assert not more or len(read_video("out.mp4")[0]) == 200


def test_a_stalled_reader_does_not_hold_up_a_recording(server, camera):
    options = ["-o", "-", "-o", "out.mp4", "--duration", "3", "--crf", "0", "--stats", "stats.json"]
    with subprocess.Popen([*COMMAND, "run", server.url(), "--wait", *options], stdout=subprocess.PIPE) as job:
        assert job.wait(60) == 0
    assert len(read_video("out.mp4")[0]) == json.loads(Path("stats.json").read_text())["frames"] > 30


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_video_is_not_written_to_a_terminal(clip):
    ends = os.openpty()
    result = subprocess.run([*COMMAND, "run", clip, "-o", "-"], stdout=ends[1], stderr=subprocess.PIPE)
    for end in ends:
        os.close(end)
    assert (result.returncode, b"ffplay" in result.stderr) == (2, True)


def test_one_run_records_and_publishes_over_rtmp(server, camera):
    stop, outputs = threading.Event(), ["out.mp4", server.url("relay", scheme="rtmp")]
    job = threading.Thread(
        target=streamsal.run, args=[server.url(), outputs], kwargs={"stop": stop, "wait": True, "view": "map"}
    )
    job.start()
    try:
        with closing(streamsal.stream(server.url("relay"), wait=True)) as frames:
            image = next(frames).image
        with av.open(server.url("relay", scheme="rtmp")) as relay:
            assert relay.streams.audio[0].codec_context.name == "aac"
        eventually(lambda: Path("out.mp4").stat().st_size > 5000)
    finally:
        stop.set()
        job.join()
    assert (image.min(), image.max()) == pytest.approx((0, 255), abs=8)
    assert np.abs(sound_of("out.mp4")[1]).max() > 0.1


def test_a_refused_rtmp_stream_is_an_error(cli, server):
    Path("long.ts").write_bytes(write_video("part.ts", moving_disc(25)).read_bytes() * 20)
    url = server.url(password="wrong", scheme="rtmp")
    assert "Check the path, the key" in cli("run", "long.ts", "-o", url, status=1)


def test_an_rtmp_key_is_not_shown(cli, clip):
    said = cli("run", clip, "-o", f"rtmp://127.0.0.1:{free_port()}/live/streamkey", status=1)
    assert ("connection was refused" in said, "streamkey" in said) == (True, False)


def test_the_camera_names_its_package(cli, clip, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyvirtualcam", None)
    assert "pip install pyvirtualcam" in cli("run", clip, "-o", "camera", status=1)
