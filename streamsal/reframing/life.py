"""Telling what is alive from a poster or a caption: it changes in ways that a flat picture cannot."""

from contextlib import suppress
from typing import cast

import cv2
import numpy as np

from streamsal.image.picture import Box, Picture
from streamsal.kernels.arrays import Doubles, Floats
from streamsal.reframing.tracks import middles, sides

_SIDE, _SURROUNDINGS = 40, 1.5
"""A patch has this many samples each way, over this many times the box."""
_NOISE = 10
"""Added to a patch's contrast, in levels, so that noise on a plain one is no life."""
_STEPS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-5)


class Snapshot:
    """How the place around a box looked at one time."""

    def __init__(self, picture: Picture, content: Box, edges: Doubles, time: float) -> None:
        self._content, self._edges, self.time = content, edges, time
        self._patch = self._patch_at(picture, edges)

    def life_in(self, picture: Picture, edges: Doubles) -> float:
        """The greatest change that no shift, zoom or tilt explains, against the contrast."""
        shift = np.tile(middles(edges) - middles(self._edges), 2)
        guesses = [self._patch_at(picture, self._edges)]
        moved, start = self._patch_at(picture, self._edges + shift), np.eye(2, 3, dtype=np.float32)
        with suppress(cv2.error):  # It does not converge on patches that are plain, or unlike.
            warp = cv2.findTransformECC(self._patch, moved, start, cv2.MOTION_AFFINE, _STEPS)[1]
            flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
            guesses.append(
                cast(Floats, cv2.warpAffine(moved, warp, moved.shape, flags=flags, borderValue=np.nan))
            )
        inner = (slice(_SIDE // 8, -_SIDE // 8),) * 2
        errors = [(guess - self._patch)[inner] for guess in guesses]
        least = min(
            np.nanmax(np.abs(error - np.nanmean(error))) for error in errors if np.isnan(error).mean() < 0.5
        )
        return float(least / (self._patch[inner].std() + _NOISE))

    def _patch_at(self, picture: Picture, edges: Doubles) -> Floats:
        size = np.array(self._content[2:])
        extent = np.clip(sides(edges) * _SURROUNDINGS * size, 1, size).astype(int)
        corner = np.clip(middles(edges) * size - extent / 2, 0, size - extent).astype(int) + self._content[:2]
        patch = picture.brightness((_SIDE, _SIDE), Box(*corner.tolist(), *extent.tolist())).astype(np.float32)
        return cast(Floats, cv2.GaussianBlur(patch, (0, 0), 1))
