"""What DINOv2 (Oquab et al., 2024) sees in each photograph.

Ten thousand masks are too few to learn from. Copying a large network's features teaches what things are.
"""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from training.model import ENCODER, convolution, doubled
from training.photographs import Layer, Photograph
from training.scenes import Scene

TEACHER = "facebook/dinov2-small"
_SIDE, _PATCHES = 182, 13
_COMPONENTS = 64
_MEAN, _SPREAD = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])


def lessons_for(photographs: list[Photograph], cache: Path) -> Tensor:
    """The main components of the teacher's features, as (photographs, components, 13, 13)."""
    if not cache.exists():
        features = _features(photographs)
        sample = features[:, ::7].flatten(0, 1).float()
        mean, axes = sample.mean(0), torch.linalg.eigh(sample.T.cov()).eigenvectors[:, -_COMPONENTS:]
        lessons = torch.stack([((one.float() - mean) @ axes).T.half() for one in features])
        torch.save(lessons.unflatten(2, (_PATCHES, _PATCHES)), partial := cache.with_suffix(".partial"))
        partial.replace(cache)
    return torch.load(cache)


@torch.no_grad()
def _features(photographs: list[Photograph]) -> Tensor:
    teacher, features = AutoModel.from_pretrained(TEACHER, dtype=torch.bfloat16), []
    for start in range(0, len(photographs), 8):
        batch = photographs[start : start + 8]
        images = np.stack(
            [cv2.resize(one.image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for one in batch]
        )
        colours = (torch.from_numpy(images).flip(3) / 255 - _MEAN) / _SPREAD
        features.append(teacher(colours.permute(0, 3, 1, 2).bfloat16()).last_hidden_state[:, 1:])
    return torch.cat(features)


class Pupil(nn.Module):
    """Guesses the teacher's features from the encoder's last two levels. It is not exported."""

    def __init__(self) -> None:
        super().__init__()
        self.fine, self.coarse = (
            nn.Sequential(
                convolution(width, 2 * width, activation=nn.ReLU), nn.Conv2d(2 * width, _COMPONENTS, 1)
            )
            for width in (level[-1].output for level in ENCODER[-2:])
        )

    def error(self, levels: list[Tensor], scenes: list[Scene], lessons: Tensor) -> Tensor:
        """The cosine distance, over the scenes that show one photograph."""
        guesses = self.fine(levels[-2]) + doubled(self.coarse(levels[-1]))
        shown = {place: scene.origin for place, scene in enumerate(scenes) if scene.origin}
        if not shown:
            return guesses.sum() * 0
        to_photograph = [
            np.linalg.inv(np.r_[matrix, [[0, 0, 1]]] @ _to_pixels(photograph)) @ _to_pixels(scenes[0])
            for photograph, matrix in shown.values()
        ]
        guesses = guesses[list(shown)]
        grid = functional.affine_grid(
            torch.tensor(np.array(to_photograph))[:, :2].float(), list(guesses.shape), False
        )
        taught = lessons[[photograph.number for photograph, _ in shown.values()]].float()
        taught = functional.grid_sample(taught, grid, padding_mode="reflection", align_corners=False)
        return 1 - functional.cosine_similarity(guesses, taught).mean()


def _to_pixels(layer: Layer) -> np.ndarray:
    """From PyTorch's coordinates, which run from −1 to 1."""
    height, width = layer.subject.shape
    return np.array([[width, 0, width], [0, height, height], [0, 0, 2]]) / 2
