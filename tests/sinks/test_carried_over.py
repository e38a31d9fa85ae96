"""What a rendered video keeps of its source besides the picture."""

from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest
from scenes import ffmpeg, moving_disc, write_video

import streamsal
from streamsal.sinks.video.file_types import FILE_TYPES
from streamsal.sources.files.tags import tags_of

SUBTITLES = "1\n00:00:00,200 --> 00:00:00,800\nFirst\n\n2\n00:00:01,200 --> 00:00:01,800\nSchön\n"
CHAPTERS = """;FFMETADATA1
creation_time=2020-05-06T07:08:09Z
location=+47.3769+008.5417/
[CHAPTER]
TIMEBASE=1/10
START=0
END=5
title=One
[CHAPTER]
TIMEBASE=1/10
START=5
END=20
title=Two
"""


@pytest.mark.parametrize("result", ["mp4", "mov", "mkv", "webm"])
@pytest.mark.parametrize(("kind", "codec"), [("mkv", "srt"), ("mov", "mov_text")])
def test_subtitles_chapters_and_times_but_not_the_place(kind, codec, result):
    write_video("plain.mp4", moving_disc(50))
    Path("lines.srt").write_text(SUBTITLES, "utf-8")
    Path("tags.txt").write_text(CHAPTERS)
    inputs = "-i", "plain.mp4", "-i", "lines.srt", "-i", "tags.txt", "-map_metadata", 2
    ffmpeg(*inputs, "-c:v", "copy", "-c:s", codec, "-timecode", "01:00:59:20", f"in.{kind}")
    streamsal.run(f"in.{kind}", f"out.{result}", start=1)

    ffmpeg("-i", f"out.{result}", "-map", "0:s:0", "out.srt")
    assert "00:00:00,200 --> 00:00:00,800\nSchön" in Path("out.srt").read_text("utf-8")
    assert "First" not in Path("out.srt").read_text("utf-8")
    with av.open(f"out.{result}") as container:
        assert [(one["start"], one["metadata"]["title"]) for one in container.chapters()] == [(0, "Two")]
        tags = {
            key.lower(): value
            for one in (container, *container.streams)
            for key, value in one.metadata.items()
        }
    assert (tags["creation_time"][:19], tags["timecode"]) == ("2020-05-06T07:08:09", "01:01:00:20")
    assert b"47.37" not in Path(f"out.{result}").read_bytes()


@pytest.mark.parametrize(
    ("before", "frames", "after"),
    [
        ("00:00:59;29", 1, "00:01:00;02"),
        ("00:09:59;29", 1, "00:10:00;00"),
        ("01:02:03;04", 17982, "01:12:03;04"),
    ],
)
def test_drop_frame_timecode(before, frames, after):
    stream = SimpleNamespace(
        metadata={"timecode": before},
        container=SimpleNamespace(metadata={}, streams=SimpleNamespace(data=[])),
    )
    assert tags_of(stream, frames, Fraction(30_000, 1001)) == {"timecode": after}


@pytest.mark.parametrize("result", ["mp4", "webm", "avi"])
@pytest.mark.parametrize("channels", [3, 4, 7])
def test_each_channel_keeps_its_own_sound(clip, channels, result):
    pitches = [60 if channels == 7 and number == 3 else 400 + 200 * number for number in range(channels)]
    waves = "|".join(f"0.3*sin({2 * np.pi * pitch}*t)" for pitch in pitches)
    ffmpeg(
        "-i",
        clip,
        "-f",
        "lavfi",
        "-i",
        f"aevalsrc={waves}:d=1:s=48000",
        "-c:v",
        "copy",
        "-c:a",
        "pcm_s16le",
        "in.mkv",
    )
    streamsal.run("in.mkv", f"out.{result}")
    with av.open(f"out.{result}") as container:
        planar = av.AudioResampler("fltp")
        sound = np.hstack(
            [one.to_ndarray() for frame in container.decode(audio=0) for one in planar.resample(frame)]
        )
    spectra = np.abs(np.fft.rfft(sound[:, 12_000:36_000]))[:, np.floor_divide(pitches, 2)]
    heard = [np.flatnonzero(one > spectra.max() / 10).tolist() for one in spectra]
    # FFmpeg's AAC decoder lists the channels of 6.1 in another order.
    assert (sorted(heard) if (channels, result) == (7, "mp4") else heard) == [
        [one] for one in range(channels)
    ]


def test_a_codec_that_does_not_fit_is_refused_before_the_first_pass(clip):
    heard = []
    with pytest.raises(streamsal.UsageError, match="cannot write"):
        streamsal.retarget(clip, "out.webm", "1:1", codec="libx264", progress=heard.append)
    assert heard == []


@pytest.mark.parametrize("ending", FILE_TYPES)
def test_that_check_passes_every_kind_of_video(clip, ending):
    assert streamsal.retarget(clip, f"out{ending}", "1:1", max_frames=3) == [Path(f"out{ending}")]


@pytest.mark.parametrize("result", ["mp4", "mkv"])
def test_lines_that_overlap_all_show_and_end_with_the_part(result):
    write_video("plain.mp4", moving_disc(50))
    Path("lines.srt").write_text(
        "1\n00:00:00,200 --> 00:00:01,000\nA\n\n2\n00:00:00,600 --> 00:00:02,000\nB\n"
    )
    ffmpeg("-i", "plain.mp4", "-i", "lines.srt", "-c", "copy", "in.mkv")
    streamsal.run("in.mkv", f"out.{result}", duration=1.2)
    with av.open(f"out.{result}") as container:
        lines = [
            (one.pts * one.time_base, (one.pts + one.duration) * one.time_base, bytes(one))
            for one in container.demux(subtitles=0)
            if one.size
        ]
        assert container.duration / av.time_base == pytest.approx(1.2, abs=0.01)
    for time, expected in {0.4: b"A", 0.8: b"AB", 1.1: b"B"}.items():
        shown = b"".join(text for start, end, text in lines if start <= time < end)
        assert bytes(letter for letter in shown if letter in b"AB") == expected
