"""COCO's compressed run-length encoding, reading only an object's own box."""

from typing import Any

import numpy as np

from streamsal.kernels.arrays import Bytes
from streamsal.kernels.masks import list_changes

_DIGITS = np.arange(7)


def run_length_encoding(patch: Bytes, corner: tuple[int, int], shape: tuple[int, int]) -> dict[str, Any]:
    """Encode a mask of `shape` that is empty but for `patch`, of 0 and 1, at `corner` (x, y)."""
    height, width = shape
    # Runs go down the columns.
    patch, places = np.ascontiguousarray(patch), np.empty(8 * patch.shape[1], np.int32)
    while (count := list_changes(patch, height, places)) > len(places):
        places = np.empty(count, np.int32)
    changes = np.sort(places[:count]) + np.int64(corner[0] * height + corner[1])
    # A run that leaves one column at the bottom and enters the next at the top is one run.
    joined = np.flatnonzero(changes[1:] == changes[:-1])
    changes = np.delete(changes, [*joined, *(joined + 1)]) if len(joined) else changes
    runs = np.diff(changes[changes < height * width], prepend=0, append=height * width)
    runs[3:] -= runs[1:-2].copy()
    # Signed numbers in digits of five bits, lowest first. A sixth bit says that another follows.
    rest = runs[:, None] >> 5 * _DIGITS
    more = (rest < -16) | (rest > 15)
    used = np.column_stack([np.ones(len(runs), bool), more[:, :-1]])
    characters = ((rest & 31 | more * 32) + 48)[used]
    return {"size": [height, width], "counts": characters.astype(np.uint8).tobytes().decode()}
