"""Files with any rate, gaps, offsets and clock resets keep their length, sync and frame numbers."""

import json
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scenes import disc_scene, ffmpeg, write_video

import streamsal
from streamsal.sources.files import video
from streamsal.sources.files.seeking import frames_between

SAMPLES_A_SECOND = 48_000


def numbered(number):
    """A picture whose columns show the bits of a number."""
    return np.uint8(
        np.broadcast_to(np.repeat(40 + 160 * (number >> np.arange(8) & 1), 8)[:, None], (32, 64, 3))
    )


def number_in(image):
    return int((image[16, 4::8, 1] > 120) @ (1 << np.arange(8)))


def write(path, times, rate=25, *, beeps=(), sound=(0, None), silent=(0, 0), codec="libx264", options=None):
    """Frames at `times`. Sound spans `sound` but has no packets in `silent`. Returns the picture's end."""
    end = times[-1] + 1 / rate
    with av.open(str(path), "w") as output:
        tick = Fraction(1, rate) if codec != "libx264" or str(path).endswith("avi") else Fraction(1, 6000)
        picture = output.add_stream(codec, rate, {"g": "8", **(options or {"bf": "0"})}, width=64, height=32)
        picture.codec_context.time_base = tick
        track = output.add_stream("aac", SAMPLES_A_SECOND, layout="mono")
        packets = []
        for number, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(numbered(number), "bgr24")
            frame.pts, frame.time_base = round(time / tick), tick
            packets += picture.encode(frame)
        packets += picture.encode(None)
        for packet in packets:
            packet.duration = round(1 / (rate * packet.time_base))
        seconds = (
            np.arange(round(sound[0] * SAMPLES_A_SECOND), (sound[1] or end) * SAMPLES_A_SECOND)
            / SAMPLES_A_SECOND
        )
        wave = np.sin(6000 * seconds) * sum((seconds >= beep) & (seconds < beep + 0.05) for beep in beeps)
        frame = av.AudioFrame.from_ndarray(np.float32(wave[None]), "flt", "mono")
        frame.sample_rate, frame.pts = SAMPLES_A_SECOND, round(sound[0] * SAMPLES_A_SECOND)
        heard = [*track.encode(frame), *track.encode(None)]
        packets += [one for one in heard if not silent[0] < one.pts * one.time_base < silent[1]]
        output.mux(sorted(packets, key=lambda one: one.dts * one.time_base))
    return end


def played(path):
    """Each frame's time and number, the time at which the picture ends, and those of the beeps."""
    with av.open(str(path)) as container:
        frames = list(container.decode(video=0))
    with av.open(str(path)) as container:
        sounds = list(container.decode(audio=0)) if container.streams.audio else []
    loud = [
        one.time + (np.abs(samples) > 0.3).argmax() / one.sample_rate
        for one in sounds
        if np.abs(samples := one.to_ndarray()[0] / (32768 if one.format.name == "s16" else 1)).max() > 0.3
    ]
    beeps = [time for before, time in zip([-np.inf, *loud], loud, strict=False) if time - before > 0.15]
    times, last = np.array([one.time for one in frames]), frames[-1]
    numbers = [number_in(one.to_ndarray(format="bgr24")) for one in frames]
    return (
        times - times[0],
        numbers,
        last.time + float(last.duration * last.time_base) - times[0],
        np.array(beeps) - times[0],
    )


@st.composite
def recordings(draw):
    """A rate, and times of frames that come in runs at that rate or lower, with pauses between."""
    rate, times = draw(st.sampled_from([10, 24, 25, 30, 60, 120])), [draw(st.sampled_from([0, 0, 0.5, 1.5]))]
    for run in range(draw(st.integers(1, 3))):
        step = draw(st.sampled_from([1, 2, 3])) / rate if run else 1 / rate
        times += [times[-1] + step * count for count in range(1, draw(st.integers(14, 30)))]
        times.append(times[-1] + draw(st.sampled_from([1 / rate, 1, 4, 11])))
    return rate, np.array(times)


@pytest.mark.filterwarnings("ignore:Dropped audio")
@settings(max_examples=60)
@example((10, np.r_[np.arange(15) / 10, 5.4 + np.arange(20) / 5]), "mkv", "gif", 0.2, None)
@example((120, np.r_[np.arange(26) / 120, 11.2 + np.arange(15) / 40]), "ts", "gif", 0, 0.2)
@given(
    recordings(),
    st.sampled_from(["mp4", "mkv", "ts"]),
    st.sampled_from(["mp4", "mkv", "webm", "avi", "gif"]),
    st.just(0) | st.floats(0, 0.9),
    st.none() | st.floats(0.2, 1),
)
def test_a_part_holds_what_a_player_shows(recording, kind, result, start_share, duration_share):
    rate, stamps = recording
    beeps = np.arange(stamps[0] + 0.02, stamps[-1] - 0.1, 0.7)
    length = write(f"in.{kind}", stamps, rate, beeps=beeps) - stamps[0]
    times, beeps, start = (
        stamps - stamps[0],
        beeps - stamps[0],
        round(start_share * (stamps[-1] - stamps[0]), 3),
    )
    duration = duration_share and round(duration_share * (length - start), 3)
    part = {"start": start, "duration": duration, "overwrite": True, "opacity": 0, "raw": True}
    streamsal.run(f"in.{kind}", f"out.{result}", annotations="out.jsonl", **part)

    lines = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    numbers = [line["frame"] for line in lines]
    assert numbers == list(range(numbers[0], numbers[-1] + 1))
    assert [line["time"] for line in lines] == pytest.approx(times[numbers], abs=0.002)
    zero, stop = max(times[numbers[0]], start), min(start + (duration or np.inf), length)
    assert zero - start <= 0.102

    shown_at, shown, end, heard = played(f"out.{result}")
    slack = {"avi": 1 / rate, "gif": 0.02}.get(result, 0) + 0.003
    if result not in ("avi", "gif"):
        assert shown == numbers
    assert (shown_at >= times[shown] - zero - slack).all()
    assert (
        shown_at
        <= (np.r_[times[1:], length] if result == "avi" else np.maximum(times, zero))[shown] - zero + slack
    ).all()
    assert stop - slack <= zero + end <= stop + 0.1 + slack
    for beep in beeps[(beeps > zero + 0.05) & (beeps < stop - 0.1)] if result != "gif" else []:
        assert np.abs(heard + zero - beep).min() < 0.03 + (slack / 2 if result == "avi" else 0)


@pytest.mark.parametrize("result", ["mp4", "avi"])
def test_a_gap_in_the_sound_alone_stays(result):
    write("in.ts", np.arange(140) / 10, 10, beeps=[0.5, 13], silent=(1, 12.5))
    streamsal.run("in.ts", f"out.{result}", raw=True)
    assert played(f"out.{result}")[3] == pytest.approx([0.5, 13], abs=0.03)


@pytest.mark.parametrize("result", ["mp4", "mkv"])
def test_a_part_may_begin_or_end_in_a_gap_in_the_sound(result):
    write("in.mp4", np.arange(60) / 10, 10, beeps=[1, 3.8], silent=(1.5, 3.5))
    for start, beep in ((2.5, 1.3), (0.3, 0.7)):
        streamsal.run("in.mp4", f"out.{result}", raw=True, start=start, duration=2.2, overwrite=True)
        assert played(f"out.{result}")[3] == pytest.approx([beep], abs=0.03)
        with av.open(f"out.{result}") as container:
            assert container.duration / av.time_base == pytest.approx(2.2, abs=0.05)


@given(
    st.lists(st.sampled_from([0, 0.5, 3, 50, 5000]), min_size=2, max_size=4),
    st.floats(0, 0.95),
    st.booleans(),
)
def test_clock_resets_move_picture_and_sound_alike(origins, start_share, reordered):
    joined = b""
    for origin in origins:
        write(
            "piece.ts",
            origin + np.arange(20) / 25,
            beeps=[origin + 0.4],
            sound=(origin, None),
            options=reordered and {"bf": "2"},
        )
        joined += Path("piece.ts").read_bytes()
    Path("in.ts").write_bytes(joined)
    streamsal.run("in.ts", "out.mkv", opacity=0, raw=True, overwrite=True)
    times, numbers, _, beeps = played("out.mkv")
    assert numbers == list(range(20)) * len(origins)
    assert beeps == pytest.approx(times[10::20], abs=0.03)
    assert np.diff(times).max() < 3.5

    def frames(**part):
        return [
            (one.index, one.time, number_in(one.image)) for one in streamsal.stream("in.ts", raw=True, **part)
        ]

    part = frames(start=start_share * times[-1])
    assert part == frames()[-len(part) :]


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.avi", "mpeg4", {"bf": "0"}),
        ("a.avi", "mpeg4", {"bf": "2"}),
        ("a.avi", "libx264", {"bf": "3"}),
        ("a.avi", "libx264", {"x264-params": "open-gop=1:b-adapt=0"}),
        ("a.ts", "libx264", {"flags": "+ildct+ilme"}),
        ("a.mp4", "libx264", {"flags": "+ildct+ilme"}),
        ("a.ts", "mpeg2video", {"flags": "+ildct+ilme", "bf": "2"}),
    ],
)
def test_a_late_start_decodes_little_and_numbers_rightly(monkeypatch, name, codec, options):
    write(name, np.arange(200) / 25, codec=codec, options=options)
    times = [one.time for one in streamsal.stream(name, raw=True)]
    decoded, decode = [], video.FileSource._decode
    monkeypatch.setattr(video.FileSource, "_decode", lambda *given: decoded.append(1) or decode(*given))
    for first in (*range(150, 163), 199):
        decoded.clear()
        frames = streamsal.stream(name, raw=True, start=times[first], max_frames=1, threads=1)
        assert [(one.index, number_in(one.image)) for one in frames] == [(first, first)]
        assert len(decoded) < 60


def test_fields_in_packets_of_their_own_are_not_counted_as_frames():
    assert frames_between([0, 20, 120, 140, 40, 60, 80, 160, 200, 220], 0, 200, 40) == 5


def test_sound_before_the_picture_stays_in_step_in_avi():
    write("in.mkv", 1.5 + np.arange(50) / 25, beeps=[1, 3])
    streamsal.run("in.mkv", "out.avi", raw=True)
    assert played("out.avi")[3] == pytest.approx([-0.5, 1.5], abs=0.03)


def test_an_odd_rate_fits_into_avi_with_every_frame():
    times = np.arange(100) * 0.0051 + np.random.default_rng(0).uniform(0, 0.001, 100)
    write("in.mp4", times - times[0], 196)
    streamsal.run("in.mp4", "out.avi", raw=True, opacity=0)
    assert played("out.avi")[1] == list(range(100))


def test_label_studios_keyframes_follow_time():
    times = np.r_[np.arange(45) / 30, 1.5 + np.arange(30) / 10].round(3)
    write_video(
        "in.mp4", [disc_scene((0.2 + 0.008 * index, 0.5)) for index in range(75)], rate=30, times=list(times)
    )
    streamsal.run("in.mp4", annotations="out.label-studio.json")
    [task] = json.loads(Path("out.label-studio.json").read_text())
    keys = task["predictions"][0]["result"][0]["value"]["sequence"]
    assert task["data"]["fps"] == pytest.approx(30, abs=0.4)
    centres = np.interp(
        times * task["data"]["fps"] + 1,
        *zip(*[(key["frame"], key["x"] + key["width"] / 2) for key in keys], strict=True),
    )
    assert centres == pytest.approx(20 + 0.8 * np.arange(75), abs=1.5)


def test_label_studios_keyframes_keep_to_a_part_of_a_paused_recording():
    write_video("in.mp4", [disc_scene((0.5, 0.5))] * 12, times=[*np.arange(10) / 25, 9, 9.04])
    streamsal.run("in.mp4", annotations="out.label-studio.json", start=3, duration=2)
    [task] = json.loads(Path("out.label-studio.json").read_text())
    keys = task["predictions"][0]["result"][0]["value"]["sequence"]
    assert [keys[0]["time"], keys[-1]["time"]] == pytest.approx([3, 5], abs=0.05)


def test_a_remuxed_avi_has_the_rate_of_its_frames():
    write_video("in.mp4", [disc_scene((0.5, 0.5))] * 30, "mpeg4")
    ffmpeg("-i", "in.mp4", "-c", "copy", "-r", 600, "in.avi")
    streamsal.run("in.avi", annotations="out.label-studio.json")
    assert json.loads(Path("out.label-studio.json").read_text())[0]["data"]["fps"] == 25


def test_a_wmv_with_longer_sound_is_not_damaged_until_it_is_cut(cli):
    ffmpeg("-f", "lavfi", "-i", "testsrc2=d=2:s=320x180", "-f", "lavfi", "-i", "sine=d=4", "in.wmv")
    cli("run", "in.wmv", "--annotations", "whole.jsonl")
    Path("cut.wmv").write_bytes(Path("in.wmv").read_bytes()[: Path("in.wmv").stat().st_size // 3])
    cli("run", "cut.wmv", "--annotations", "cut.jsonl", status=3)


def test_a_crop_path_keeps_its_numbers_after_an_unreadable_picture(cli):
    Path("frames").mkdir()
    for index in range(5):
        cv2.imwrite(f"frames/{index}.png", disc_scene((0.5, 0.5)))
    Path("frames/2.png").write_bytes(b"nothing")
    cli("retarget", "frames", "--aspect", "1:1", "--crops", "crops.jsonl", status=3)
    assert [json.loads(line)["frame"] for line in Path("crops.jsonl").read_text().splitlines()] == [
        0,
        1,
        3,
        4,
    ]
