"""Drawing with a map, one plane at a time."""

from numpy import float32, int32

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.compiling import kernel


@kernel
def tint(plane: Bytes, saliency: Bytes, cover: tuple[float, float], colour: Floats, out: Bytes) -> None:
    """Blend a colour over a plane, both as functions of the map from 0 to 1.

    The opacity runs linearly between the two values of `cover`, but not below 0. `colour` holds a
    cubic's four coefficients, lowest first: unlike a table, a polynomial vectorises.
    """
    least, rise = float32(cover[0]), float32(cover[1] - cover[0])
    c0, c1, c2, c3 = colour[0], colour[1], colour[2], colour[3]
    for y in range(len(out)):
        source, levels, target = plane[y], saliency[y], out[y]
        for x in range(len(target)):
            level, value = float32(levels[x]) * float32(1 / 255), float32(source[x])
            paint = min(max(c0 + level * (c1 + level * (c2 + level * c3)), float32(0)), float32(255))
            target[x] = int32(value + max(least + rise * level, float32(0)) * (paint - value) + float32(0.5))


@kernel
def reveal(plane: Bytes, saliency: Bytes, out: Bytes) -> None:
    """Let a plane show through `out` where the map is bright."""
    for y in range(len(out)):
        source, levels, target = plane[y], saliency[y], out[y]
        for x in range(len(target)):
            behind, share = float32(target[x]), float32(levels[x]) * float32(1 / 255)
            target[x] = int32(behind + share * (float32(source[x]) - behind) + float32(0.5))
