"""Files as people have them give what a player shows."""

import struct
import subprocess
import warnings
import zlib
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from scenes import (
    COMMAND,
    RED,
    backdrop,
    centre_of,
    disc_mask,
    disc_scene,
    moving_disc,
    noisy,
    overlap,
    read_video,
    write_video,
)

import streamsal

PLACE = (0.75, 0.3)


def frames_of(source, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("error", streamsal.DamagedInputWarning)
        return list(streamsal.stream(source, **options))


def colour_at(image, place=PLACE):
    return image[int(place[1] * image.shape[0]), int(place[0] * image.shape[1])].astype(int)


@settings(max_examples=40)
@given(
    st.tuples(st.integers(90, 260), st.integers(90, 200)),
    st.sampled_from(["yuv420p", "yuvj420p", "yuv422p", "yuv444p", "yuv420p10le", "nv12", "yuv444p10le"]),
    st.sampled_from([0, 90, 180, 270]),
    st.booleans(),
    st.sampled_from([1, Fraction(4, 3), Fraction(8, 9)]),
    st.lists(st.integers(5, 300), min_size=3, max_size=3),
)
def test_the_disc_is_where_a_player_shows_it(size, pixels, degrees, mirror, aspect, gaps):
    size = size if "444" in pixels else (size[0] // 2 * 2, size[1] // 2 * 2)
    times, image = list(np.cumsum(gaps) / 1000), disc_scene(PLACE, size=size)

    def prepare(stream):
        stream.set_display_rotation(degrees, hflip=mirror)
        stream.codec_context.sample_aspect_ratio = Fraction(aspect)

    frames = frames_of(write_video("in.mp4", [image] * 3, pixels=pixels, times=times, prepare=prepare))
    shown = np.rot90(
        cv2.resize(np.uint8(disc_mask(PLACE, size)), (round(size[0] * aspect), size[1])), degrees // 90
    )
    shown = shown[:, ::-1] if mirror else shown
    assert frames[-1].image.shape[:2] == shown.shape
    assert overlap(frames[-1].saliency, shown > 0) > 0.7
    assert colour_at(frames[-1].image, centre_of(shown * 255)) == pytest.approx(RED, abs=6)
    assert [frame.time for frame in frames] == pytest.approx(np.array(times) - times[0])


@pytest.mark.parametrize(
    ("size", "matrix", "tag", "full"),
    [
        ((320, 180), "ITU709", 1, False),
        ((320, 180), "ITU601", 2, False),
        ((1280, 720), "ITU709", 2, False),
        ((1280, 720), "ITU601", 6, False),
        ((320, 180), "ITU709", 1, True),
        ((320, 180), "BT2020", 9, False),
    ],
)
def test_colours_match_the_source_end_to_end(cli, size, matrix, tag, full):
    def prepare(stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = tag, 1 + full

    behind = np.full((size[1], size[0], 3), (40, 200, 60), np.uint8)
    path = write_video(
        "in.mp4", [disc_scene(PLACE, size=size, behind=behind)] * 2, matrix=matrix, prepare=prepare
    )
    assert colour_at(frames_of(path)[0].image) == pytest.approx(RED, abs=4)
    cli("run", path, "-o", "out.mp4")
    assert colour_at(read_video("out.mp4")[1][0], (0.2, 0.8)) == pytest.approx((40, 200, 60), abs=5)


@pytest.mark.parametrize("transfer", [16, 18], ids=["PQ", "HLG"])
def test_hdr_becomes_sdr_and_is_tagged_so(cli, transfer):
    image = disc_scene(PLACE)
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])
    nits = 203 * (image[..., ::-1] / 255) ** 2.4 @ to_bt2020.T
    if transfer == 16:
        power = (nits / 1e4) ** 0.1593017578
        signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        scene = nits / 1000 * (nits @ (0.2627, 0.678, 0.0593) / 1000)[..., None] ** (1 / 1.2 - 1)
        signal = np.where(
            scene <= 1 / 12,
            np.sqrt(3 * scene),
            0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073,
        )
    with av.open("in.mkv", "w") as output:
        stream = output.add_stream("libx264", 25, {"crf": "4"}, width=320, height=180, pix_fmt="yuv420p10le")
        stream.codec_context.colorspace = stream.codec_context.color_primaries = 9
        stream.codec_context.color_trc = transfer
        frame = av.VideoFrame.from_ndarray(np.uint16(signal * 65535), "rgb48le")
        output.mux(
            [
                *stream.encode(
                    frame.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range="MPEG")
                ),
                *stream.encode(None),
            ]
        )
    [frame] = frames_of("in.mkv")
    assert colour_at(frame.image) == pytest.approx(RED, abs=8)
    assert np.abs(frame.image.astype(int) - image).mean() < 2
    cli("run", "in.mkv", "-o", "out.mp4")
    with av.open("out.mp4") as result:
        context = result.streams.video[0].codec_context
        assert (context.color_trc, context.color_primaries, context.colorspace) == (1, 1, 1)


def test_interlaced_video_keeps_its_frames_and_loses_its_combs():
    fields = [disc_scene((0.1 + 0.04 * index, 0.45), colour=(255, 255, 255)) for index in range(20)]
    woven = [
        np.where(np.arange(180)[:, None, None] % 2, second, first)
        for first, second in zip(fields[::2], fields[1::2], strict=True)
    ]
    frames = frames_of(write_video("in.ts", woven, options={"x264-params": "tff=1"}))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(10) / 25)
    combs = [
        np.abs(np.diff(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(int), 2, axis=0))[65:95].mean()
        for image in (frames[5].image, woven[5])
    ]
    assert combs[0] < 0.5 * combs[1]


def test_joined_streams_change_size_and_restart_their_clock():
    parts = [write_video(f"{width}.ts", [disc_scene(PLACE, size=(width, 180))] * 10) for width in (320, 180)]
    Path("in.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames = list(streamsal.stream("in.ts"))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(20) / 25)
    assert {frame.image.shape for frame in frames} == {(180, 320, 3)}
    assert centre_of(frames[-1].saliency) == pytest.approx(((70 + 135) / 320, 0.3), abs=0.02)


@pytest.mark.parametrize(
    ("name", "codec", "pixels"),
    [
        ("a.mp4", "libx264", "yuv420p"),
        ("a.mkv", "libx264", "gray"),
        ("a.ts", "libx264", "yuv420p"),
        ("a.h264", "libx264", "yuv420p"),
        ("a.avi", "libx264", "yuv420p"),
        ("a.avi", "mjpeg", "yuvj422p"),
        ("a.webm", "libvpx-vp9", "yuv420p"),
        ("a.gif", "gif", "rgb8"),
        ("a.mpg", "mpeg2video", "yuv420p"),
        ("a.flv", "libx264", "yuv420p"),
    ],
)
def test_start_lands_on_the_exact_frame(name, codec, pixels):
    options = {"x264-params": "open-gop=1"} if name == "a.mp4" else None
    path = write_video(name, moving_disc(40), codec, pixels, options=options)
    whole = frames_of(path, raw=True)
    assert [frame.time for frame in whole] == pytest.approx(np.arange(40) / 25)
    for start, first in [(0.04, 1), (0.8, 20), (1.13, 29)]:
        part = frames_of(path, raw=True, start=start, duration=0.2)
        assert [(frame.index, frame.time) for frame in part] == [
            (frame.index, frame.time) for frame in whole[first : first + 5]
        ]
        assert np.array_equal(part[0].image, whole[first].image)
    with pytest.raises(streamsal.SourceError, match="before the start"):
        frames_of(path, start=9)


def test_an_edit_list_hides_frames_and_is_no_damage():
    path = write_video("in.mp4", moving_disc(30), times=[(index - 4) / 25 for index in range(30)])
    assert len(frames_of(path)) == 26
    assert [frame.index for frame in frames_of(path, start=0.8, max_frames=2)] == [20, 21]


def test_sound_that_outlasts_the_picture_is_no_damage():
    path = write_video("in.mkv", moving_disc(50), times=[index / 100 for index in range(50)], sounds=["aac"])
    assert len(frames_of(path)) == 50


def test_a_still_track_is_not_the_video():
    with av.open("in.mp4", "w") as output:
        streams = [output.add_stream("libx264", 25, width=width, height=180) for width in (640, 320)]
        for stream, count in zip(streams, (1, 5), strict=True):
            for image in moving_disc(count, (stream.codec_context.width, 180)):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
            output.mux(stream.encode(None))
    assert [frame.image.shape[1] for frame in frames_of("in.mp4")] == [320] * 5


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tiff"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(suffix, orientation):
    exif = Image.Exif()
    exif[0x112] = orientation
    Image.fromarray(disc_scene(PLACE)[..., ::-1]).save(f"in.{suffix}", exif=exif, quality=95)
    with Image.open(f"in.{suffix}") as saved:
        shown = np.asarray(ImageOps.exif_transpose(saved))[..., ::-1]
    [frame] = frames_of(f"in.{suffix}")
    assert frame.image.shape == shown.shape
    assert np.abs(frame.image.astype(int) - shown).mean() < 2


@pytest.mark.parametrize(
    "kind", ["16 bits", "palette", "cmyk", "alpha", "progressive", "bmp", "png named jpg"]
)
def test_kinds_of_picture(kind):
    image = disc_scene(PLACE, size=(321, 181))
    picture, path = (
        Image.fromarray(image[..., ::-1]),
        "in.jpg" if kind in ("cmyk", "progressive", "png named jpg") else "in.png",
    )
    match kind:
        case "16 bits":
            cv2.imwrite(path, image.astype(np.uint16) * 257)
        case "alpha":
            hidden = disc_scene((0.3, 0.5), size=(321, 181), behind=image, colour=(255, 0, 0), radius=0.3)
            cv2.imwrite(path, np.dstack([hidden, np.uint8(255 * disc_mask(PLACE, (321, 181)))]))
        case "palette":
            picture.quantize().save(path)
        case "cmyk" | "progressive":
            picture.convert("CMYK" if kind == "cmyk" else "RGB").save(path, progressive=kind != "cmyk")
        case _:
            picture.save(path, kind[:3])
    [frame] = frames_of(path)
    assert colour_at(frame.image) == pytest.approx(RED, abs=4)
    assert centre_of(frame.saliency) == pytest.approx(PLACE, abs=0.02)


def test_a_folder_sorts_as_people_number():
    Path("frames").mkdir()
    for name, x in {"f10.JPG": 0.7, "f2.png": 0.5, "f1.jpg": 0.3, "cover.png": 0.9}.items():
        cv2.imwrite(f"frames/{name}", disc_scene((x, 0.5)))
    for stray in ("notes.txt", "._f1.jpg", "Thumbs.db"):
        Path("frames", stray).write_text("stray")
    frames = frames_of("frames", fps=10, raw=True)
    assert [centre_of(frame.saliency)[0] for frame in frames] == pytest.approx([0.3, 0.5, 0.7], abs=0.03)
    assert [frame.time for frame in frames] == [0, 0.1, 0.2]
    assert [frame.index for frame in frames_of("frames", fps=10, start=0.1)] == [1, 2]


@pytest.mark.parametrize(
    "stem", ["a b", "café", "12:30", "%d", "-a", "[bold]x[red]", "http:x", "a'b\"c;$x", "{0}*?"]
)
def test_names_are_just_names(cli, stem):
    write_video(f"{stem}.mp4", moving_disc(3))
    Path(f"{stem}.png").write_bytes(cv2.imencode(".png", disc_scene(PLACE))[1])
    for suffix in (".mp4", ".png"):
        assert f"{stem}.saliency{suffix}" in cli("run", "--", stem + suffix)
        assert Path(f"{stem}.saliency{suffix}").stat().st_size


def test_a_name_cannot_steer_the_terminal(cli):
    assert "\\x1b[2J" in cli("run", "\x1b[2J.mp4", status=1)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("gone.mp4", None, "does not exist"),
        ("a.mp4", b"", "is empty"),
        ("a.mp4", b"hello\n" * 99, "not a video"),
        ("a.txt", b"hello\n" * 999, "text"),
        ("a.png", b"hello\n" * 99, "no picture"),
    ],
)
def test_a_file_that_is_no_video_is_named(cli, name, content, cause):
    if content is not None:
        Path(name).write_bytes(content)
    said = cli("run", name, "-o", "out.mp4", status=1)
    assert cause in said
    assert len(said.splitlines()) == 1
    assert not list(Path().glob("out*"))


def test_a_picture_past_the_limit_is_refused(cli):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 16_000, 16_000, 8, 2, 0, 0, 0))
    Path("huge.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(10**6))) + chunk(b"IEND", b"")
    )
    assert "250 megapixels" in cli("run", "huge.png", status=1)


def cut_short(name, share):
    data = write_video(name, noisy(moving_disc(40), 6), faststart=True).read_bytes()
    Path(name).write_bytes(data[: int(len(data) * share)])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_truncated_file_gives_what_it_has_and_status_3(cli, name):
    cut_short(name, 0.6)
    counts = set()
    for threads in (1, 4):
        assert "stops at" in cli("run", name, "-o", "out.mp4", "--overwrite", "--threads", threads, status=3)
        counts.add(len(read_video("out.mp4")[0]))
    with pytest.warns(streamsal.DamagedInputWarning):
        assert counts == {len(list(streamsal.stream(name)))}
    assert 18 < counts.pop() < 28


@pytest.mark.parametrize("name", ["a.ts", "a.h264"])
def test_a_cut_stream_with_no_stated_duration_is_not_damaged(name):
    cut_short(name, 0.6)
    assert 18 < len(frames_of(name)) < 28


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_truncated_picture_is_never_passed_off_as_whole(suffix):
    data = cv2.imencode(suffix, noisy([backdrop()])[0])[1]
    Path(f"a{suffix}").write_bytes(data[: len(data) // 2])
    with pytest.raises((streamsal.DamagedInputWarning, streamsal.SourceError)):
        frames_of(f"a{suffix}")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_corruption_ends_in_a_result_or_a_clear_error(name):
    from streamsal.cli import invoke

    healthy = write_video(name, moving_disc(20), sounds=["aac"], faststart=True).read_bytes()
    random, statuses = np.random.default_rng(0), set()
    for attempt in range(30):
        data = np.frombuffer(healthy, np.uint8).copy()
        places = random.integers(0, len(data) if attempt % 3 else 2000, random.integers(1, 60))
        data[places] = random.integers(0, 256, len(places))
        Path(name).write_bytes(data[: random.integers(1, len(data))] if attempt % 2 else data)
        statuses.add(invoke(["run", name, "-o", "out.mp4", "--raw", "--overwrite", "--quiet"]))
    assert statuses <= {0, 1, 3}
    assert statuses & {1, 3}


def test_standard_input_loses_no_frame():
    data = write_video("in.mkv", moving_disc(30), sounds=["aac"]).read_bytes()
    subprocess.run([*COMMAND, "run", "-", "-o", "out.mp4"], input=data, check=True)
    assert len(read_video("out.mp4")[0]) == 30


def test_transparency_is_laid_over_mid_grey():
    cv2.imwrite("in.png", np.dstack([disc_scene(PLACE), np.uint8(disc_mask(PLACE) * 255)]))
    [frame] = frames_of("in.png")
    assert (frame.image[0, 0].tolist(), tuple(colour_at(frame.image))) == ([128] * 3, RED)


def test_a_clock_that_jumps_by_an_hour_carries_on():
    write_video(
        "in.ts",
        moving_disc(10),
        times=[index / 25 + 3600 * (index > 4) for index in range(10)],
        options={"bf": "0"},
    )
    assert frames_of("in.ts")[-1].time < 1
