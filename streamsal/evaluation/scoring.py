"""Running a method, or reading another program's maps, over a data set."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from streamsal.analysis.analyser import Analyser
from streamsal.errors import SourceError
from streamsal.evaluation.datasets import Sample, pictures_by_frame, read_grey
from streamsal.evaluation.measures import Flicker, Scores, score
from streamsal.image.picture import scaled_size
from streamsal.jobs.feed import Feed
from streamsal.kernels.arrays import Bytes
from streamsal.settings import ReadSettings

MEASURES = {
    "max_f": "Max F",
    "adaptive_precision": "Ad. P",
    "adaptive_recall": "Ad. R",
    "adaptive_f": "Ad. F",
    "mae": "MAE",
    "auc": "AUC",
    "s_measure": "S",
    "j": "J",
    "flicker": "Flicker",
}
_THUMBNAIL_WIDTH = 160


class Mapped(NamedTuple):
    number: int
    image: Bytes
    saliency: Bytes


MapMaker = Callable[[Sample], Iterator[Mapped]]


def computed_maps(analyser: Analyser) -> MapMaker:
    def maps(item: Sample) -> Iterator[Mapped]:
        analyser.reset()
        with Feed(item.source, ReadSettings()) as feed:
            for frame in feed.analysed(lambda: analyser):
                yield Mapped(frame.index, frame.image, frame.saliency)

    return maps


def stored_maps(folder: Path) -> MapMaker:
    """Maps that are laid out as the masks are. Those of another size are scaled."""

    def maps(item: Sample) -> Iterator[Mapped]:
        paths = pictures_by_frame(folder, item.name, clip=item.clip)
        if missing := item.masks.keys() - paths.keys():
            place = f"{item.name}, frame {min(missing)}" if item.clip else item.name
            raise SourceError(f"{folder} has no map for {place}.")
        with Feed(item.source, ReadSettings()) as feed:
            for frame in feed.decoded():
                if frame.index in paths:
                    saliency = cv2.resize(
                        read_grey(paths[frame.index]), (frame.picture.width, frame.picture.height)
                    )
                    yield Mapped(frame.index, frame.picture.packed(), np.asarray(saliency, np.uint8))

    return maps


class ItemResult(NamedTuple):
    scores: Scores
    flicker: float | None
    thumbnails: tuple[Bytes, Bytes, Bytes]
    """Picture, mask and map of a frame near the middle."""


def score_item(item: Sample, maker: MapMaker) -> ItemResult | None:
    """The mean over the item's frames whose masks are not empty, or None if there are none."""
    scores, flicker, thumbnails, previous = [], Flicker(), None, -1
    middle = sorted(item.masks)[len(item.masks) // 2]
    for number, image, saliency in maker(item):
        if item.clip and number == previous + 1:
            flicker.add(image, saliency)
            previous = number
        if number not in item.masks:
            continue
        grey = read_grey(item.masks[number])
        if grey.shape != saliency.shape:
            raise SourceError(
                f"{item.masks[number]} is not the size of its picture, {image.shape[1]}x{image.shape[0]}."
            )
        if (mask := grey > 127).any():
            scores.append(score(saliency, mask))
            if thumbnails is None or number == middle:
                thumbnails = _thumbnail(image), _thumbnail(grey), _thumbnail(saliency)
    if thumbnails is None:
        return None
    return ItemResult(
        Scores.mean(scores), float(np.mean(flicker.changes)) if flicker.changes else None, thumbnails
    )


def _thumbnail(image: Bytes) -> Bytes:
    size = scaled_size(image.shape[1], image.shape[0], _THUMBNAIL_WIDTH / max(image.shape[:2]))
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)


@dataclass
class Evaluation:
    """One method's results. Clips are averaged one by one, and then together."""

    items: dict[str, ItemResult] = field(default_factory=dict)

    def add(self, item: Sample, maker: MapMaker) -> None:
        if result := score_item(item, maker):
            self.items[item.name] = result

    @property
    def scores(self) -> Scores:
        if not self.items:
            raise SourceError("Every mask is empty. A mask is true above 127.")
        return Scores.mean([result.scores for result in self.items.values()])

    def summary(self) -> dict[str, float]:
        scores = self.scores
        summary = {name: float(getattr(scores, name)) for name in MEASURES if name != "flicker"}
        flickers = [result.flicker for result in self.items.values() if result.flicker is not None]
        return summary | ({"flicker": float(np.mean(flickers))} if flickers else {})
