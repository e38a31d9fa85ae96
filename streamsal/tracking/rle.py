"""COCO's compressed run-length encoding, reading only an object's own box."""

from typing import Any

import numpy as np

from streamsal.kernels.arrays import Bytes
from streamsal.kernels.masks import MOST_DIGITS, encode_runs, list_changes


def run_length_encoding(patch: Bytes, corner: tuple[int, int], shape: tuple[int, int]) -> dict[str, Any]:
    """Encode a mask of `shape` that is empty but for `patch`, of 0 and 1, at `corner` (x, y)."""
    height, width = shape
    # Runs go down the columns.
    patch, places = np.ascontiguousarray(patch), np.empty(8 * patch.shape[1], np.int32)
    while (count := list_changes(patch, height, places)) > len(places):
        places = np.empty(count, np.int32)
    changes, text = places[:count], np.empty(MOST_DIGITS * (count + 1), np.uint8)
    changes.sort()
    length = encode_runs(changes, corner[0] * height + corner[1], height * width, text)
    return {"size": [height, width], "counts": text[:length].tobytes().decode()}
