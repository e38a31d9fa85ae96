"""A pool of threads that also works for a caller whose own thread outlives the main one."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any

from streamsal.pipeline.stopping import settle


class Workers(ThreadPoolExecutor):
    def submit[Result](
        self, work: Callable[..., Result], /, *arguments: Any, **keywords: Any
    ) -> Future[Result]:
        """Once the main thread has ended an executor refuses work, which is then done here."""
        try:
            return super().submit(work, *arguments, **keywords)
        except RuntimeError:
            settle(future := Future[Result](), partial(work, *arguments, **keywords))
            return future
