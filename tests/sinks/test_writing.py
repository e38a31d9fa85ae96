"""Outputs hold what they should, and never cost the user a file."""

import json
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import av
import cv2
import numba
import numpy as np
import pytest
from scenes import (
    COMMAND,
    RED,
    ROOT,
    SAMPLES,
    disc_mask,
    disc_place,
    disc_scene,
    eventually,
    ffmpeg,
    moving_disc,
    overlap,
    read_video,
    write_video,
)

import streamsal


def beep_times(path):
    """When each audio track's beep sounds, after the first frame."""
    times = []
    with av.open(path) as container:
        count, zero = len(container.streams.audio), next(container.decode(video=0)).time
    for track in range(count):
        with av.open(path) as container:
            resampler = av.AudioResampler("flt", "mono")
            for frame in container.decode(audio=track):
                if (loud := np.abs(resampler.resample(frame)[0].to_ndarray()[0]) > 0.3).any():
                    times.append(frame.time + loud.argmax() / frame.sample_rate - zero)
                    break
    return times


def test_the_default_output_plays_in_browsers(cli, clip):
    said = cli("run", clip, "--stats", "stats.json")
    assert all(word in said for word in ("clusters", "p95", "25 frames", "clip.saliency.mp4"))
    with av.open("clip.saliency.mp4") as container:
        video = container.streams.video[0].codec_context
        assert (video.name, video.pix_fmt) == ("h264", "yuv420p")
    data = Path("clip.saliency.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")
    assert cv2.VideoCapture("clip.saliency.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == 25
    stats = json.loads(Path("stats.json").read_text())
    assert (stats["frames"], stats["dropped"], stats["reconnects"]) == (25, 0, 0)
    assert stats["latency_ms"].keys() == {"p50", "p95"}
    assert stats["stages"]["decode"].keys() == {"mean_ms", "p95_ms"}


@pytest.mark.parametrize(
    "name", ["out.mp4", "out.mkv", "out.webm", "out.mov", "out.ts", "out.avi", "out.gif"]
)
def test_every_container(cli, name):
    cli("run", write_video("in.mp4", moving_disc(25), sounds=["aac"]), "-o", name)
    frames = list(streamsal.stream(name, raw=True))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(25) / 25)
    assert frames[0].image[-20:].mean() == pytest.approx(moving_disc(1)[0][-20:].mean(), abs=6)


def test_uneven_timestamps_and_the_duration_are_kept(cli):
    times = [0, 0.04, 0.08, 0.12, 0.3, 0.5, 0.7, 0.9, 1.1]
    cli("run", write_video("in.mkv", moving_disc(9), times=[10 + time for time in times]), "-o", "out.mp4")
    assert read_video("out.mp4")[0] == pytest.approx(times)
    with av.open("out.mp4") as container:
        assert container.duration / 1e6 > 1.1


@pytest.mark.parametrize("start", [0, 0.28])
@pytest.mark.parametrize(
    ("source", "sounds", "output"),
    [
        ("a.mp4", ["aac", "aac"], "b.mp4"),
        ("a.mov", ["pcm_s16le"], "b.mp4"),
        ("a.mp4", ["aac"], "b.webm"),
        ("a.ts", ["aac", "mp2"], "b.mkv"),
        ("a.ts", ["aac"], "b.mp4"),
    ],
)
def test_all_sound_stays_in_sync(cli, source, sounds, output, start):
    cli(
        "run",
        write_video(source, moving_disc(50), sounds=sounds),
        "-o",
        output,
        "--start",
        start,
        "--duration",
        0.8,
    )
    assert beep_times(output) == pytest.approx([0.5 - start] * len(sounds), abs=0.012)
    with av.open(output) as container:
        assert container.duration / 1e6 == pytest.approx(0.8, abs=0.07)
        assert "pcm" not in container.streams.audio[0].name


def test_sound_is_copied_bit_for_bit_even_before_and_after_the_picture(cli):
    def packets(path):
        with av.open(path) as container:
            return [bytes(packet) for packet in container.demux(audio=0)]

    write_video("in.mp4", moving_disc(50), times=[0.3 + index / 100 for index in range(50)], sounds=["aac"])
    cli("run", "in.mp4", "-o", "out.mp4")
    assert packets("out.mp4") == packets("in.mp4")
    assert beep_times("out.mp4") == pytest.approx([0.2], abs=0.005)


def test_subtitles_are_kept_where_they_fit_and_reported_where_not(cli, clip):
    Path("a.srt").write_text("1\n00:00:00,400 --> 00:00:00,800\nHello\n")
    with av.open(clip) as video, av.open("a.srt") as text, av.open("in.mkv", "w") as output:
        for container, stream in [
            (one, output.add_stream_from_template(one.streams[0])) for one in (video, text)
        ]:
            for packet in container.demux():
                if packet.size:
                    packet.stream = stream
                    output.mux(packet)
    cli("run", "in.mkv", "-o", "out.mkv", "--start", 0.2)
    with av.open("out.mkv") as container:
        packet = next(container.demux(subtitles=0))
        assert (bytes(packet), float(packet.pts * packet.time_base)) == (b"Hello", pytest.approx(0.2))
    assert "Dropped subtitle track" in cli("run", "in.mkv", "-o", "out.ts", "--quiet")


def test_maps_are_lossless_and_the_same_everywhere(cli):
    path = write_video("odd.mp4", moving_disc(12, (321, 181)), pixels="yuv444p")
    expected = [frame.saliency for frame in streamsal.stream(path, threads=3)]
    cli("run", path, "--maps", "maps", "--threads", 1)
    cli("run", path, "--maps", "maps.mkv", "--threads", 5)
    assert np.array_equal(
        [cv2.imread(f"maps/{index:08d}.png", cv2.IMREAD_UNCHANGED) for index in range(12)], expected
    )
    assert np.array_equal(read_video("maps.mkv", "gray")[1], expected)


@pytest.mark.parametrize(("name", "shape"), [("out.mp4", (182, 322)), ("out.webm", (181, 321))])
def test_an_odd_size_loses_no_row_or_column(name, shape):
    image = np.full((181, 321, 3), 40, np.uint8)
    image[-1] = image[:, -1] = 220
    streamsal.run(write_video("odd.mkv", [image] * 2, "ffv1", "bgr0"), name, opacity=0, crf=10)
    result = read_video(name)[1][0]
    assert result.shape[:2] == shape
    assert min(result[180:].min(), result[:, 320:].min()) > 190


def test_a_gif_keeps_the_colours_of_each_frame():
    images = [disc_scene((0.5, 0.5), colour=colour) for colour in [(30, 30, 220), (200, 140, 20)]]
    streamsal.run(write_video("in.mkv", images, "ffv1", "bgr0"), "out.gif", opacity=0)
    assert np.abs(np.int16(read_video("out.gif")[1]) - images).mean() < 2.5


def test_h264_has_its_presets_own_settings(clip):
    streamsal.run(clip, "out.mp4")
    assert b" rc_lookahead=10 " in Path("out.mp4").read_bytes()


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (3, 1), (17, 500)])
@pytest.mark.parametrize("view", ["overlay", "split", "spotlight", "outline"])
def test_tiny_videos(cli, size, view):
    path = write_video(
        "in.mkv",
        [disc_scene((0.5, 0.5), size=size)] * 2,
        "ffv1",
        "yuv420p" if view != "outline" else "bgr0",
        options={"level": "1"},
    )
    cli("run", path, "-o", "out.mp4", "--view", view, "--maps", "maps")
    assert len(read_video("out.mp4")[0]) == 2
    assert cv2.imread("maps/00000001.png").shape[1::-1] == size


@pytest.mark.parametrize("source", ["in.png", "in.mp4"])
def test_views(cli, source):
    image, inside, outside = disc_scene((0.6, 0.45)), np.s_[75:87, 186:198], np.s_[:, :120]
    cv2.imwrite("in.png", image)
    write_video("in.mp4", [image])
    image = next(streamsal.stream(source)).image

    def drawn(view, *options):
        cli("run", source, "-o", "out.png", "--view", view, "--overwrite", "--max-frames", 1, *options)
        return cv2.imread("out.png", cv2.IMREAD_UNCHANGED).astype(int)

    overlay, grey, outline, spotlight, cutout = map(
        drawn, ["overlay", "map", "outline", "spotlight", "cutout"]
    )
    assert np.array_equal(overlay[outside], image[outside])
    assert np.abs(overlay[inside] - RED).max() > 80
    assert np.array_equal(drawn("overlay", "--opacity", 0), image)
    assert (grey[inside].min(), grey[outside].max()) == (255, 0)
    assert np.array_equal(outline[inside], image[inside])
    assert np.abs(outline - image).max() > 100
    assert np.array_equal(spotlight[inside], image[inside])
    assert spotlight[outside].mean() < 0.5 * image[outside].mean()
    assert (cutout[inside][..., 3].min(), cutout[outside][..., 3].max()) == (255, 0)
    assert np.abs(drawn("split") - np.hstack([image, grey])).mean() < 0.2
    assert np.abs(drawn("overlay", "--mirror") - overlay[:, ::-1]).max() <= 2
    assert np.abs(drawn("overlay", "--boxes") - overlay).max() > 50


@pytest.mark.parametrize(
    ("name", "decoder"), [("out.webm", "libvpx-vp9"), ("out.mov", "prores"), ("out.mkv", "ffv1")]
)
def test_a_cutout_has_real_alpha_and_reads_back_without_its_background(cli, clip, name, decoder):
    cli("run", clip, "-o", name, "--view", "cutout", "--max-frames", 3)
    with av.open(name) as container:
        context = (
            av.CodecContext.create(decoder, "r")
            if name == "out.webm"
            else container.streams.video[0].codec_context
        )
        [frame, *_] = [frame for packet in container.demux(video=0) for frame in context.decode(packet)]
    assert overlap(frame.to_ndarray(format="bgra")[..., 3], disc_mask(disc_place(0))) > 0.85
    assert next(streamsal.stream(name)).image[:20].std() < 2


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        (["-o", "clip.mp4", "--overwrite"], 1, "is the input"),
        (["-o", "soft.mp4", "--overwrite"], 1, "is the input"),
        (["--stats", "hard.mp4", "--overwrite"], 1, "is the input"),
        (["-o", "old.mp4"], 1, "--overwrite"),
        (["-o", "a.mkv", "--maps", "./a.mkv"], 1, "two outputs"),
        (["-o", "nowhere/a.mp4"], 1, "does not exist"),
        (["--maps", "old.txt"], 1, "not a folder"),
        (["-o", "a.xyz"], 2, "End the name"),
        (["-o", "a.png"], 2, "one picture"),
        (["--maps", "a.mp4"], 2, "lossless"),
        (["--maps", "a.png", "-o", "a.mp4"], 2, "one map"),
        (["-o", "a.webm", "--codec", "libx264"], 2, "cannot write"),
        (["--codec", "nope"], 2, "no encoder"),
        (["--preset", "nope"], 2, "Unknown preset"),
        (["--annotations", "a.json"], 2, "--format"),
        (["--start", "soon"], 2, "not a time"),
        (["--opacity", "7"], 2, "opacity"),
        (["--threads", "0"], 2, "threads"),
        (["--method", "nope"], 2, "fpisa"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(cli, clip, options, status, cause):
    Path("soft.mp4").symlink_to(clip)
    Path("hard.mp4").hardlink_to(clip)
    for name in ("old.mp4", "old.txt"):
        Path(name).write_text("precious")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    said = cli("run", clip, *options, status=status)
    assert cause in said
    assert len(said.splitlines()) <= 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_maps_folder_never_mixes_runs_and_keeps_other_files(cli, clip):
    cli("run", clip, "--maps", "maps")
    Path("maps/notes.png").write_text("precious")
    cli("run", clip, "--maps", "maps", "--start", 0.4, status=1)
    cli("run", clip, "--maps", "maps", "--max-frames", 2, "--overwrite")
    assert sorted(os.listdir("maps")) == ["00000000.png", "00000001.png", "notes.png"]
    cv2.imwrite("maps/00000005.png", disc_scene())
    assert "not from an earlier run" in cli("run", clip, "--maps", "maps", "--overwrite", status=1)
    assert "is the input" in cli(
        "run", "maps", "-o", "maps/00000005.png", "--max-frames", 1, "--overwrite", status=1
    )


def test_a_failed_write_leaves_the_old_file_intact():
    Path("out.mp4").write_text("precious")
    result = subprocess.run(
        [*COMMAND, "run", SAMPLES / "saucer.mp4", "-o", "out.mp4", "--overwrite", "--crf", "0"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000)),
        capture_output=True,
        text=True,
    )
    [partial] = Path().glob("out.partial-*.mp4")
    assert result.returncode == 1
    assert partial.name in result.stderr
    assert "Traceback" not in result.stderr
    assert Path("out.mp4").read_text() == "precious"


def test_a_full_disk_is_named(cli, clip):
    Path("full.mkv").symlink_to("/dev/full")
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    assert "disk is full" in cli("run", clip, "-o", "full.mkv", status=1)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_job_leaves_the_old_file_and_a_playable_partial(how):
    Path("out.mkv").write_text("precious")
    data = write_video("in.ts", moving_disc(25) * 12).read_bytes()
    command = [*COMMAND, "run", "-", "-o", "out.mkv", "--maps", "maps", "--overwrite"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(data)
        process.stdin.flush()
        eventually(lambda: len(list(Path().glob("maps.partial-*/*.png"))) > 20)
        process.send_signal(how)
        assert process.wait(10) == 130
        [partial] = Path().glob("out.partial-*.mkv")
        assert partial.name in process.stderr.read().decode()
    assert len(read_video(partial)[0]) > 20
    assert Path("out.mkv").read_text() == "precious"
    assert not Path("maps").exists()


def test_a_command_announces_no_compiling_once_it_has_ended(cli, clip, capsys):
    cli("run", clip, "--max-frames", 2)
    cli("run", clip, "--max-frames", 2, "--overwrite")
    assert numba.njit(lambda: 1)() == 1
    assert not capsys.readouterr().err


def test_an_installation_with_nowhere_to_cache_still_runs():
    # Files stand where the cache folders would be made, which stops root too.
    shutil.copytree(ROOT / "streamsal", "streamsal", ignore=shutil.ignore_patterns("__pycache__"))
    Path("streamsal/kernels/__pycache__").touch()
    Path("home").touch()
    environment = {"HOME": str(Path("home").absolute()), "PATH": os.environ["PATH"]}
    result = subprocess.run(
        [*COMMAND, "run", SAMPLES / "coffee.jpg", "--raw"], env=environment, capture_output=True, text=True
    )
    assert "Compiling" in result.stderr
    assert cv2.imread("coffee.saliency.png").shape == (400, 600, 3)


@pytest.mark.parametrize("method", ["fpisa", "sbd"])
def test_a_process_of_its_own_gives_the_maps_of_stream(method):
    """The command line turns off OpenCV's and BLAS's threads, and a caller's process does not."""
    source = SAMPLES / "saucer.mp4"
    subprocess.run(
        [*COMMAND, "run", source, "--maps", "maps.mkv", "--method", method, "--max-frames", "40"], check=True
    )
    cv2.setNumThreads(4)
    expected = [frame.saliency for frame in streamsal.stream(source, method, max_frames=40)]
    assert np.array_equal(read_video("maps.mkv", "gray")[1], expected)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run -o - --output -", "2 times"),
        ("run --annotations a.jsonl --annotations b.xml", "2 times"),
        ("retarget --aspect 1:1 --crops a.jsonl --crops b.jsonl", "2 times"),
        ("run --annotations - --format jsonl", "Name a file"),
        ("run --maps -", "Name a file"),
        ("run --stats -", "Name a file"),
        ("retarget --aspect 1:1 --crops a.csv", "holds JSON"),
        ("run --stats a.xml", "holds JSON"),
        ("run --frames a.mp4", "folder of pictures"),
        ("run --maps a.npy", "folder of pictures"),
    ],
)
def test_an_option_does_what_it_says_or_is_refused(cli, clip, command, cause):
    assert cause in cli(*command.split(), clip, status=2)
    assert os.listdir() == [clip.name]


def test_a_setting_that_the_codec_lacks_is_reported(cli, clip):
    assert cli("run", clip, "-o", "a.avi", "--crf", 20, "-q") == "Warning: mpeg4 has no --crf.\n"


def test_a_part_keeps_sound_that_is_stored_behind_its_pictures(cli):
    write_video("in.mkv", moving_disc(25), sounds=["pcm_s16le"])
    ffmpeg("-i", "in.mkv", "-c", "copy", "-chunk_duration", 900_000, "late.mov")
    cli("run", "late.mov", "-o", "out.mov", "--duration", 0.4)
    with av.open("out.mov") as container:
        assert sum(frame.samples for frame in container.decode(audio=0)) >= 0.4 * 48_000


def test_a_replaced_file_keeps_its_permissions(cli, clip):
    Path("out.mp4").touch(0o600)
    cli("run", clip, "-o", "out.mp4", "--overwrite")
    assert Path("out.mp4").stat().st_mode & 0o777 == 0o600


def test_a_file_that_appears_during_the_job_is_not_replaced(clip):
    with pytest.raises(streamsal.OutputError, match="already exists"):
        streamsal.run(clip, "out.mp4", progress=lambda _: Path("out.mp4").write_text("precious"))
    assert Path("out.mp4").read_text() == "precious"


def test_a_mirrored_view_has_mirrored_boxes(cli):
    cv2.imwrite("in.png", image := disc_scene((0.25, 0.5)))
    cli("run", "in.png", "-o", "out.png", "--boxes", "--mirror", "--opacity", 0)
    drawn = np.argwhere((cv2.imread("out.png") != image[:, ::-1]).any(axis=2))
    assert (drawn[:, 1].min(), drawn[:, 1].max()) == pytest.approx((214, 266), abs=4)
