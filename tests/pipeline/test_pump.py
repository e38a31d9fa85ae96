"""Threads, errors and frames that outlive their loop."""

import threading

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import SAMPLES, disc_scene, write_video

import streamsal
from streamsal.pipeline.channel import Channel
from streamsal.pipeline.report import Durations, Report


def resources():
    return threading.active_count(), [file.path for file in psutil.Process().open_files()]


@pytest.mark.parametrize("threads", [1, 2, 6])
def test_leaving_early_leaves_nothing_behind(threads):
    before = resources()
    for frame in streamsal.stream(SAMPLES / "saucer.mp4", threads=threads):
        if frame.index == 3:
            break
    assert resources() == before


class FailsOnTheRight:
    def prepare(self, height, width):
        return lambda image: np.full(
            (9, 9), 0 / int(image[height * 45 // 100, width // 2, 2] < 200), np.float32
        )


@pytest.mark.parametrize("threads", [1, 3])
def test_an_error_in_a_stage_reaches_the_caller_after_the_frames_before_it(threads):
    write_video("in.mp4", [disc_scene((0.2, 0.45))] * 7 + [disc_scene((0.5, 0.45))] * 9)
    before, seen = resources(), []
    with pytest.raises(ZeroDivisionError):
        seen.extend(frame.index for frame in streamsal.stream("in.mp4", FailsOnTheRight(), threads=threads))
    assert seen == list(range(7))
    assert resources() == before


def test_frames_stay_valid_and_do_not_depend_on_threads_or_on_when_they_are_read(clip):
    def fields(frame):
        return frame.image.tobytes(), frame.saliency.tobytes(), [(one.id, one.box) for one in frame.objects]

    eager = []
    for frame in streamsal.stream(clip, threads=1):
        eager.append(fields(frame))
        frame.image[:] = frame.saliency[:] = 0
    late = list(streamsal.stream(clip, threads=4))
    assert [fields(frame) for frame in reversed(late)] == eager[::-1]


def test_drawing_on_a_map_does_not_change_the_objects(clip):
    frame = next(streamsal.stream(clip))
    frame.saliency[:] = 0
    assert len(frame.objects) == 1


def test_a_merging_channel_keeps_the_newest():
    channel = Channel(1, lambda old, new: new)
    assert all(map(channel.send, range(5)))
    channel.end()
    assert list(channel.receive()) == [4]
    assert not channel.send(5)


@given(st.lists(st.floats(1e-5, 10), min_size=1, max_size=200))
def test_percentiles_need_no_list_of_samples(seconds):
    durations = Durations()
    for one in seconds:
        durations.add(one)
    assert durations.percentile_ms(95) == pytest.approx(
        1000 * np.percentile(seconds, 95, method="inverted_cdf"), rel=0.012
    )


def test_a_stage_takes_the_time_of_its_parts():
    report = Report()
    report.count({"method/clusters": 0.002, "method/smooth": 0.001, "method": 0.004}, 0)
    means = {name: times["mean_ms"] for name, times in report.statistics()["stages"].items()}
    assert means == {"method": 7, "method/clusters": 2, "method/smooth": 1}
