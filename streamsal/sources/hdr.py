"""HLG and PQ video as SDR, with reference white where ITU-R BT.2408 puts it."""

from functools import cache

import av
import numpy as np

from streamsal.image.avframes import plane_array
from streamsal.image.picture import Encoding, Picture
from streamsal.kernels.arrays import Doubles, Floats, floats
from streamsal.kernels.hdr import tone_map

PQ, HLG = 16, 18
_WHITE_NITS = 203
_KNEE = 0.7
"""Light, as a share of white, up to which nothing changes. The rest of the range holds the highlights."""
_STEPS = 2048
_BT2020_LUMA = (0.0593, 0.2627)
_TO_BT709 = {
    9: [[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]],  # BT.2020
    12: [[1.0983, -0.0786, -0.0196], [0.0, 1.0421, -0.0421], [0.0, -0.2249, 1.2249]],  # Display P3
    1: np.eye(3).tolist(),
}
"""Linear BGR from each set of primaries, by its code in ITU-T H.273."""


def _light(signal: Doubles, transfer: int) -> Doubles:
    """Linear light with white at 1. For HLG that holds once the kernel has applied the system gamma."""
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        nits: Doubles = 1e4 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (
            1 / 0.1593017578
        )
        return nits / _WHITE_NITS
    scene = np.where(
        signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    )
    return scene * float((1000 / _WHITE_NITS) ** (1 / 1.2))


@cache
def _tables(transfer: int, primaries: int, matrix: int) -> tuple[Floats, Floats, Floats]:
    blue, red = Encoding.BT709.value if matrix == 1 else _BT2020_LUMA
    green = 1 - blue - red
    from_differences = np.array(
        [
            [1, 2 - 2 * blue, 0],
            [1, -blue * (2 - 2 * blue) / green, -red * (2 - 2 * red) / green],
            [1, 0, 2 - 2 * red],
        ]
    )
    to_index = from_differences / (876, 896, 896) * (_STEPS - 1)
    matrices = floats(3, 3, 4)
    matrices[0] = np.column_stack([to_index, 0.5 - to_index @ (64, 512, 512)])
    matrices[1, :, :3] = _TO_BT709.get(primaries, _TO_BT709[9])
    matrices[2] = Encoding.BT709.from_bgr[:3] * (255, 255, 255, 1)
    grey = _light(np.clip((np.arange(1024) - 64) / 876, 0, 1), transfer) ** (1.2 if transfer == HLG else 1)
    excess = np.maximum(grey - _KNEE, 0)
    shown = np.minimum(grey, _KNEE) + (1 - _KNEE) * excess / (excess + 1 - _KNEE)
    slopes = np.gradient(219 * shown ** (1 / 2.4))
    return matrices, _light(np.linspace(0, 1, _STEPS), transfer).astype(np.float32), slopes.astype(np.float32)


def tone_mapped(frame: av.VideoFrame) -> Picture:
    """A BT.709 picture from a limited-range `yuv420p10le` frame."""
    padded = Picture.blank(frame.width + frame.width % 2, frame.height, Encoding.BT709)
    luma, blue, red = (plane_array(plane, np.uint16) for plane in frame.planes)
    tables = _tables(frame.color_trc, frame.color_primaries, frame.colorspace)
    scratch = floats(4, padded.width // 2), floats(4, padded.width // 2)
    tone_map((luma, blue, red), tables, (_KNEE, frame.color_trc == HLG), scratch, padded.planes)
    return Picture(padded.planes, frame.width, frame.height, Encoding.BT709)
