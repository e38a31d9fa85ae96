"""Scores of the methods, the PISA paper's component study, and the subject stage's ablation."""

from dataclasses import replace
from multiprocessing import get_context

import numpy as np
from harness import arguments, heading, row

from streamsal import FPisa, Pisa
from streamsal.analysis.analyser import Analyser
from streamsal.analysis.subject.settings import AppearanceSettings, MotionSettings, Span, SubjectSettings
from streamsal.evaluation.datasets import items_of
from streamsal.evaluation.scoring import Evaluation, computed_maps
from streamsal.image.opencv import own_process
from streamsal.settings import AnalysisSettings

CLIPS = ["davis-train", "webcam", "still-subjects"]
COMPONENTS = {
    "Whole": {},
    "Colour only": {"structure": False},
    "Structure only": {"colour": False},
    "No centre prior": {"centre_prior": False},
    "No border prior": {"border_prior": False},
}
ABLATIONS = {
    "Enclosure": SubjectSettings(
        appearance=AppearanceSettings(enclosure_alone=0.0, enclosure_with_method=0.0)
    ),
    "Motion": SubjectSettings(motion=MotionSettings(activity=Span(1e3, 2e3))),
    "The check of flow against pixels": SubjectSettings(motion=MotionSettings(gain=Span(-1e3, -999.0))),
    "The subject's travel": SubjectSettings(motion=MotionSettings(travel_speed=1e9)),
    "The colour model": SubjectSettings(colour_weight=0.0),
    "Nearness": SubjectSettings(nearness_weight=0.0, bias=1.2),
    "The carried belief": SubjectSettings(
        belief_weight=0.0, rough=replace(SubjectSettings().rough, seconds=1e-6)
    ),
}


class Blank:
    rough = True

    def prepare(self, height, width):
        return lambda image: np.zeros((height // 3, width // 3), np.float32)


def summary(folder, analysis, subject=None):
    evaluation, maker = Evaluation(), computed_maps(Analyser(analysis, subject))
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

        methods = ["fpisa", "pisa", "sbd", "net"]
        if "methods" in options.tables:
            table(
                ["ecssd", "msra"],
                ["max_f", "adaptive_f", "mae"],
                {
                    f"{name}{' raw' * raw}": [AnalysisSettings(name, raw)]
                    for raw in (True, False)
                    for name in methods
                },
            )
        if "subject" in options.tables:
            table(
                CLIPS,
                ["max_f", "mae", "j", "flicker"],
                {"fpisa raw": [AnalysisSettings(raw=True)]}
                | {name: [AnalysisSettings(name)] for name in methods},
            )
        if "components" in options.tables:
            cases = {
                f"{kind.__name__}: {name}": [AnalysisSettings(kind(**settings), raw=True)]
                for kind in (Pisa, FPisa)
                for name, settings in COMPONENTS.items()
            }
            table(["ecssd", "msra"], ["max_f", "mae"], cases)
        if "ablation" in options.tables:
            cases = {"The method's map": [AnalysisSettings(Blank())]} | {
                name: [AnalysisSettings(), subject] for name, subject in ABLATIONS.items()
            }
            table(["ecssd", *CLIPS[:2]], ["max_f", "j", "flicker"], cases)


if __name__ == "__main__":
    main()
