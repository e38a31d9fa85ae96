"""A few steps of training, in an environment of their own since they need PyTorch."""

import json
import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
from scenes import ROOT, backdrop, disc_mask, disc_scene

STEPS = 16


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
        command = [python, "-m", "training", "data", "--work", name, "--output", f"{name}.onnx"]
        return subprocess.Popen(
            [*command, "--steps", str(STEPS), "--save-every", "1", *more],
            env=os.environ | {"PYTHONPATH": str(ROOT)},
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
    assert Path("killed.onnx").read_bytes() == Path("whole.onnx").read_bytes()

    network = cv2.dnn.readNetFromONNX("whole.onnx")
    network.setInput(cv2.dnn.blobFromImage(disc_scene((0.5, 0.5), size=(256, 128))))
    log_odds, features = network.forward(["log_odds", "features_32"])
    assert features.shape == (1, 96, 4, 8)
    assert log_odds.shape == (1, 2, 32, 64)
    assert log_odds.std() > 0

    with train("whole", "--seed", "1") as other:
        assert other.wait() == 1
