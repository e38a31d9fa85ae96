"""Each job with the saliency left out: the same decoding and encoding, in plain PyAV and OpenCV."""

from pathlib import Path

import av
import cv2

X264 = "libx264", {"crf": "23", "preset": "veryfast"}


def decoded(path, threads=0):
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        container.streams.video[0].codec_context.thread_count = threads
        yield from container.decode(video=0)


def decode(path, threads=0):
    for _ in decoded(path, threads):
        pass


def decode_to_bgr(path):
    for frame in decoded(path):
        frame.to_ndarray(format="bgr24")


def encode(frames, target, codec=X264, pixels="yuv420p"):
    with av.open(target, "w") as output:
        stream = output.add_stream(codec[0], 25, codec[1], pix_fmt=pixels)
        stream.codec_context.thread_type = "AUTO"
        for index, frame in enumerate(frames):
            if not index:
                stream.codec_context.width, stream.codec_context.height = frame.width, frame.height
            frame.pict_type = 0
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))


def transcode(path):
    encode(decoded(path), "floor.mp4")


def filtered(path, *filters):
    graph = None
    for frame in decoded(path):
        if graph is None:
            graph = av.filter.Graph()
            source = graph.add_buffer(
                width=frame.width, height=frame.height, format=frame.format, time_base=frame.time_base
            )
            graph.link_nodes(
                source, *(graph.add(*one) for one in filters), graph.add("buffersink")
            ).configure()
        graph.push(frame)
        yield graph.pull()


def transcode_through(*filters):
    """For outputs of another size than the source."""
    return lambda path: encode(filtered(path, *filters), "floor.mp4")


def crop_in_two_passes(width):
    """Retargeting decodes the source once to plan, and once to render."""
    render = transcode_through(("crop", f"{width}:ih"))
    return lambda path: (decode(path), render(path))


def recode(output, target, codec, pixels):
    """Decode the source, and encode what the job itself encoded. That is decoded beforehand."""
    frames = [frame.reformat(format=pixels) for frame in decoded(output)]
    return lambda path: encode(
        (frame for _, frame in zip(decoded(path), frames, strict=True)), target, codec, pixels
    )


def resave(folder):
    """Decode the source, and save the job's own pictures."""
    pictures = [(one.suffix, cv2.imread(one, cv2.IMREAD_UNCHANGED)) for one in sorted(Path(folder).iterdir())]

    def floor(path):
        for _, (suffix, picture) in zip(decoded(path), pictures, strict=True):
            cv2.imwrite(f"floor{suffix}", picture)

    return floor
