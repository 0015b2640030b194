"""The optional TCP listener, for the page and for other computers."""

import errno
import socket
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address

from ..errors import InputError, OperationError
from .limits import STALLED_BYTES
from .tokens import Tokens


class AddressMissing(OperationError):
    """The computer has no such address now. A network that starts late may bring it."""


@dataclass(frozen=True)
class Tcp:
    address: IPv4Address | IPv6Address
    port: int
    tokens: Tokens | None  # None: the service makes one
    host_names: Sequence[str]

    @classmethod
    def parse(cls, typed: str, tokens: Tokens | None = None, host_names: Sequence[str] = ()) -> "Tcp":
        address, port = _address_and_port(typed)
        if not address.is_loopback and not tokens:
            raise InputError(f"--http {typed} can be reached from other computers, so it needs --tokens FILE")
        return cls(address, port, tokens, host_names)

    def listen(self) -> socket.socket:
        family = socket.AF_INET6 if self.address.version == 6 else socket.AF_INET
        try:
            listener = socket.create_server((str(self.address), self.port), family=family)
        except OSError as error:
            if error.errno == errno.EADDRNOTAVAIL:
                raise AddressMissing(f"this computer does not have the address {self.address}") from None
            raise OperationError(f"cannot listen on port {self.port}: {error.strerror}") from None
        # Otherwise the kernel would keep minutes of old statuses for a stalled client.
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, STALLED_BYTES)
        return listener


def page_url(listener: socket.socket, token: str = "") -> str:
    address, port, *_ = listener.getsockname()
    host = f"[{address}]" if ":" in address else address
    return f"http://{host}:{port}/#token={token}" if token else f"http://{host}:{port}/"


def _address_and_port(typed: str) -> tuple[IPv4Address | IPv6Address, int]:
    host, _, port = typed.rpartition(":")
    with suppress(ValueError):
        if 0 <= int(port) <= 65_535:
            return ip_address("127.0.0.1" if host in ("", "localhost") else host.strip("[]")), int(port)
    raise InputError(f"--http {typed!r} must be PORT or IP_ADDRESS:PORT, such as 8080 or 192.168.4.1:8080")
