"""Files and playlists behind HTTP, and playlists on disk."""

import base64
import gzip
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from scenes import COMMAND, SAMPLES, ffmpeg, moving_disc, noisy, read_video, write_video
from servers import Files, serving

import streamsal


def indices_for_a_slow_reader(url):
    indices = []
    for frame in streamsal.stream(url, raw=True, max_frames=2000):
        indices.append(frame.index)
        time.sleep(0.3 * (frame.index == 1))
    return indices


def test_a_file_behind_http_is_a_file(cli):
    shutil.copy(SAMPLES / "saucer.mp4", "a.mp4")
    with serving() as site:
        assert indices_for_a_slow_reader(f"{site}/a.mp4?token=secret") == list(range(125))
        assert "secret" not in cli("run", f"{site}/a.mp4?token=secret", "--max-frames", 3)
    assert Path("stream.saliency.mp4").exists()


class WithoutLength(Files):
    def send_header(self, name, value):
        if name != "Content-Length":
            super().send_header(name, value)


@pytest.mark.parametrize(("name", "count"), [("a.ts", 40), ("a.ts", 800), ("a.h264", 40)])
def test_a_file_that_states_neither_length_nor_duration(name, count):
    write_video(name, moving_disc(40, (64, 48)) * (count // 40))
    with serving(WithoutLength) as site:
        assert indices_for_a_slow_reader(f"{site}/{name}") == list(range(count))


@pytest.fixture
def playlist():
    """Makes four segments of ten frames."""
    write_video("a.mp4", noisy(moving_disc(40)), sounds=["aac"])
    Path("key").write_bytes(bytes(range(16)))
    Path("key.txt").write_text("../key\nkey\n")
    Path("a b").mkdir()
    segments = ("-c", "copy", "-hls_time", 0.4, "-hls_list_size", 0)
    return lambda *options: ffmpeg("-i", "a.mp4", *segments, *options, "a b/a.m3u8")


@pytest.mark.parametrize(
    "options",
    [
        (),
        ("-hls_segment_type", "fmp4"),
        ("-hls_flags", "single_file"),
        ("-hls_key_info_file", "key.txt"),
    ],
    ids=str,
)
def test_every_kind_of_playlist_is_read_whole(playlist, options):
    playlist(*options)
    with serving() as site:
        assert indices_for_a_slow_reader(f"{site}/to/{site}/a%20b/a.m3u8") == list(range(40))
    if "key.txt" not in options:  # FFmpeg opens no file on disk that lacks a video's ending.
        assert indices_for_a_slow_reader("a b/a.m3u8") == list(range(40))


class WithPassword(Files):
    def do_GET(self):
        if self.headers["Authorization"] == f"Basic {base64.b64encode(b'me:p@ss').decode()}":
            return super().do_GET()
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="camera"')
        return self.end_headers()


def test_a_password_reaches_the_segments(playlist):
    playlist()
    with serving(WithPassword) as site:
        assert len(list(streamsal.stream(f"{site.replace('//', '//me:p%40ss@')}/a%20b/a.m3u8"))) == 40


@pytest.mark.parametrize("number", [0, 2, 3])
@pytest.mark.parametrize("remote", [True, False])
def test_a_missing_segment_is_damage(cli, playlist, remote, number):
    playlist()
    Path(f"a b/a{number}.ts").unlink()
    with serving() as site:
        said = cli("run", f"{site}/a%20b/a.m3u8" if remote else "a b/a.m3u8", "-o", "out.mp4", status=3)
    assert ("404" if remote else "No such file") in said
    assert len(read_video("out.mp4")[0]) == 30


LISTS = {
    ".ffconcat": "ffconcat version 1.0\nfile private.ts\n",
    ".m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:0.4,\nprivate.ts\n#EXT-X-ENDLIST\n",
}


@pytest.mark.parametrize("suffix", LISTS)
def test_only_a_file_named_as_a_playlist_opens_others(cli, suffix):
    write_video("private.ts", moving_disc(10))
    for name in (f"list{suffix}", "upload.mp4", "upload.png"):
        Path(name).write_text(LISTS[suffix])
    assert len(list(streamsal.stream(f"list{suffix}"))) == 10
    assert "playlist" in cli("run", "upload.mp4", status=1)
    cli("run", "upload.png", status=1)
    with open("upload.mp4") as text:
        assert subprocess.run([*COMMAND, "run", "-", "-o", "out.mp4"], stdin=text).returncode == 1


def test_a_playlist_on_the_web_opens_no_file_on_disk(cli):
    private = write_video("private.ts", moving_disc(10)).absolute()
    Path("a.m3u8").write_text(LISTS[".m3u8"].replace("private.ts", f"file:{private}"))
    with serving() as site:
        cli("run", f"{site}/a.m3u8", "-o", "out.mp4", status=1)
    assert not Path("out.mp4").exists()


class Zipping(Files):
    def do_GET(self):
        if not self.path.endswith("a.m3u8"):
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        return self.wfile.write(gzip.compress(Path("a b/a.m3u8").read_bytes().replace(b",\n", b",caf\xe9\n")))


def test_a_zipped_playlist_with_odd_titles_beside_a_quality_that_is_missing(cli, playlist):
    playlist()
    variants = [f"#EXT-X-STREAM-INF:BANDWIDTH=1000\n{name}\n" for name in ("a%20b/a.m3u8", "gone.m3u8")]
    Path("all.m3u8").write_text("#EXTM3U\n" + "".join(variants))
    with serving(Zipping) as site:
        cli("run", f"{site}/all.m3u8", "-o", "out.mp4")
    assert len(read_video("out.mp4")[0]) == 40
