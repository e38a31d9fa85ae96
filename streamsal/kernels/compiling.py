"""The decorators that make a function a kernel, or a part of one."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, cast

import numba

# Without numba's runtime (`_nrt`) a kernel that allocates fails to compile.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "_nrt": False,
}

_SOURCES = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
_DIGEST = sha256(repr([_SOURCES, numba.config.BOUNDSCHECK]).encode()).hexdigest()[:12]  # type: ignore[attr-defined]
"""Stands for the source of every kernel, and the options that they are compiled with."""


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile on first use, and cache the result on disk where there is a place for it."""
    # numba watches only the function's own file, and names the cached code after the function.
    function.__qualname__ += f"_{_DIGEST}"
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # a read-only installation with no writable home
        return cast(Function, numba.njit(**_OPTIONS)(function))


def inline[Function: Callable[..., object]](function: Function) -> Function:
    """Compile a part of a kernel, which only kernels call."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options)(function))
