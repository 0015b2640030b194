"""Streaming the same bytes to many clients, none of which can hold up another."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import cast

from aiohttp import web

from .limits import STALLED_BYTES


class Broadcast:
    """Calls `next_chunk` once a tick while anybody listens."""

    def __init__(self, content_type: str, next_chunk: Callable[[], bytes], tick_s: float) -> None:
        self._content_type, self._next_chunk, self._tick_s = content_type, next_chunk, tick_s
        self._clients: dict[web.StreamResponse, asyncio.Transport] = {}
        self._ticking: asyncio.Task[None] | None = None

    async def stream(self, request: web.Request) -> web.StreamResponse:
        transport = cast(asyncio.Transport, request.transport)
        response = web.StreamResponse(headers={"Content-Type": self._content_type})
        await response.prepare(request)
        self._clients[response] = transport
        if not self._ticking or self._ticking.done():
            self._ticking = asyncio.create_task(self._tick())
        try:
            await asyncio.shield(self._ticking)  # aiohttp cancels this wait when the client leaves
        finally:
            del self._clients[response]
        return response

    async def _tick(self) -> None:
        while self._clients:
            due_s, chunk = monotonic() + self._tick_s, self._next_chunk()
            for response, transport in list(self._clients.items()):
                if response not in self._clients:
                    continue
                if transport.get_write_buffer_size() > STALLED_BYTES:
                    transport.abort()
                elif chunk:
                    with suppress(ConnectionError):
                        await response.write(chunk)
                    await asyncio.sleep(0)  # keeps each turn of the loop short enough for a gap in the audio
            await asyncio.sleep(due_s - monotonic())
