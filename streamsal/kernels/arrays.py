"""The kinds of array that kernels take, and buffers that are used again once nobody holds them."""

import weakref
from collections import defaultdict
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Shorts = NDArray[np.int16]
Halves = NDArray[np.uint16]
Integers = NDArray[np.int32]
Words = NDArray[np.uint64]
Records = NDArray[np.void]

_CACHE_LINE = 64
_LARGEST_BLOCK, _MOST_SPARE = 2**25, 2**26
"""In bytes: a 4K image, and what may lie unused before a new block is made."""

type _Block = tuple[bytearray, int]
"""Memory, and the offset of its first cache line."""
type _Loans = dict[int, tuple[object, _Block, list[_Block]]]

_spare: defaultdict[int, list[_Block]] = defaultdict(list)
"""By size. Each step on it is atomic, so it needs no lock."""
_lent: _Loans = {}


def buffer(*shape: int, dtype: type = np.float32) -> NDArray[Any]:
    """An array to be filled. It starts on a cache line, and is the caller's while any view of it lasts."""
    size = _block_size(shape, dtype)
    if size > _LARGEST_BLOCK:
        return np.empty(shape, dtype)
    try:
        block = _spare[size].pop()
    except IndexError:
        block = _new_block(size)
    # numpy makes this array the base of all views, because its own base is not an array.
    owner: NDArray[Any] = np.ndarray(shape, dtype, *block)
    loan = weakref.ref(owner, _take_back)
    _lent[id(loan)] = loan, block, _spare[size]
    return owner


@lru_cache(256)
def _block_size(shape: tuple[int, ...], dtype: type) -> int:
    return 1 << (prod(shape) * np.dtype(dtype).itemsize - 1).bit_length()


def _take_back(loan: object, lent: _Loans = _lent) -> None:
    """`lent` is bound here because this also runs while Python shuts down."""
    _, block, shelf = lent.pop(id(loan))
    shelf.append(block)


def _new_block(size: int) -> _Block:
    if sum(each * len(blocks) for each, blocks in _spare.copy().items()) > _MOST_SPARE:
        _spare.clear()
    memory = bytearray(size + _CACHE_LINE)
    return memory, -np.frombuffer(memory, np.uint8).ctypes.data % _CACHE_LINE


def floats(*shape: int) -> Floats:
    """A `buffer` of zeros."""
    zeros = buffer(*shape)
    zeros.fill(0)
    return zeros


def rounded_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple
