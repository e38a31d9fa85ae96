"""One figure for an evaluation: the curves, and a sheet from the best case to the worst."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure, SubFigure

from streamsal.evaluation.scoring import Evaluation
from streamsal.sinks.text import printable

_SPREAD, _WORST = 4, 4


def plot(evaluations: dict[str, Evaluation], path: Path) -> None:
    rows = 2 + len(evaluations)
    figure = Figure((12, 4 + 1.25 * rows), layout="constrained")
    top, bottom = np.ravel(np.asarray(figure.subfigures(2, 1, height_ratios=[4, 1.25 * rows])))
    _draw_curves(top, evaluations)
    _draw_sheet(bottom, evaluations)
    figure.savefig(path, dpi=110)


def _literal(text: str) -> str:
    """A name that matplotlib will not read as mathematics, or hide for its leading underscore."""
    return " " + printable(text).replace("$", r"\$")


def _draw_curves(figure: SubFigure, evaluations: dict[str, Evaluation]) -> None:
    precision, f_measure = figure.subplots(1, 2)
    for name, evaluation in evaluations.items():
        scores = evaluation.scores
        precision.plot(scores.recalls, scores.precisions, label=_literal(name))
        f_measure.plot(scores.f_curve)
    precision.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1))
    f_measure.set(xlabel="Threshold", ylabel="F (β² = 0.3)", xlim=(0, 255), ylim=(0, 1))
    precision.legend(loc="lower left")
    for axes in (precision, f_measure):
        axes.grid(alpha=0.3)


def _draw_sheet(figure: SubFigure, evaluations: dict[str, Evaluation]) -> None:
    results = [evaluation.items for evaluation in evaluations.values()]
    ranked = sorted(results[0], key=lambda name: -sum(items[name].scores.max_f for items in results))
    better, worst = ranked[:-_WORST], ranked[-_WORST:]
    shown = better[:: max(-(-len(better) // _SPREAD), 1)] + worst
    grid = figure.subplots(2 + len(results), len(shown), squeeze=False)
    for name, column in zip(shown, grid.T, strict=True):
        picture, mask, _ = results[0][name].thumbnails
        for axes, image in zip(
            column, [picture[..., ::-1], mask, *(items[name].thumbnails[2] for items in results)], strict=True
        ):
            axes.imshow(image, cmap="gray", vmin=0, vmax=255)
            axes.set(xticks=[], yticks=[])
        column[0].set_title(_literal(name) + " (worst)" * (name in worst), fontsize=9)
    for axes, label in zip(grid[:, 0], ["picture", "mask", *evaluations], strict=True):
        axes.set_ylabel(_literal(label), fontsize=9)
