"""Pictures are read as a viewer shows them, and results keep their colours and transparency."""

import json
import os
import struct
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageCms
from pycocotools import mask as coco_mask
from scenes import (
    RED,
    centre_of,
    disc_mask,
    disc_scene,
    ffmpeg,
    moving_disc,
    overlap,
    read_video,
    write_video,
)
from servers import serving

import streamsal

PLACE = (0.7, 0.35)


def pillow(image):
    return Image.fromarray(
        cv2.cvtColor(image, cv2.COLOR_BGR2RGB if image.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)
    )


def only_frame(name):
    [frame] = streamsal.stream(name)
    return frame


@pytest.mark.parametrize("name", ["a.heic", "named_wrongly.jpg"])
@pytest.mark.parametrize("tile_size", [0, 64])
def test_heic_has_its_exact_size_with_or_without_tiles(monkeypatch, name, tile_size):
    monkeypatch.setattr(pillow_heif.options, "GRID_TILE_SIZE", tile_size)
    pillow_heif.from_pillow(pillow(disc_scene(PLACE, size=(301, 201)))).save(name, quality=90)
    frame = only_frame(name)
    assert frame.image.shape == (201, 301, 3)
    assert centre_of(frame.saliency) == pytest.approx(PLACE, abs=0.01)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.tif", {"compression": "jpeg"}),
        ("a.jpg", {"dpi": (72, 144)}),
        ("a.png", {"dpi": (72, 144)}),
        ("a.avif", {}),
    ],
)
def test_ways_of_saving_change_nothing(name, options):
    pillow(disc_scene(PLACE)).save(name, **options)
    assert cv2.absdiff(only_frame(name).image, disc_scene(PLACE)).mean() < 3


def swapped_profile():
    """sRGB with its red and green primaries exchanged, under another name."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"....").replace(b"gXYZ", b"rXYZ").replace(b"....", b"gXYZ")
    return swapped.replace("sRGB".encode("utf-16-be"), "sGRB".encode("utf-16-be"))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.tif"])
def test_a_colour_profile_is_obeyed(name):
    pillow(disc_scene(PLACE)[..., [0, 2, 1]].copy()).save(name, icc_profile=swapped_profile())
    streamsal.run(name, "out.png", opacity=0)
    assert cv2.imread("out.png")[63, 224].tolist() == pytest.approx(RED, abs=4)


@pytest.mark.parametrize("name", ["a.jpg", "a.mpo", "a.png", "a.webp", "a.gif", "a.avif", "a.heic"])
@pytest.mark.parametrize("count", [1, 3])
def test_a_picture_behind_a_url_is_the_same_as_on_disk(name, count, monkeypatch):
    pillow_heif.register_heif_opener()
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    first, *rest = map(pillow, moving_disc(count))
    if name == "a.avif" and rest:  # Pillow 11 crashes while it writes such an animation with EXIF.
        exif.clear()
    if name not in ("a.jpg", "a.mpo", "a.gif"):
        for one in (first, *rest):
            one.putalpha(200)
    more = {"save_all": True, "append_images": rest} if rest and name != "a.jpg" else {}
    first.save(name, icc_profile=swapped_profile(), exif=exif and exif.tobytes(), **more)
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir="."))
    with serving() as address:
        fetched, local = ([one.image for one in streamsal.stream(at)] for at in (f"{address}/{name}", name))
    assert np.array_equal(fetched, local)
    assert not os.listdir(tempfile.tempdir)


def test_a_profile_goes_by_its_colours_and_not_its_name():
    named_srgb = swapped_profile().replace("sGRB".encode("utf-16-be"), "sRGB".encode("utf-16-be"))
    pillow(disc_scene(PLACE)[..., [0, 2, 1]].copy()).save("a.png", icc_profile=named_srgb)
    assert only_frame("a.png").image[63, 224].tolist() == pytest.approx(RED, abs=4)


def test_a_gif_with_no_delays_has_all_its_frames():
    first, *rest = map(pillow, moving_disc(4))
    first.save("a.gif", save_all=True, append_images=rest)
    assert [frame.time for frame in streamsal.stream("a.gif")] == pytest.approx([0, 0.1, 0.2, 0.3])


@pytest.mark.parametrize("name", ["a.png", "a.webp", "a.avif"])
def test_an_animations_colour_profile_is_obeyed(name):
    first, *rest = (pillow(disc_scene(PLACE, (place, 0.8))[..., [0, 2, 1]].copy()) for place in (0.1, 0.2))
    first.save(name, save_all=True, append_images=rest, duration=100, icc_profile=swapped_profile())
    colours = np.int16([frame.image[63, 224] for frame in streamsal.stream(name)])
    assert colours == pytest.approx(np.array([RED, RED]), abs=4)


def test_transparency_that_begins_after_the_first_frame_is_kept():
    images = [np.dstack([image, np.full(image.shape[:2], 255, np.uint8)]) for image in moving_disc(4)]
    images[3][:20, :, 3] = 0
    streamsal.retarget(write_video("in.mkv", images, "ffv1", "bgra"), "out.mkv", "1:1")
    assert [image[5, 5, 3] for image in read_video("out.mkv", "bgra")[1]] == [255, 255, 255, 0]


@pytest.mark.parametrize("name", ["a.png", "a.avif", "a.webp"])
@pytest.mark.parametrize("mode", ["crop", "pad", "warp"])
def test_transparency_hides_pixels_and_survives_retargeting(name, mode):
    alpha = np.uint8(np.where(disc_mask(PLACE), 255, 0))
    alpha[130:160, 200:250] = 128
    image = disc_scene(PLACE, (0.2, 0.5))
    image[130:160, 200:250] = 140, 110, 100
    pillow(np.dstack([image, alpha])).save(name, exact=True, quality=100)
    assert only_frame(name).image[90, 64].tolist() == pytest.approx((128, 128, 128), abs=1)

    streamsal.retarget(name, "out.png", "1:1", mode)
    result = cv2.imread("out.png", cv2.IMREAD_UNCHANGED)
    assert (result[0, 0, 3], result.shape) == (0, (180, 180, 4))
    assert np.median(result[result[..., 3] == 255], axis=0)[:3] == pytest.approx(RED, abs=4)
    assert np.median(result[result[..., 3] == 128], axis=0)[:3] == pytest.approx((140, 110, 100), abs=4)


@pytest.mark.parametrize("name", ["a.webp", "a.png", "a.gif"])
def test_animations_keep_their_frames_and_times_also_in_a_batch(name):
    Path("in").mkdir()
    first, *rest = map(pillow, moving_disc(4))
    first.save(f"in/{name}", save_all=True, append_images=rest, duration=[100, 300, 100, 500])
    first.save("in/still.gif")
    assert [frame.time for frame in streamsal.stream(f"in/{name}")] == pytest.approx([0, 0.1, 0.4, 0.5])
    streamsal.batch("in", "out", jobs=1)
    assert read_video(f"out/{name}.overlay.mp4")[0] == pytest.approx([0, 0.1, 0.4, 0.5])
    assert Path("out/still.gif.overlay.png").exists()


def test_cocos_boxes_fit_the_pictures_that_it_names():
    Path("in").mkdir()
    sizes = [(320, 180), (640, 360), (200, 300)]
    for number, size in enumerate(sizes):
        cv2.imwrite(f"in/{number}.png", disc_scene(PLACE, size=size))
    streamsal.run("in", annotations="coco.json", raw=True)
    coco = json.loads(Path("coco.json").read_text())
    assert [(one["width"], one["height"]) for one in coco["images"]] == sizes
    for size, found in zip(sizes, coco["annotations"], strict=True):
        assert overlap(255 * coco_mask.decode(found["segmentation"]), disc_mask(PLACE, size)) > 0.75
        assert found["bbox"] == pytest.approx(coco_mask.toBbox(found["segmentation"]), abs=1)


def with_clean_aperture(path, width, height):
    """Add a centred clean aperture to a MOV whose index is at its end."""
    data = bytearray(Path(path).read_bytes())
    box = struct.pack(">I4s8i", 40, b"clap", width, 1, height, 1, 0, 1, 0, 1)
    start = data.rindex(b"moov")
    for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        start = data.index(name, start)
        data[start - 4 : start] = struct.pack(
            ">I", (size := struct.unpack(">I", data[start - 4 : start])[0]) + 40
        )
    data[start - 4 + size : start - 4 + size] = box
    header = data.rindex(b"tkhd") + 80
    data[header : header + 8] = struct.pack(">2I", width << 16, height << 16)
    Path(path).write_bytes(data)


def test_a_containers_crop_is_obeyed_and_cvat_gets_stored_pixels():
    write_video("a.mov", [disc_scene(PLACE)])
    with_clean_aperture("a.mov", 280, 160)
    assert cv2.absdiff(only_frame("a.mov").image, disc_scene(PLACE)[10:170, 20:300]).mean() < 3
    streamsal.run("a.mov", annotations="mot.txt")
    assert np.loadtxt("mot.txt", delimiter=",")[2:6] == pytest.approx((199, 38, 50, 50), abs=2)


def test_cvat_gets_stored_pixels_of_an_anamorphic_video():
    write_video("square.mp4", [cv2.resize(disc_scene(PLACE), (480, 180))])
    ffmpeg("-i", "square.mp4", "-c", "copy", "-aspect", "16:9", "a.mp4")
    streamsal.run("a.mp4", annotations="a.xml")
    root = ElementTree.parse("a.xml")
    assert root.findtext(".//width") == "480"
    assert [int(root.find(".//box").get(edge)) for edge in ("xtl", "xbr")] == pytest.approx((298, 374), abs=3)


def test_mot_has_every_frame_since_cvat_hides_a_box_with_no_line(clip):
    streamsal.run(clip, annotations="mot.txt", every=5)
    assert np.loadtxt("mot.txt", delimiter=",")[:, 0].tolist() == list(range(1, 26))


def test_an_animations_rate_is_that_of_most_frames():
    first, *rest = map(pillow, moving_disc(10))
    first.save("a.webp", save_all=True, append_images=rest, duration=[1000] + [50] * 9)
    streamsal.run("a.webp", "a.avi")
    assert len(read_video("a.avi")[0]) == 29


@pytest.mark.parametrize(
    ("kind", "white"), [(np.float32, 1), (np.float32, 255), (np.int32, 1000), (np.uint16, 65_535)]
)
def test_deep_grey_is_scaled(kind, white):
    Image.fromarray(kind(np.tile(np.linspace(0, white, 256), (40, 1)))).save("a.tif")
    assert only_frame("a.tif").image[0, :, 0].tolist() == pytest.approx(range(256), abs=1)


def test_broken_exif_is_ignored():
    pillow(disc_scene(PLACE)).save("a.png", exif=b"Exif\0\0garbage12345")
    assert np.array_equal(only_frame("a.png").image, disc_scene(PLACE))
