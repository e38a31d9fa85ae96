"""The page as a screen, served from a thread of its own."""

import asyncio
import logging
import os
import socket
import threading
from contextlib import suppress
from typing import Any

from aiohttp import web

from streamsal.errors import OutputError
from streamsal.image.drawing import Rendered
from streamsal.pipeline.report import Report
from streamsal.pipeline.stopping import POLL_SECONDS, check
from streamsal.sinks.preview.player import Player
from streamsal.sinks.preview.web.broadcast import Shown
from streamsal.sinks.preview.web.site import Site

_EVERY_ADDRESS = "0.0.0.0", "::"
_FAREWELL_SECONDS = 0.5
_IDLE_SECONDS = 15
_SEND_BUFFER = 256 * 1024
"""Bytes. The system would let seconds of pictures queue up for a slow viewer."""
_SILENT = logging.Logger(__name__, logging.CRITICAL)
"""A stranger's malformed request must not print a traceback."""


class PageServer:
    def __init__(self, host: str, port: int, report: Report) -> None:
        self._served, self._site = report.served, Site(report)
        self._shown: Rendered | None = None
        self._listener, self.guessed_its_name = _listening(host, port), host in _EVERY_ADDRESS
        self.address = f"http://{_reachable(host)}:{self._listener.getsockname()[1]}/{self._site.key}/"
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="streamsal-page", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve())

    async def _serve(self) -> None:
        runner = web.AppRunner(
            self._site.application,
            access_log=None,  # It would hold the key.
            logger=_SILENT,
            handler_cancellation=True,
            keepalive_timeout=_IDLE_SECONDS,
            shutdown_timeout=POLL_SECONDS,
        )
        await runner.setup()
        await web.SockSite(runner, self._listener).start()
        await self._site.broadcast.ended.wait()
        with suppress(TimeoutError):  # Viewers get the last picture, and hear that it was.
            await asyncio.wait_for(self._site.empty.wait(), _FAREWELL_SECONDS)
        await runner.cleanup()

    def connect(self, player: Player[Any]) -> None:
        self._site.player = player

    def await_viewer(self, stop: threading.Event) -> None:
        while not self._site.visited.wait(POLL_SECONDS):
            check(stop)

    def show(self, rendered: Rendered, arrived: float | None) -> None:
        if rendered is not self._shown:
            self._shown = rendered
            self._loop.call_soon_threadsafe(self._site.broadcast.show, Shown(rendered, arrived, self._served))

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._site.broadcast.end)
        self._thread.join()


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = "the host is unknown" if (error.errno or 0) <= 0 else os.strerror(error.errno or 0)
        raise OutputError(f"Cannot serve at {host}:{port}: {cause}. Port 0 takes a free one.") from None
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER)
    return listener


def _reachable(host: str) -> str:
    """As a browser takes it."""
    return socket.gethostname() if host in _EVERY_ADDRESS else f"[{host}]" if ":" in host else host
