"""A few steps of training, in an environment of their own since they need PyTorch."""

import json
import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from scenes import ROOT, backdrop, disc_mask, disc_scene

from streamsal.analysis.methods.network import Network
from streamsal.image.planes import planar

STEPS = 16
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}
IN_PYTORCH = """
import numpy as np, torch
from training.model import Network
network = Network().eval().requires_grad_(False)
*_, (weights, *_) = torch.load("whole/checkpoint.pt")
network.load_state_dict({name: weights[f"0.{name}"] for name in network.state_dict()})
levels = network.encoder(torch.tensor(np.load("planes.npy"))[None].float())
np.savez("pytorch.npz", *(one[0].permute(1, 2, 0).numpy() for one in [network.decoded(levels), *levels]))
"""


@pytest.fixture
def train():
    if not (python := os.environ.get("STREAMSAL_TRAINER")):
        pytest.skip("needs STREAMSAL_TRAINER, a Python with training/requirements.txt installed")
    for name, size in {"duts": (272, 200), "portraits": (216, 288)}.items():
        faces = {}
        for number in range(4):
            place = 0.6 + 0.03 * number, 0.7
            image = disc_scene(place, size=size, behind=backdrop(size, seed=number))
            for kind, picture in {"images": image, "masks": disc_mask(place, size) * np.uint8(255)}.items():
                Path("data", name, kind).mkdir(parents=True, exist_ok=True)
                cv2.imwrite(f"data/{name}/{kind}/{number}.png", picture)
            faces[number] = [[place[0] - 0.05, 0.65, 0.1, 0.1, 0.9]]
        Path("data", name, "faces.json").write_text(json.dumps(faces))

    def start(name, *more):
        command = [python, "-m", "training", "data", "--work", name, "--output", f"{name}.npz"]
        return subprocess.Popen(
            [*command, "--steps", str(STEPS), "--save-every", "1", *more],
            env=ENVIRONMENT,
            stdout=subprocess.PIPE,
            text=True,
        )

    return start


def test_a_killed_run_resumes_and_writes_the_same_file_as_a_whole_one(train):
    with train("whole") as whole:
        with train("killed") as killed:
            assert killed.stdout.readline().startswith("Step 1 ")
            killed.kill()
        with train("killed") as resumed:
            assert 0 < len(resumed.stdout.readlines()) <= STEPS
        assert len(whole.stdout.readlines()) == STEPS + 1
    assert Path("killed.npz").read_bytes() == Path("whole.npz").read_bytes()

    planes = planar(disc_scene((0.5, 0.5), size=(224, 128)))
    np.save("planes.npy", planes)
    subprocess.run([os.environ["STREAMSAL_TRAINER"], "-c", IN_PYTORCH], env=ENVIRONMENT, check=True)
    outputs, levels = Network(Path("whole.npz"))(planes)
    with np.load("pytorch.npz") as expected:
        for ours, theirs in zip([outputs[..., :2], *levels], expected.values(), strict=True):
            # Weights of 16 bits account for up to 1.3%.
            assert np.linalg.norm(ours - theirs) < 0.04 * np.linalg.norm(theirs)

    with train("whole", "--seed", "1") as other:
        assert other.wait() == 1
