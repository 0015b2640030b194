"""Serving the endpoints on a socket, within the limits."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, closing
from time import monotonic
from typing import cast

from aiohttp import hdrs, web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from . import limits
from .access import Forbidden
from .endpoint import GRANT, Endpoint, json_response
from .gates import Gate, is_page_file
from .messages import Problem, first_problem
from .places import Places
from .rules import Impossible, UnknownName

log = logging.getLogger(__name__)
# A client's malformed HTTP is answered with 400. It must not be able to fill the log as well.
log.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))

# Few enough that a flood of connections cannot displace a new one before its first request is read.
_ACCEPTS_A_TURN = 2
_HTTP_STATUS = {Forbidden: 403, UnknownName: 404, Impossible: 409}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@asynccontextmanager
async def serving(
    endpoints: Sequence[Endpoint], listener: socket.socket, gate: Gate, page: Sequence[web.RouteDef] = ()
) -> AsyncIterator[None]:
    """Each socket has limits of its own, so nothing on TCP can keep the commands out."""
    door = _Door(gate)
    app = web.Application(
        middlewares=[_problems_as_json, door.admit], client_max_size=limits.LARGEST_BODY_BYTES
    )
    app.on_response_prepare.append(_add_headers)
    app.add_routes(page)
    for endpoint in endpoints:
        respond = door.as_stream(endpoint.respond) if isinstance(endpoint.gives, str) else endpoint.respond
        # aiohttp's own pattern would not match an empty name, nor one with a brace.
        app.router.add_route(endpoint.method, endpoint.path.replace("}", ":[^/]*}"), respond)
    runner = web.AppRunner(
        app,
        access_log=None,
        logger=log,
        auto_decompress=False,
        handler_cancellation=True,
        keepalive_timeout=limits.IDLE_TIMEOUT_S,
        shutdown_timeout=0.1,
    )
    await runner.setup()
    try:
        http, loop = cast(web.Server, runner.server), asyncio.get_running_loop()
        server = await loop.create_server(
            lambda: _Arrival(http, door), sock=listener, backlog=_ACCEPTS_A_TURN
        )
        listener.listen()  # asyncio gave the kernel's queue that same small length
        with closing(server):
            yield
    finally:
        await runner.cleanup()


class _Door:
    """Applies the gate and the limits. aiohttp has no limits of its own."""

    def __init__(self, gate: Gate) -> None:
        self._gate, self._rate = gate, limits.RateLimit()
        self._connections, self._streams = Places(limits.MOST_CONNECTIONS), Places(limits.MOST_STREAMS)

    def let_in(self, transport: asyncio.BaseTransport) -> None:
        if displaced := self._connections.take(transport, self._gate.client(transport, {})):
            _cut(displaced)

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not (transport := request.transport) or transport.is_closing():
            raise web.HTTPRequestTimeout(text="the connection has closed")
        # The page's files cost no more than a refusal, and a limit on them would be shared by all who ask.
        if not is_page_file(request):
            client = self._gate.client(transport, request.headers)
            self._connections.take(transport, client)
            if not self._rate.allows(client, monotonic()):
                text = f"at most {limits.MOST_REQUESTS_A_SECOND} requests a second are answered"
                raise web.HTTPTooManyRequests(text=text, headers={hdrs.RETRY_AFTER: "1"})
        request[GRANT] = self._gate.admit(request)
        return await handler(request)

    def as_stream(self, handler: Handler) -> Handler:
        async def stream(request: web.Request) -> web.StreamResponse:
            transport = cast(asyncio.Transport, request.transport)
            client = self._connections.holder(transport)
            try:
                if displaced := self._streams.take(transport, client):
                    if self._streams.holder(displaced) == client:
                        raise web.HTTPTooManyRequests(
                            text=f"at most {limits.MOST_STREAMS} streams can be open"
                        )
                    _cut(displaced)
                return await handler(request)
            finally:
                self._streams.leave(transport)

        return stream


class _Arrival(asyncio.Protocol):
    """Shows each new connection to the door, and hands it to aiohttp."""

    def __init__(self, http: web.Server, door: _Door) -> None:
        self._http, self._door = http, door

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        handler = self._http()
        transport.set_protocol(handler)
        handler.connection_made(transport)
        self._door.let_in(transport)


def _cut(transport: asyncio.BaseTransport) -> None:
    cast(asyncio.Transport, transport).abort()  # closing would wait for a client that does not read


@web.middleware
async def _problems_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ValidationError as error:
        return json_response(Problem.of(first_problem(error)), 400)
    except (Forbidden, UnknownName, Impossible) as error:
        return json_response(Problem.of(error.args[0]), _HTTP_STATUS[type(error)])
    except web.HTTPError as error:
        response = json_response(Problem.of(error.text or error.reason), error.status)
        response.headers.update(
            {key: text for key, text in error.headers.items() if key != hdrs.CONTENT_TYPE}
        )
        return response


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
