"""The numba kernels: arrays in, arrays out, no allocation and no I/O.

Three habits keep the loops vectorised. Arrays are contiguous and planar. An inner loop indexes
row views with its bare counter, so the compiler sees that no index is negative. Constants are cast
to the loop's own type, since numba widens bare numbers to 64 bits.

numba's cache notices changes only in a kernel's own file: delete it after editing `blocks.py`.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])

# Without numba's runtime (`_nrt`) a kernel that allocates fails to compile.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}


def kernel(function: Function) -> Function:
    """Compile on first use, and cache the result on disk where there is a place for it."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # a read-only installation with no writable home
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inline(function: Function) -> Function:
    """Compile a part of a kernel, which only kernels call."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))
