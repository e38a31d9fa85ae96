"""Colour conversions: between linear encodings, to grey and to Lab."""

from numpy import float32

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import load, load_padded, store, store_first
from streamsal.kernels.maths import fitted_quartic, quartic
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import RUN, converted, root, where

_GAMMA = fitted_quartic(lambda value: value**0.4, 0.09, 1)
_CUBE_ROOT = fitted_quartic(lambda fourth_root: fourth_root ** (4 / 3), 0.3, 1)


@kernel
def mix(planes: Bytes, matrix: Floats, out: Bytes) -> None:
    """Fill each plane of `out`, which may be `planes` (3, H, W), by a row of an affine `matrix`."""
    count = planes.size // 3
    for pixel in range(0, count, RUN):
        a = converted(load_padded(planes, pixel, RUN), float32)
        b = converted(load_padded(planes, count + pixel, RUN), float32)
        c = converted(load_padded(planes, 2 * count + pixel, RUN), float32)
        for row in range(len(out)):
            mixed = a * matrix[row, 0] + b * matrix[row, 1] + c * matrix[row, 2] + matrix[row, 3] + 0.5
            store_first(out, row * count + pixel, min(max(mixed, 0), 255), count - pixel)


@inline
def _light(planes: Bytes, offset: int) -> Vector:
    """Undo sRGB's curve."""
    levels = converted(load(planes, offset, RUN), float32)
    lifted = levels * (1 / 255 / 1.055) + 0.055 / 1.055
    return where(levels > 10, lifted * lifted * quartic(lifted, _GAMMA), levels * (1 / 255 / 12.92))


@inline
def _response(light: Vector) -> Vector:
    return where(light > 0.008856, quartic(root(root(light)), _CUBE_ROOT), light * 7.787 + 16 / 116)


@inline
def lab_at(planes: Bytes, pixel: int) -> tuple[Vector, Vector, Vector]:
    """Some pixels of BGR `planes` (3, H, W) in Lab under D65, with each channel from 0 to 255."""
    count = planes.size // 3
    blue, green, red = _light(planes, pixel), _light(planes, count + pixel), _light(planes, 2 * count + pixel)
    x = _response(red * 0.433953 + green * 0.376219 + blue * 0.189828)
    y = _response(red * 0.212671 + green * 0.715160 + blue * 0.072169)
    z = _response(red * 0.017758 + green * 0.109477 + blue * 0.872765)
    return min(y * (116 * 2.55) - 16 * 2.55, 255), (x - y) * 500 + 128, (y - z) * 200 + 128


@kernel
def to_lab(planes: Bytes, out: Bytes) -> None:
    """Convert three BGR grids."""
    count = planes.size // 3
    for pixel in range(0, count, RUN):
        lightness, a, b = lab_at(planes, pixel)
        store(out, pixel, lightness + 0.5)
        store(out, count + pixel, a + 0.5)
        store(out, 2 * count + pixel, b + 0.5)
