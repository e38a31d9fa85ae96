"""The kinds of array that kernels take, and buffers that are used again once nobody holds them."""

import weakref
from collections import defaultdict
from math import prod
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Shorts = NDArray[np.int16]
Halves = NDArray[np.uint16]
Integers = NDArray[np.int32]
Words = NDArray[np.uint64]

_CACHE_LINE = 64
_LARGEST_BLOCK, _MOST_SPARE = 2**25, 2**26
"""In bytes: a 4K image, and what may lie unused before a new block is made."""

_spare: defaultdict[int, list[memoryview]] = defaultdict(list)
"""By size. Each step on it is atomic, so it needs no lock."""
_Loans = dict[int, tuple[object, memoryview, list[memoryview]]]
_lent: _Loans = {}


def buffer(*shape: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An array to be filled. It starts on a cache line, and is the caller's while any view of it lasts."""
    count = prod(shape)
    needed = count * np.dtype(dtype).itemsize
    if needed > _LARGEST_BLOCK:
        return np.empty(shape, dtype)
    size = 1 << (needed - 1).bit_length()
    try:
        block = _spare[size].pop()
    except IndexError:
        block = _new_block(size)
    # numpy makes this array the base of all views, because its own base is not an array.
    owner = np.frombuffer(block, dtype, count)
    loan = weakref.ref(owner, _take_back)
    _lent[id(loan)] = loan, block, _spare[size]
    return owner.reshape(shape)


def _take_back(loan: object, lent: _Loans = _lent) -> None:
    """`lent` is bound here because this also runs while Python shuts down."""
    _, block, shelf = lent.pop(id(loan))
    shelf.append(block)


def _new_block(size: int) -> memoryview:
    if sum(each * len(blocks) for each, blocks in _spare.copy().items()) > _MOST_SPARE:
        _spare.clear()
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :].data


def floats(*shape: int) -> Floats:
    """A `buffer` of zeros."""
    zeros = buffer(*shape)
    zeros.fill(0)
    return zeros


def rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
