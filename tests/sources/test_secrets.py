"""No message holds a password or a token, and every encrypted connection checks its certificate."""

import shutil
import traceback
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import SAMPLES, ffmpeg, moving_disc, write_video
from servers import Camera, Server, certificate, serving

import streamsal
from streamsal.cli import invoke
from streamsal.sources.addresses import redacted


@given(
    st.text(max_size=6),
    st.text(max_size=6),
    st.sampled_from(
        [
            "rtsp://user:{}@host:554/a",
            "http://host/{}",
            "rtmp://host/app?key={}",
            "srt://host:9?passphrase={}",
        ]
    ),
)
def test_no_secret_survives_redaction(before, after, pattern):
    assert "secret" not in redacted(pattern.format(f"{before}secret{after}"))
    assert "secret" not in redacted(pattern.format(f"{before}@/#@secret{after}"))


MISTYPED = [
    " rtsp://user:secret@127.0.0.1:1/a",
    "'rtsp://user:secret@127.0.0.1:1/a.mp4'",
    "rtsp://user:very secret@127.0.0.1:1/a",
    "rtsp:/user:secret@127.0.0.1/a",
    "rtsp//127.0.0.1/secret",
    "rtsp;//127.0.0.1/secret",
    "rtsp:\\\\user:secret@127.0.0.1\\a",
    "user:secret@127.0.0.1:554/a.mp4",
    "127.0.0.1:554/secret",
    "localhost/a.mp4?token=secret",
    "live.example.invalid/app/secret",
]


@pytest.mark.parametrize("url", MISTYPED)
@pytest.mark.parametrize(
    "command",
    [
        "run URL -o a.mp4",
        "run clip.mp4 -o URL",
        "run clip.mp4 URL",
        "run clip.mp4 --annotations URL",
        "run clip.mp4 --maps URL",
        "run clip.mp4 --stats URL",
        "run clip.mp4 --start URL",
        "run clip.mp4 --threads URL",
        "retarget clip.mp4 --from-crops URL",
        "batch URL -o out",
        "batch . -o URL",
        "eval URL",
        "bench URL",
        "URL",
    ],
)
def test_a_mistyped_or_misplaced_url_is_not_repeated(capsys, command, url):
    shutil.copy(SAMPLES / "saucer.mp4", "clip.mp4")
    assert invoke([url if word == "URL" else word for word in command.split()]) in (1, 2)
    assert "secret" not in "".join(capsys.readouterr())
    assert [path.name for path in Path().iterdir()] == ["clip.mp4"]


@pytest.mark.parametrize("url", MISTYPED)
def test_nor_is_it_in_an_exception(clip, url):
    for call in (
        lambda: next(streamsal.stream(url)),
        lambda: streamsal.retarget(clip, url, "1:1"),
        lambda: streamsal.retarget(clip, aspect="1:1", crops=url),
    ):
        with pytest.raises(streamsal.StreamsalError) as raised:
            call()
        error = raised.value
        while error:
            assert "secret" not in "".join(traceback.format_exception_only(error))
            error = error.__context__


def test_ordinary_names_are_still_shown_and_used(cli, clip):
    assert "clips/holiday.mp4" in cli("run", "clips/holiday.mp4", status=1)
    Path("v1.2").mkdir()
    assert "v1.2/missing.mp4" in cli("run", "v1.2/missing.mp4", status=1)
    assert "v1.2/maps" in cli("run", clip, "--maps", "v1.2/maps")
    for name in ("12:30@home.mp4", "v1.2/out.mp4"):
        assert name in cli("run", clip, "-o", name)


def assert_checked(url, monkeypatch, keys, **options):
    """A certificate is refused unless it is trusted, and the refusal says how to trust it."""
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate("stranger")[0]))
    with pytest.raises(streamsal.SourceError, match=r"(?s)certificate is not trusted.*SSL_CERT_FILE"):
        next(streamsal.stream(url))
    monkeypatch.setenv("SSL_CERT_FILE", str(keys[0]))
    assert len(list(streamsal.stream(url, max_frames=3, **options))) == 3


@pytest.mark.parametrize("way", ["direct", "redirect", "playlist", "segments", "key"])
def test_certificates_over_https(monkeypatch, way):
    keys = certificate()
    write_video("a.mp4", moving_disc(30), faststart=True)
    with serving() as plain, serving(keys=keys) as encrypted:
        Path("key").write_bytes(bytes(range(16)))
        Path("key.txt").write_text(f"{encrypted}/key\nkey\n")
        options = {"segments": ["-hls_base_url", f"{encrypted}/"], "key": ["-hls_key_info_file", "key.txt"]}
        ffmpeg("-i", "a.mp4", "-c", "copy", *options.get(way, []), "a.m3u8")
        urls = {
            "direct": f"{encrypted}/a.mp4",
            "redirect": f"{plain}/to/{encrypted}/a.mp4",
            "playlist": f"{encrypted}/a.m3u8",
        }
        assert_checked(urls.get(way, f"{plain}/a.m3u8"), monkeypatch, keys)


def test_a_trusted_certificate_for_another_name_is_refused(monkeypatch, clip):
    keys = certificate("elsewhere")
    monkeypatch.setenv("SSL_CERT_FILE", str(keys[0]))
    with serving(keys=keys) as site, pytest.raises(streamsal.SourceError, match="certificate"):
        next(streamsal.stream(f"{site}/{clip}"))


@pytest.mark.parametrize("scheme", ["rtsps", "rtmps", "hls"])
def test_certificates_of_live_streams(monkeypatch, tmp_path, scheme):
    server = Server(tmp_path, keys := certificate())
    try:
        with closing(Camera(server.url())):
            assert_checked(server.url(scheme=scheme), monkeypatch, keys, wait=True)
    finally:
        server.kill()


@pytest.mark.parametrize("scheme", ["rtsps", "rtmps"])
def test_the_certificate_of_a_server_that_is_published_to(cli, clip, monkeypatch, tmp_path, scheme):
    server = Server(tmp_path, keys := certificate())
    try:
        assert "SSL_CERT_FILE" in cli("run", clip, "-o", server.url(scheme=scheme), status=1)
        monkeypatch.setenv("SSL_CERT_FILE", str(keys[0]))
        assert "Warning" not in cli("run", clip, "-o", server.url(scheme=scheme))
    finally:
        server.kill()
