"""One description of each endpoint, from which both its route and its OpenAPI entry are made."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pydantic_core
from aiohttp import web
from pydantic import BaseModel

from .access import Grant
from .limits import BODY_TIMEOUT_S

GRANT = web.RequestKey("grant", Grant)


@dataclass(frozen=True)
class Endpoint:
    """The handler takes the request, then the parsed body if there is one. Its docstring is the summary."""

    method: str
    path: str
    handler: Callable[..., Awaitable[Any]]
    gives: type | str  # the type of a JSON answer, or the media type of a stream
    takes: type[BaseModel] | None = None
    parameters: Mapping[str, dict[str, Any]] = field(default_factory=dict)  # schemas of the path's parts
    query: type[BaseModel] | None = None  # which the handler reads for itself

    async def respond(self, request: web.Request) -> web.StreamResponse:
        if self.takes:
            answer = await self.handler(request, self.takes.model_validate_json(await _body(request)))
        else:
            answer = await self.handler(request)
        return answer if isinstance(answer, web.StreamResponse) else json_response(answer)


async def _body(request: web.Request) -> bytes:
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            return await request.read()
    except TimeoutError:
        raise web.HTTPRequestTimeout(text=f"the body must arrive within {BODY_TIMEOUT_S} s") from None


def to_json(value: object) -> bytes:
    return pydantic_core.to_json(value, inf_nan_mode="null")


def json_response(value: object, status: int = 200) -> web.Response:
    return web.Response(body=to_json(value), status=status, content_type="application/json")
