"""What `bench` times: each method up to its full-size map, and each feature up to its picture."""

from collections.abc import Callable
from fractions import Fraction
from operator import attrgetter
from typing import NamedTuple

from streamsal.analysis.analyser import Analyser
from streamsal.analysis.following.follower import Follower
from streamsal.jobs.painter import Painter
from streamsal.options.parsing import parse_places
from streamsal.pipeline.timing import lap
from streamsal.reframing.framing import natural_size
from streamsal.reframing.live import LiveFramer
from streamsal.settings import VIEW_METHODS, AnalysisSettings, FeatureName, ReframeSettings, ViewSettings
from streamsal.sinks.preview.web.broadcast import jpeg_of
from streamsal.sinks.views import render
from streamsal.tracking.frame import Frame

_FOLLOWED = "18%,27%,27%,46%"
"""Where the drawn scene's disc begins."""
_UPRIGHT = Fraction(9, 16)


class Work(NamedTuple):
    analyser: Analyser
    finish: Callable[[Frame], object] = attrgetter("shared_map")


def feature_work(name: FeatureName) -> Work:
    """With the method that the feature has by default."""
    match name:
        case "follow":
            follower = Follower(parse_places(_FOLLOWED), lambda _: None)
            return Work(Analyser(AnalysisSettings(), follower=follower))
        case "blur":
            view = ViewSettings(view="blur")
            return Work(Analyser(AnalysisSettings(VIEW_METHODS[name])), lambda frame: render(frame, view))
        case "stack":
            return Work(Analyser(AnalysisSettings(), coarse_only=True), _stacker())
        case "page":
            return Work(Analyser(AnalysisSettings()), _encode_for_the_page)


def _stacker() -> Callable[[Frame], object]:
    framer = LiveFramer(ReframeSettings(aspect=_UPRIGHT, mode="stack"), float(_UPRIGHT))

    def stack(frame: Frame) -> None:
        size = natural_size(frame.estimate.content, float(_UPRIGHT))
        Painter(size, split=False).draw(framer.framed(frame))

    return stack


def _encode_for_the_page(frame: Frame) -> None:
    jpeg_of(render(frame, ViewSettings()).picture)
    lap("jpeg")
