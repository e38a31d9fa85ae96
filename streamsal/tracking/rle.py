"""COCO's compressed run-length encoding, reading only an object's own box."""

from typing import Any

import cv2
import numpy as np

from streamsal.kernels.arrays import Bytes

_DIGITS = np.arange(7)


def run_length_encoding(patch: Bytes, corner: tuple[int, int], shape: tuple[int, int]) -> dict[str, Any]:
    """Encode a mask of `shape` that is empty but for `patch`, of 0 and 1, at `corner` (x, y)."""
    height, width = shape
    # Runs go down the columns. A margin of zeros ends each one within its column.
    columns = cv2.transpose(cv2.copyMakeBorder(patch, 1, 1, 0, 0, cv2.BORDER_CONSTANT, value=0))
    flat = columns.reshape(-1)
    x, y = np.divmod(np.flatnonzero(flat[1:] != flat[:-1]), columns.shape[1])
    changes = (x + corner[0]) * height + y + corner[1]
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
