"""Sharing a socket's connections or streams, so that no client can take them all."""

import asyncio
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple


class Client(NamedTuple):
    party: Hashable  # a token, or a user of the Unix socket; None until it has shown who it is
    member: Hashable  # an address, or a process


class Places:
    """When all are taken, whoever holds the most gives one up: first among parties, then within one."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._holders: dict[asyncio.BaseTransport, Client] = {}  # oldest first

    def take(self, transport: asyncio.BaseTransport, client: Client) -> asyncio.BaseTransport | None:
        """Returns the connection that must give way, if one must."""
        self._holders[transport] = client
        if len(self._holders) > self._count:
            self._holders = {each: holder for each, holder in self._holders.items() if not each.is_closing()}
        if len(self._holders) <= self._count:
            return None
        crowd = list(self._holders)
        for part in range(len(client)):
            most, _ = Counter(self._holders[each][part] for each in crowd).most_common(1)[0]
            crowd = [each for each in crowd if self._holders[each][part] == most]
        return crowd[0]

    def holder(self, transport: asyncio.BaseTransport) -> Client:
        return self._holders[transport]

    def leave(self, transport: asyncio.BaseTransport) -> None:
        self._holders.pop(transport, None)
