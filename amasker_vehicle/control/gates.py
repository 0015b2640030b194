"""Who gets in, on each kind of socket."""

import asyncio
import socket
import struct
from collections.abc import Iterable, Mapping
from ipaddress import ip_address
from typing import Protocol

from aiohttp import hdrs, web
from yarl import URL

from .access import FULL_ACCESS, Forbidden, Grant
from .places import Client
from .tokens import Tokens

_PEER_CREDENTIALS = struct.Struct("iII")  # process, user and group


class Gate(Protocol):
    def client(self, transport: asyncio.BaseTransport, headers: Mapping[str, str]) -> Client:
        """Whose allowance a connection or a request comes out of."""

    def admit(self, request: web.Request) -> Grant: ...


class UnixGate:
    """The socket's permissions have already decided, and no browser can reach it."""

    def client(self, transport: asyncio.BaseTransport, headers: Mapping[str, str]) -> Client:
        link = transport.get_extra_info("socket")
        credentials = link.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _PEER_CREDENTIALS.size)
        process, user, _ = _PEER_CREDENTIALS.unpack(credentials)
        return Client(user, process)

    def admit(self, request: web.Request) -> Grant:
        return FULL_ACCESS


class TcpGate:
    def __init__(self, tokens: Tokens, host_names: Iterable[str]) -> None:
        self._tokens = tokens
        self._host_names = {name.lower() for name in host_names}

    def client(self, transport: asyncio.BaseTransport, headers: Mapping[str, str]) -> Client:
        token, (address, *_) = _bearer(headers), transport.get_extra_info("peername") or [None]
        return Client(token if self._tokens.grant(token) else None, address)

    def admit(self, request: web.Request) -> Grant:
        host = request.headers.get(hdrs.HOST, "").lower()
        if not self._is_own_host(request, host):
            raise Forbidden("the Host header names another server; `run --http-host` adds a name")
        # https is for a proxy in front of the service.
        if request.headers.get(hdrs.ORIGIN) not in (None, f"http://{host}", f"https://{host}"):
            raise Forbidden("requests from other web origins are refused")
        if is_page_file(request):
            return FULL_ACCESS
        if request.headers.get("Sec-Fetch-Site") not in (None, "same-origin", "none"):
            raise Forbidden("requests from other web origins are refused")
        if grant := self._tokens.grant(_bearer(request.headers)):
            grant.check_path(request.path)
            return grant
        raise web.HTTPUnauthorized(text="a valid token is needed", headers={hdrs.WWW_AUTHENTICATE: "Bearer"})

    def _is_own_host(self, request: web.Request, host: str) -> bool:
        """A name that somebody else's DNS controls could be pointed at this address, so none is trusted."""
        address = request.get_extra_info("sockname", ("0.0.0.0",))[0]
        own = {address, "localhost"} if ip_address(address).is_loopback else {address}
        try:
            return URL.build(scheme="http", authority=host).host in own | self._host_names
        except ValueError:
            return False


def is_page_file(request: web.Request) -> bool:
    """They hold nothing of this car, and a browser asks for them with no token."""
    return not request.path.startswith("/v1/")


def _bearer(headers: Mapping[str, str]) -> str:
    scheme, _, token = headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    return token if scheme.lower() == "bearer" else ""
