"""Profiles, EXIF, XMP and odd text, as Pillow, OpenCV and FFmpeg save them, never upset a run.

Each run is a process of its own, since what is at stake is a crash inside a library.
"""

import json
import shutil
import subprocess
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin
from scenes import COMMAND, disc_scene, ffmpeg, moving_disc, write_video

PLACE = (0.75, 0.3)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
XMP = '<x:xmpmeta xmlns:x="adobe:ns:meta/">Grüße, 写真</x:xmpmeta>'.encode()
LATIN_1 = b"caf\xe9 \xff\xfe".decode(errors="surrogateescape")
UPSIDE_DOWN = 3


def exif(orientation=1):
    tags = Image.Exif()
    tags[0x0112], tags[0x010E], tags[0x013B] = orientation, b"caf\xe9\xff", "{[%s]}\n" * 300
    tags.get_ifd(0x8769)[0x9286] = b"UNICODE\0" + "写真".encode("utf-16")
    tags.get_ifd(0x8825)[2] = (52.0, 31.0, 0.5)
    return tags


def picture(place=PLACE):
    return Image.fromarray(disc_scene(place)[..., ::-1].copy())


def annotated(folder, *options):
    """Each file's boxes, after a batch has also rendered it."""
    command = [*COMMAND, "batch", folder, "-o", "out", "--write", "overlay,annotations", "-q", *options]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    return {path.name: first_centre(f"out/{path.name}.annotations.jsonl") for path in Path(folder).iterdir()}


def first_centre(path):
    x, y, width, height = json.loads(Path(path).read_text().splitlines()[0])["objects"][0]["box"]
    return (x + width / 2) / 320, (y + height / 2) / 180


def assert_all_at(place, centres):
    assert centres
    assert centres == dict.fromkeys(centres, pytest.approx(place, abs=0.02))


def test_pictures_from_pillow():
    Path("in").mkdir()
    text = PngImagePlugin.PngInfo()
    text.add_text("Comment", b"caf\xe9\xff")
    text.add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=True)
    extras = {
        "profile": {"icc_profile": PROFILE},
        "broken": {"icc_profile": PROFILE[:150]},
        "text": {"xmp": XMP, "pnginfo": text, "comment": b"caf\xe9\xff"},
        "all": {"icc_profile": PROFILE, "exif": exif(), "xmp": XMP, "pnginfo": text},
    }
    for suffix in ("png", "jpg", "webp", "tif", "avif"):
        for name, extra in extras.items():
            picture().save(f"in/{name}.{suffix}", **extra)
    for mode in ("P", "RGBA"):
        picture().convert(mode).save(f"in/{mode}.png", icc_profile=PROFILE)
    for suffix in ("png", "jpg"):
        turned = picture().rotate(180)
        turned.save(f"in/turned.{suffix}", icc_profile=PROFILE, exif=exif(UPSIDE_DOWN))
    for suffix in ("apng", "gif"):
        others = [picture((0.7, 0.3)), picture((0.65, 0.3))]
        picture().save(f"in/moving.{suffix}", save_all=True, append_images=others, **extras["all"])
    assert_all_at(PLACE, annotated("in"))


@pytest.mark.parametrize("mode", ["L", "LA", "I;16", "1"])
def test_grey_pngs_with_a_profile(mode):
    Image.new(mode, (64, 48)).save("in.png", icc_profile=PROFILE)
    assert subprocess.run([*COMMAND, "run", "in.png", "-o", "out.png", "-q"]).returncode == 0
    assert cv2.imread("out.png").shape == (48, 64, 3)


def test_files_from_opencv():
    Path("in").mkdir()
    for suffix in ("png", "jpg", "webp", "tif", "bmp"):
        cv2.imwrite(f"in/plain.{suffix}", disc_scene(PLACE))
    if hasattr(cv2, "IMAGE_METADATA_ICCP"):
        kinds = [cv2.IMAGE_METADATA_EXIF, cv2.IMAGE_METADATA_XMP, cv2.IMAGE_METADATA_ICCP]
        tags = [np.frombuffer(data, np.uint8) for data in (exif().tobytes()[6:], XMP, PROFILE)]
        for suffix in ("png", "jpg", "webp"):
            assert cv2.imwriteWithMetadata(f"in/tagged.{suffix}", disc_scene(PLACE), kinds, tags)
    for name, codec in (("a.mp4", "mp4v"), ("a.avi", "MJPG")):
        writer = cv2.VideoWriter(f"in/{name}", cv2.VideoWriter.fourcc(*codec), 25, (320, 180))
        for _ in range(3):
            writer.write(disc_scene(PLACE))
        writer.release()
    assert_all_at(PLACE, annotated("in"))


def test_screenshots_as_a_folder_and_in_a_mov():
    Path("frames").mkdir()
    with av.open("in.mov", "w") as output:
        stream = output.add_stream("png", 25, width=320, height=180, pix_fmt="rgb24")
        for index in range(12):
            picture().save(f"frames/{index}.png", icc_profile=PROFILE)
            packet = av.Packet(Path(f"frames/{index}.png").read_bytes())
            packet.stream, packet.time_base, packet.duration = stream, Fraction(1, 25), 1
            packet.pts = packet.dts = index
            output.mux(packet)
    for source in ("frames", "in.mov"):
        assert subprocess.run([*COMMAND, "run", source, "--annotations", "a.jsonl", "-q"]).returncode == 0
        assert len(Path("a.jsonl").read_text().splitlines()) == 12
        assert first_centre("a.jsonl") == pytest.approx(PLACE, abs=0.02)
        Path("a.jsonl").unlink()


def test_videos_from_ffmpeg_with_tags_that_are_not_utf_8():
    write_video("plain.mkv", moving_disc(25), sounds=["aac"])
    Path("chapters").write_bytes(b";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=5\ntitle=caf\xe9\n")
    Path("in").mkdir()
    tags = [part for kind in ("g", "s:v", "s:a") for part in (f"-metadata:{kind}", f"title={LATIN_1}")]
    tags += ["-metadata", f"{LATIN_1}={LATIN_1}", "-metadata:s:a", f"language={LATIN_1}"]
    for suffix in ("mkv", "mp4", "mov", "ts", "flv"):
        ffmpeg("-i", "plain.mkv", "-i", "chapters", "-c", "copy", *tags, f"in/a.{suffix}")
    ffmpeg("-i", "plain.mkv", "-c:v", "mpeg4", "-q:v", "3", "-c:a", "pcm_s16le", *tags, "in/a.avi")
    hdr = "master-display=G(1,2)B(3,4)R(5,6)WP(7,8)L(9,1):max-cll=1000,400:log-level=none"
    ffmpeg("-i", "plain.mkv", "-c:v", "libx265", "-x265-params", hdr, "-timecode", "01:00:00:00", "in/b.mov")
    shutil.copy("in/a.mkv", "a.mkv")
    assert_all_at((0.3, 0.45), annotated("in"))
    assert subprocess.run([*COMMAND, "run", "a.mkv", "-o", "b.mkv", "-q"]).returncode == 0
    assert b"caf? ??" in Path("b.mkv").read_bytes(), "the sound's title, as valid text"
