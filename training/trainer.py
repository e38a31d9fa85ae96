"""The steps of training, and the checkpoint from which they resume."""

from math import cos, pi
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from training.loss import loss_of
from training.model import Network
from training.photographs import Photographs
from training.scenes import Composer
from training.teacher import Pupil

SHAPES = ((160, 192), (128, 256), (192, 160), (160, 224), (160, 192), (160, 160), (224, 128), (160, 224))
"""The heights and widths that batches take in turn."""
BATCH = 32
_ENCODER_RATE, _OTHER_RATE = 2e-4, 3e-3
"""The pretrained weights are small, and a higher rate wipes out what they know."""
_WEIGHT_DECAY = 0.05
_WARM_UP_STEPS = 200
_TEACHER_WEIGHT = 3
_SECOND_ROUND_PART, _SECOND_ROUND_PACE = 16, 0.2
"""A round of a sixteenth of the steps adds drawn subjects and bare surfaces, which are quickly learnt."""


class Trainer:
    def __init__(self, photographs: Photographs, lessons: Tensor, steps: int, seed: int) -> None:
        self._photographs, self._lessons, self._steps, self._seed = photographs, lessons, steps, seed
        self.total = steps + steps // _SECOND_ROUND_PART
        torch.manual_seed(seed)
        self.network, self._pupil, self.done = Network(), Pupil(), 0
        self.network.encoder.load_pretrained()
        self._modules = nn.ModuleList([self.network, self._pupil]).to(memory_format=torch.channels_last)
        # Muon learns faster than Adam but takes only matrices, so it gets flat views of the 1 × 1 kernels.
        self._matrices = {
            one: one.detach().flatten(1) for one in self._modules.parameters() if _is_matrix(one)
        }
        rest = {one: one for one in self._modules.parameters() if not _is_matrix(one)}
        self._optimisers = (
            torch.optim.Muon(
                self._groups(self._matrices), weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(self._groups(rest), weight_decay=0, fused=True),
        )

    def _groups(self, stand_ins: dict[nn.Parameter, Tensor]) -> list[dict[str, object]]:
        pretrained = set(self.network.encoder.parameters())
        return [
            {"params": [stand_ins[one] for one in stand_ins if (one in pretrained) == wanted], "peak": rate}
            for wanted, rate in ((True, _ENCODER_RATE), (False, _OTHER_RATE))
        ]

    def step(self) -> float:
        """Learn from one batch, and return its loss. The batch depends only on the seed and the step."""
        height, width = SHAPES[self.done % len(SHAPES)]
        composer = Composer(self._photographs, np.random.default_rng([self._seed, self.done]), height, width)
        scenes = [composer.scene(second_round=self.done >= self._steps) for _ in range(BATCH)]
        pictures = torch.from_numpy(np.stack([one.image for one in scenes])).permute(0, 3, 1, 2).float()
        labels = [
            [cv2.resize(plane, None, fx=0.5, fy=0.5) for plane in (one.subject, one.faces)] for one in scenes
        ]

        levels = self.network.train().encoder(pictures)
        loss = loss_of(self.network.decoded(levels), np.array(labels))
        self._modules.zero_grad()
        (loss + _TEACHER_WEIGHT * self._pupil.error(levels, scenes, self._lessons)).backward()
        for kernel, matrix in self._matrices.items():
            matrix.grad = kernel.grad.flatten(1)
        pace = self._pace()
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = group["peak"] * pace
            optimiser.step()
        self.done += 1
        return loss.item()

    def _pace(self) -> float:
        """The share of the peak rates: a rise and a cosine fall, in each of the two rounds."""
        done, steps, height = self.done, self._steps, 1.0
        if done >= steps:
            done, steps, height = done - steps, self.total - steps, _SECOND_ROUND_PACE
        return height * min((done + 1) / _WARM_UP_STEPS, 1) * (1 + cos(pi * done / steps)) / 2

    def save(self, path: Path) -> None:
        states = [part.state_dict() for part in (self._modules, *self._optimisers)]
        torch.save((self._steps, self._seed, self.done, states), partial := path.with_suffix(".partial"))
        partial.replace(path)

    def resume(self, path: Path) -> None:
        steps, seed, self.done, states = torch.load(path)
        if (steps, seed) != (self._steps, self._seed):
            raise SystemExit(
                f"{path} is from a run with --steps {steps} --seed {seed}. Name another --work folder."
            )
        for part, state in zip((self._modules, *self._optimisers), states, strict=True):
            part.load_state_dict(state)


def _is_matrix(weights: Tensor) -> bool:
    return weights.shape[2:] == (1, 1) and min(weights.shape[:2]) >= 16
