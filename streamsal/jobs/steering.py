"""`--follow` and `--ignore` for one pass over a source."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from streamsal.analysis.following.follower import Follower
from streamsal.settings import JobSettings
from streamsal.sources.description import SourceInfo


@contextmanager
def steered(settings: JobSettings, source: SourceInfo, note: Callable[[str], object]) -> Iterator[Follower]:
    """Refuse places that the source cannot have. Afterwards, tell of any whose time never came."""
    settings.steering.check(source.width, source.height, settings.reading.start, source.end)
    follower = Follower(settings.steering.follow, note)
    yield follower
    for place in follower.unreached:
        note(f"{place} was not followed: there was no picture at that time or after it.")
