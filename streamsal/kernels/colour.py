"""Colour conversions: between linear encodings, to grey and to Lab."""

from numpy import float32, int32

from streamsal.kernels.arrays import Bytes, Floats
from streamsal.kernels.compiling import inline, kernel
from streamsal.kernels.loads import load, load_checking, store, store_first
from streamsal.kernels.maths import fitted_quartic, quartic
from streamsal.kernels.vector_type import Vector
from streamsal.kernels.vectors import RUN, converted, root, where

_GAMMA = fitted_quartic(lambda value: value**0.4, 0.09, 1)
_CUBE_ROOT = fitted_quartic(lambda fourth_root: fourth_root ** (4 / 3), 0.3, 1)


@inline
def _mixed(a: Vector, b: Vector, c: Vector, weights: tuple[float32, ...]) -> Vector:
    levels = a * weights[0] + weights[3] + b * weights[1] + c * weights[2]
    return min(max(converted(levels, int32), 0), 255)


@inline
def _weights(matrix: Floats, row: int) -> tuple[float32, ...]:
    """With a half more, to round by. A row that the matrix lacks repeats its last."""
    weights = matrix[min(row, len(matrix) - 1)]
    return weights[0], weights[1], weights[2], weights[3] + float32(0.5)


@inline
def _mix_run(
    planes: Bytes, rows: tuple[tuple[float32, ...], ...], pixel: int, lanes: int, out: Bytes
) -> None:
    count, short = planes.size // 3, lanes < RUN
    a = converted(load_checking(planes, pixel, RUN, short), float32)
    b = converted(load_checking(planes, count + pixel, RUN, short), float32)
    c = converted(load_checking(planes, 2 * count + pixel, RUN, short), float32)
    store_first(out, pixel, _mixed(a, b, c, rows[0]), lanes)
    if len(out) == 3:
        store_first(out, count + pixel, _mixed(a, b, c, rows[1]), lanes)
        store_first(out, 2 * count + pixel, _mixed(a, b, c, rows[2]), lanes)


@kernel
def mix(planes: Bytes, matrix: Floats, out: Bytes) -> None:
    """Fill one or three planes of `out`, which may be `planes` (3, H, W), by rows of an affine `matrix`."""
    count, rows = planes.size // 3, (_weights(matrix, 0), _weights(matrix, 1), _weights(matrix, 2))
    whole = count // RUN * RUN
    for pixel in range(0, whole, RUN):
        _mix_run(planes, rows, pixel, RUN, out)
    if whole < count:
        _mix_run(planes, rows, whole, count - whole, out)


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
