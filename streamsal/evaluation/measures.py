"""The usual measures of salient object detection, with the conventions of `pysodmetrics`."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.integrate import trapezoid

from streamsal.kernels.arrays import Bytes, Doubles

Mask = NDArray[np.bool_]

_BETA_SQUARED = 0.3
_TINY = float(np.spacing(1))
_FLICKER_SIZE = (320, 180)


class Scores(NamedTuple):
    """One map's scores, or a mean of several. Curves have a value for each threshold from 0 to 255."""

    precisions: Doubles
    recalls: Doubles
    f_curve: Doubles
    adaptive_precision: float
    adaptive_recall: float
    adaptive_f: float
    mae: float
    auc: float
    s_measure: float
    j: float

    @property
    def max_f(self) -> float:
        return float(self.f_curve.max())

    @classmethod
    def mean(cls, several: Sequence[Scores]) -> Scores:
        return cls._make(np.mean(values, axis=0) for values in zip(*several, strict=True))


def score(saliency: Bytes, mask: Mask) -> Scores:
    """Score a map against a mask that is not empty. All but J stretch the map to 0…1 first."""
    low, high = saliency.min() / 255, saliency.max() / 255
    values = np.arange(256) / 255
    if high > low:
        values = np.clip((values - low) / (high - low), 0, 1)
    inside = np.bincount(saliency[mask], minlength=256)
    everywhere = np.bincount(saliency.reshape(-1), minlength=256)
    subject, outside = inside.sum(), everywhere - inside

    levels = (values * 255).astype(np.uint8)
    hits, marked = (np.bincount(levels, counts, 256)[::-1].cumsum()[::-1] for counts in (inside, everywhere))
    adaptive = values >= min(2 * float(values @ everywhere) / mask.size, 1)
    adaptive_hits, adaptive_marked = inside[adaptive].sum(), everywhere[adaptive].sum()
    false_rates = (marked - hits) / max(outside.sum(), 1)
    return Scores(
        precisions=hits / np.maximum(marked, 1),
        recalls=hits / subject,
        f_curve=(1 + _BETA_SQUARED) * hits / (_BETA_SQUARED * subject + marked),
        adaptive_precision=adaptive_hits / max(int(adaptive_marked), 1),
        adaptive_recall=adaptive_hits / subject,
        adaptive_f=(1 + _BETA_SQUARED) * adaptive_hits / (_BETA_SQUARED * subject + adaptive_marked),
        mae=float((1 - values) @ inside + values @ outside) / mask.size,
        auc=float(-trapezoid(np.r_[hits / subject, 0], np.r_[false_rates, 0])),
        s_measure=structure_measure(np.asarray(cv2.LUT(saliency, values), np.float64), mask),
        j=inside[128:].sum() / (subject + outside[128:].sum()),
    )


def structure_measure(values: Doubles, mask: Mask) -> float:
    """Fan et al., ICCV 2017: the mean of an object-aware and a region-aware similarity."""
    share = float(mask.mean())
    if share == 1:
        return float(values.mean())
    objects = share * _uniformly_high(values[mask]) + (1 - share) * _uniformly_high(1 - values[~mask])
    moments = cv2.moments(mask.view(np.uint8))
    y, x = (round(moments[axis] / moments["m00"]) + 1 for axis in ("m01", "m10"))
    quarters = np.s_[:y, :x], np.s_[:y, x:], np.s_[y:, :x], np.s_[y:, x:]
    regions = sum(
        mask[part].size * _similarity(values[part], mask[part]) for part in quarters if mask[part].size
    )
    return max((objects + regions / mask.size) / 2, 0)


def _uniformly_high(values: Doubles) -> float:
    mean, spread = values.mean(), values.std(ddof=1) if len(values) > 1 else 0
    return float(2 * mean / (mean**2 + 1 + spread))


def _similarity(values: Doubles, mask: Mask) -> float:
    first, second = values.mean(), mask.mean()
    covariance = values.sum(where=mask) / mask.size - first * second
    top = 4 * first * second * covariance
    bottom = (first**2 + second**2) * (values.var() + second * (1 - second))
    return float(top / bottom) if bottom > _TINY else 1.0


class Flicker:
    """The mean change of the map from each frame to the next, once motion is undone."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        self._places = np.dstack(np.meshgrid(*map(np.arange, _FLICKER_SIZE))).astype(np.float32)
        self._previous: tuple[cv2.typing.MatLike, cv2.typing.MatLike] | None = None
        self.changes: list[float] = []

    def add(self, image: Bytes, saliency: Bytes) -> None:
        grey, small = (
            cv2.resize(one, _FLICKER_SIZE, interpolation=cv2.INTER_AREA)
            for one in (cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), saliency)
        )
        small = small.astype(np.float32) / 255
        if self._previous:
            origins = self._places + self._flow.calc(grey, self._previous[0], None)  # type: ignore[call-overload]
            carried = cv2.remap(
                self._previous[1], *cv2.split(origins), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
            )  # type: ignore[call-overload]
            self.changes.append(float(np.abs(small - carried).mean()))
        self._previous = grey, small
