"""Train the network and write its file. Run the same command again to resume."""

import argparse
import os
from pathlib import Path
from time import perf_counter

import cv2
import torch

from training.export import export
from training.photographs import Photographs
from training.teacher import lessons_for
from training.trainer import BATCH, Trainer

_SHIPPED = Path(__file__).parents[1] / "streamsal" / "analysis" / "methods" / "net.npz"


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds duts/ and portraits/")
    parser.add_argument("--output", type=Path, default=_SHIPPED, help="by default the package's own file")
    parser.add_argument("--work", type=Path, default=Path("build/training"), help="holds the checkpoint")
    parser.add_argument(
        "--steps", type=int, default=24_000, help=f"of {BATCH} scenes each, in the first round"
    )
    parser.add_argument("--save-every", type=int, default=250, help="steps between checkpoints")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1, help="another count gives slightly other weights")
    options = parser.parse_args()

    # By default PyTorch keeps too few compiled convolutions for all of the batches' shapes.
    os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"] = os.environ["LRU_CACHE_CAPACITY"] = "16384"
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(1)

    options.work.mkdir(parents=True, exist_ok=True)
    photographs, checkpoint = Photographs(options.data), options.work / "checkpoint.pt"
    lessons = lessons_for(photographs.all, options.work / "lessons.pt")
    trainer = Trainer(photographs, lessons, options.steps, options.seed)
    if checkpoint.exists():
        trainer.resume(checkpoint)
    while trainer.done < trainer.total:
        began, count = perf_counter(), min(options.save_every, trainer.total - trainer.done)
        loss = sum(trainer.step() for _ in range(count)) / count
        trainer.save(checkpoint)
        rate = count * BATCH / (perf_counter() - began)
        print(
            f"Step {trainer.done} of {trainer.total}: loss {loss:.3f}, {rate:.0f} scenes a second", flush=True
        )
    export(trainer.network, options.output)


if __name__ == "__main__":
    main()
