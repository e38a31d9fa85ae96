"""How wrong the network's answer is."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training.model import doubled
from training.photographs import Bytes

_EDGE_WEIGHT, _EDGE_REACH = 3, 9
"""Places within a window of this many cells that holds an outline count more (Wei et al., 2020)."""
_FACE_WEIGHT = 0.3


def loss_of(log_odds: Tensor, masks: Bytes) -> Tensor:
    """Cross-entropy and overlap. `masks` have twice the size, to place outlines within a cell."""
    log_odds = doubled(log_odds).contiguous()
    nearby = np.array([[cv2.blur(mask, (_EDGE_REACH, _EDGE_REACH)) for mask in pair] for pair in masks])
    labels = torch.from_numpy(masks) / 255
    weights = 1 + _EDGE_WEIGHT * (torch.from_numpy(nearby) / 255 - labels).abs()
    entropy = functional.binary_cross_entropy_with_logits(log_odds, labels, weights, reduction="none")
    marked = log_odds.sigmoid()
    both, either = (
        (weights * part).mean((2, 3)) for part in (marked * labels, marked + labels - marked * labels)
    )
    # A small share is added to both, so that marking nothing in an empty scene is a perfect overlap.
    overlap = (both + 0.005) / (either + 0.005)
    subject, faces = (entropy.mean((2, 3)) + 1 - overlap).mean(0)
    return subject + _FACE_WEIGHT * faces
