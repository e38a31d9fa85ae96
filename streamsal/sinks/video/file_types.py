"""What each kind of video file takes, and the encoder settings that suit it."""

from dataclasses import dataclass, replace

import av

from streamsal.errors import UsageError, require
from streamsal.settings import EncoderSettings


@dataclass(frozen=True)
class FileType:
    muxer: str
    video: str
    audio: str | None
    """The codec for audio that cannot be copied."""
    with_alpha: str | None = None
    playable_audio: frozenset[str] | None = None
    """Where players take fewer audio codecs than the container does."""
    subtitles: str | None = None
    """The codec for text subtitles that cannot be copied."""
    chapters: bool = False
    constant_rate: bool = False
    """It has no stamps, so frames are repeated or dropped, and gaps in the sound are filled."""
    published: bool = False
    piped: bool = False


_MP4 = FileType(
    "mp4",
    "libx264",
    "aac",
    playable_audio=frozenset({"aac", "mp3", "opus", "flac", "ac3", "eac3", "alac"}),
    subtitles="mov_text",
    chapters=True,
)
_TRANSPORT_STREAM = FileType(
    "mpegts", "libx264", "aac", playable_audio=frozenset({"aac", "mp2", "mp3", "ac3", "eac3", "opus", "dts"})
)
FILE_TYPES = {
    ".mp4": _MP4,
    ".m4v": _MP4,
    ".mov": FileType(
        "mov",
        "libx264",
        "aac",
        "prores_ks",
        frozenset({"aac", "mp3", "ac3", "eac3", "alac", "pcm"}),
        "mov_text",
        chapters=True,
    ),
    ".mkv": FileType("matroska", "libx264", "aac", "ffv1", subtitles="ass", chapters=True),
    ".webm": FileType("webm", "libvpx-vp9", "libopus", "libvpx-vp9", subtitles="webvtt", chapters=True),
    ".ts": _TRANSPORT_STREAM,
    ".avi": FileType("avi", "mpeg4", "pcm_s16le", playable_audio=frozenset(), constant_rate=True),
    ".gif": FileType("gif", "gif", None),
}
_RTSP, _RTMP = (FileType(muxer, "libx264", "aac", published=True) for muxer in ("rtsp", "flv"))
SERVER_TYPES = {"rtsp": _RTSP, "rtsps": _RTSP, "rtmp": _RTMP, "rtmps": _RTMP}
PIPED = replace(FILE_TYPES[".mkv"], piped=True)

_PRESETS = (
    "ultrafast",
    "superfast",
    "veryfast",
    "faster",
    "fast",
    "medium",
    "slow",
    "slower",
    "veryslow",
    "placebo",
)
_DEFAULTS = {
    "libx264": {"crf": "23", "preset": "veryfast"},
    "libx265": {"crf": "28", "preset": "veryfast", "x265-params": "log-level=none"},
    "libvpx-vp9": {"crf": "32", "b": "0", "deadline": "realtime", "cpu-used": "7", "row-mt": "1"},
    "libvpx": {"crf": "10", "b": "20M", "deadline": "realtime", "auto-alt-ref": "0"},
    "libsvtav1": {"crf": "35", "preset": "10"},
    "prores_ks": {"flags": "+qscale", "global_quality": "472"},  # a quantiser of 4, in 118ths
    "mpeg4": {"qmin": "3", "qmax": "3"},
    "mjpeg": {"qmin": "3", "qmax": "3"},
    "gif": {"gifflags": "0"},  # Its search for unchanged pixels overlooks a change of palette.
    "ffv1": {"level": "3", "slices": "4"},
}
_PIXEL_FORMATS = ("yuv420p", "yuvj420p", "yuv422p10le", "rgb24", "bgr24", "pal8")
_TAKING_ODD_SIZES = ("libvpx", "libvpx-vp9", "ffv1")
ALPHA_FORMATS = ("yuva420p", "yuva444p10le", "rgba", "argb", "bgra")


def chosen_codec(file_type: FileType, encoder: EncoderSettings, *, transparent: bool) -> av.Codec:
    name = encoder.codec or (transparent and file_type.with_alpha) or file_type.video
    try:
        codec = av.Codec(name, "w")
    except ValueError:
        raise UsageError(
            f"There is no encoder called {name!r}. Try libx264, libx265, libvpx-vp9 or ffv1."
        ) from None
    require(codec.type == "video", f"{name} is not a video encoder.")
    if codec.name in ("libx264", "libx265"):
        require(
            encoder.preset in (None, *_PRESETS),
            f"Unknown preset {encoder.preset!r}. Choose from {', '.join(_PRESETS)}.",
        )
    return codec


def pixel_format(codec: av.Codec, *, transparent: bool) -> str:
    """The most widely played format that the codec takes."""
    offered = [layout.name for layout in codec.video_formats or ()] or ["yuv420p"]
    liked = ALPHA_FORMATS * transparent + _PIXEL_FORMATS
    return next((name for name in liked if name in offered), offered[0])


def stored_size(codec: av.Codec, pixels: str, size: tuple[int, int]) -> tuple[int, int]:
    """Most codecs need even sides for subsampled colour."""
    if codec.name in _TAKING_ODD_SIZES or av.VideoFormat(pixels).chroma_width(64) == 64:
        return size
    return size[0] + size[0] % 2, size[1] + size[1] % 2


def _chosen_settings(encoder: EncoderSettings) -> dict[str, str]:
    settings = {"crf": None if encoder.crf is None else f"{encoder.crf:g}", "preset": encoder.preset}
    return {name: value for name, value in settings.items() if value}


def ignored_settings(codec: av.Codec, encoder: EncoderSettings) -> list[str]:
    """The user's settings that this codec does not have."""
    known = {option.name for option in codec.create().supported_options.private}
    return [name for name in _chosen_settings(encoder) if name not in known]


def codec_options(
    codec: av.Codec, encoder: EncoderSettings, size: tuple[int, int], *, live: bool
) -> dict[str, str]:
    options = dict(_DEFAULTS.get(codec.name, {}))
    if codec.name == "ffv1" and (
        min(size) < 16 or size[0] % 2 or size[1] % 2
    ):  # It cannot be cut into slices.
        options = {"level": "1"}
    ignored = ignored_settings(codec, encoder)
    options |= {name: value for name, value in _chosen_settings(encoder).items() if name not in ignored}
    if live and codec.name in ("libx264", "libx265"):
        options |= {"tune": "zerolatency", "forced-idr": "1"}
    if live and codec.name.startswith("libvpx"):
        options["lag-in-frames"] = "0"
    return options


def muxer_options(file_type: FileType, *, live: bool) -> dict[str, str]:
    """A live recording reaches the disk twice a second, in a form that needs no ending."""
    options = {"flush_packets": "1", "max_interleave_delta": "500000"} if live else {}
    match file_type.muxer:
        case "mp4" | "mov" if live:
            options |= {"movflags": "empty_moov+default_base_moof", "frag_duration": "500000"}
        case "mp4" | "mov":
            options["movflags"] = "faststart"
        case "matroska" | "webm" if live:
            options["cluster_time_limit"] = "1" if file_type.piped else "500"
        case "flv":
            options |= {"flvflags": "no_duration_filesize", "rw_timeout": "3000000"}
        case "rtsp":
            options |= {"rtsp_transport": "tcp", "timeout": "3000000"}
    return options
