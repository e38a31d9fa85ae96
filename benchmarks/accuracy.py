"""Scores of the methods, the PISA paper's component study, and the subject stage's ablation."""

from contextlib import ExitStack
from multiprocessing import get_context
from unittest.mock import patch

import numpy as np
from harness import arguments, heading, row

from streamsal import FPisa, Pisa
from streamsal.analyser import Analysis
from streamsal.evaluation.datasets import items_of
from streamsal.evaluation.scoring import Evaluation, computed_maps
from streamsal.opencv import own_process

CLIPS = ["davis-train", "webcam", "still-subjects"]
COMPONENTS = {
    "Whole": {},
    "Colour only": {"structure": False},
    "Structure only": {"colour": False},
    "No centre prior": {"centre_prior": False},
    "No border prior": {"border_prior": False},
}
ABLATIONS = {
    "Enclosure": {"appearance.ENCLOSURE_ALONE": 0.0, "appearance.ENCLOSURE_WITH_METHOD": 0.0},
    "Motion": {"memory.FAINT_MOTION": 1e3, "memory.CLEAR_MOTION": 2e3},
    "The check of flow against pixels": {"motion.NOISE": -1e3, "motion.CLEAR_GAIN": -999.0},
    "The subject's travel": {"memory.TRAVEL_SPEED": 1e9},
    "The colour model": {"stage.COLOUR_WEIGHT": 0.0},
    "Nearness": {"stage.NEARNESS_WEIGHT": 0.0, "stage.BIAS": 1.2},
    "The carried belief": {"stage.BELIEF_WEIGHT": 0.0, "stage.BELIEF_SECONDS": 1e-6},
}


class Blank:
    def prepare(self, height, width):
        return lambda image: np.zeros((height // 3, width // 3), np.float32)


def summary(folder, analysis, changes=None):
    with ExitStack() as stack:
        for name, value in (changes or {}).items():
            stack.enter_context(patch(f"streamsal.subject.{name}", value))
        evaluation, maker = Evaluation(), computed_maps(analysis)
        for item in items_of(folder):
            evaluation.add(item, maker)
    return evaluation.summary()


def cell(scores, *names):
    return " / ".join(f"{scores[name]:.3f}".removeprefix("0") for name in names if name in scores)


def main():
    options = arguments(__doc__, data=True, tables="methods,subject,components,ablation")
    with get_context("spawn").Pool(initializer=own_process) as pool:

        def table(sets, measures, cases):
            heading(" / ".join(measures), *sets)
            pending = {
                name: [pool.apply_async(summary, (options.data / one, *case)) for one in sets]
                for name, case in cases.items()
            }
            for name, results in pending.items():
                row(name, *(cell(result.get(), *measures) for result in results))

        methods = ["fpisa", "pisa", "sbd"]
        if "methods" in options.tables:
            table(
                ["ecssd", "msra"],
                ["max_f", "adaptive_f", "mae"],
                {f"{name}{' raw' * raw}": [Analysis(name, raw)] for raw in (True, False) for name in methods},
            )
        if "subject" in options.tables:
            table(
                CLIPS,
                ["max_f", "mae", "j", "flicker"],
                {"fpisa raw": [Analysis(raw=True)]} | {name: [Analysis(name)] for name in methods},
            )
        if "components" in options.tables:
            cases = {
                f"{kind.__name__}: {name}": [Analysis(kind(**settings), raw=True)]
                for kind in (Pisa, FPisa)
                for name, settings in COMPONENTS.items()
            }
            table(["ecssd", "msra"], ["max_f", "mae"], cases)
        if "ablation" in options.tables:
            cases = {"The method's map": [Analysis(Blank())]} | {
                name: [Analysis(), changes] for name, changes in ABLATIONS.items()
            }
            table(["ecssd", *CLIPS[:2]], ["max_f", "j", "flicker"], cases)


if __name__ == "__main__":
    main()
