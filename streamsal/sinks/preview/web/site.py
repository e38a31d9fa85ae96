"""The addresses of the page, and who may use them.

Everything lies under /KEY/. The page has one WebSocket, `live`. Down it go JPEGs, and its status as JSON. Up
it go "next" for each JPEG that was drawn, and orders as JSON.
"""

import asyncio
import json
import math
import secrets
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import cv2
from aiohttp import WSMsgType, web

from streamsal.pipeline.report import Report
from streamsal.sinks.preview.player import Player
from streamsal.sinks.preview.web.broadcast import Broadcast
from streamsal.sinks.preview.web.status import StatusTeller

MOST_VIEWERS = 16
_PATIENCE_SECONDS = 30
"""A viewer who takes nothing for this long gives up its place."""
_STATUS_SECONDS = 0.25
_PICTURES_UNDER_WAY = 3
"""More would queue up on a slow connection, and fewer would idle on a distant one."""
_LONGEST_ORDER = 1024
_FILES = {"": "text/html", "page.css": "text/css", "page.js": "text/javascript"}
_PRIVATE = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; "
        "style-src 'self' 'unsafe-inline'"  # A browser lays the bare picture out with styles of its own.
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_PART = b"--frame\r\nContent-Type: image/jpeg\r\n"

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class Site:
    def __init__(self, report: Report) -> None:
        self.key, self.broadcast = secrets.token_urlsafe(16), Broadcast()
        self.player: Player[Any] | None = None
        self.visited, self.empty = threading.Event(), asyncio.Event()
        self.empty.set()
        self._teller, self._viewers = StatusTeller(report), 0
        self._snapping = asyncio.Lock()
        self.application = web.Application(middlewares=[self._admitted])
        self.application.on_response_prepare.append(_mark_private)
        handlers = {"live": self._live, "picture": self._bare_picture, "snapshot.png": self._snapshot}
        for name, handler in (handlers | dict.fromkeys(_FILES, _file)).items():
            self.application.router.add_get(f"/{{key}}/{name}", handler, allow_head=False)

    @web.middleware
    async def _admitted(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        key, slash, _ = request.raw_path[1:].partition("/")
        if not (key.isascii() and secrets.compare_digest(key, self.key)):
            raise web.HTTPForbidden(text="Use the whole address that streamsal printed, with its key.")
        # A browser lets any site open a WebSocket, but says which site that is.
        if "Origin" in request.headers and urlsplit(request.headers["Origin"]).netloc != request.host:
            raise web.HTTPForbidden(text="Other sites cannot use this page.")
        if not slash:
            raise web.HTTPFound(f"/{self.key}/")
        return await handler(request)

    @contextmanager
    def _seat(self, request: web.Request) -> Iterator[None]:
        if self._viewers >= MOST_VIEWERS:
            raise web.HTTPServiceUnavailable(text=f"There are {MOST_VIEWERS} viewers, which is the limit.")
        self._viewers += 1
        self.visited.set()
        self.empty.clear()
        transport = request.transport
        try:
            with suppress(ConnectionError, TimeoutError):
                yield
        finally:
            self._viewers -= 1
            if not self._viewers:
                self.empty.set()
            if transport and transport.get_write_buffer_size():  # Closing would wait for that to be read.
                transport.abort()

    async def _bare_picture(self, request: web.Request) -> web.StreamResponse:
        """Motion JPEG. A browser draws a picture when it sees the next begin, so each is sent with that."""
        response = web.StreamResponse(headers={"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
        with self._seat(request):
            await response.prepare(request)
            await response.write(_PART)
            async for shown in self.broadcast.pictures():
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await response.write(
                        b"Content-Length: %d\r\n\r\n%b\r\n%b" % (len(shown.jpeg), shown.jpeg, _PART)
                    )
                shown.note_sent()
        return response

    async def _snapshot(self, request: web.Request) -> web.Response:
        async with self._snapping:
            if not (shown := self.broadcast.newest):
                raise web.HTTPNotFound(text="There is no picture yet.")
            png = await asyncio.to_thread(lambda: cv2.imencode(".png", shown.rendered.picture.packed())[1])
        return web.Response(body=png.tobytes(), content_type="image/png")

    async def _live(self, request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(
            heartbeat=_PATIENCE_SECONDS * 2 / 3, compress=False, max_msg_size=_LONGEST_ORDER
        )
        room = asyncio.BoundedSemaphore(_PICTURES_UNDER_WAY)
        with self._seat(request):
            await socket.prepare(request)
            sending = asyncio.create_task(self._send(socket, room))
            try:
                async for message in socket:
                    with suppress(ValueError, TypeError, OverflowError):  # What makes no sense is ignored.
                        if message.data == "next":
                            room.release()
                        elif message.type is WSMsgType.TEXT:
                            self._obey(**json.loads(message.data))
            finally:
                sending.cancel()
        return socket

    async def _send(self, socket: web.WebSocketResponse, room: asyncio.Semaphore) -> None:
        async def pictures() -> None:
            await room.acquire()
            async for shown in self.broadcast.pictures():
                await socket.send_bytes(shown.jpeg)
                shown.note_sent()
                await room.acquire()

        async def statuses() -> None:
            while not self.broadcast.ended.is_set():
                await socket.send_json(self._teller.status(self.player, ended=False))
                await asyncio.sleep(_STATUS_SECONDS)
            await socket.send_json(self._teller.status(self.player, ended=True))

        await asyncio.gather(pictures(), statuses(), return_exceptions=True)
        await socket.close()

    def _obey(self, key: str = "", control: str = "", value: Any = None, drag: Any = ()) -> None:
        if self.player is None:
            return
        if key:
            self.player.press(key)
        elif control:
            self.player.change(control, value)
        elif len(drag) == 4 and all(map(math.isfinite, drag)):
            self.player.point(tuple(drag))


async def _file(request: web.Request) -> web.Response:
    name = request.path.rpartition("/")[2]
    text = files(__package__).joinpath(name or "page.html").read_text("utf-8")
    return web.Response(text=text, content_type=_FILES[name])


async def _mark_private(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_PRIVATE)
