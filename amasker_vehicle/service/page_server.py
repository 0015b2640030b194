"""The page and the API on TCP. Masking never waits for the network."""

import asyncio
import logging
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from ..control.access import FULL_ACCESS
from ..control.endpoint import Endpoint
from ..control.gates import TcpGate
from ..control.server import serving
from ..control.static import page_routes
from ..control.tcp import AddressMissing, Tcp, page_url
from ..control.tokens import Tokens, default_token
from ..errors import OperationError
from ..layout.branding import Branding

log = logging.getLogger(__name__)

_RETRY_S = 1.0


class PageServer:
    def __init__(self, tcp: Tcp, state: Path, branding: Branding) -> None:
        """Raises OperationError if the port is taken or forbidden, which waiting does not mend."""
        self._tcp, self._page = tcp, page_routes(branding)
        self._listener: socket.socket | None = None
        self.warning: str | None = None
        with suppress(AddressMissing):
            self._listener = tcp.listen()
        self._token = "" if tcp.tokens else default_token(state)

    async def serve(self, endpoints: Sequence[Endpoint], on_page: Callable[[str], object] | None) -> None:
        """Until it is cancelled."""
        listener = self._listener or await self._listen_when_possible()
        gate = TcpGate(self._tcp.tokens or Tokens({self._token: FULL_ACCESS}), self._tcp.host_names)
        url = page_url(listener, self._token)
        async with serving(endpoints, listener, gate, self._page):
            log.info("the page is at %s", url)
            if on_page:
                on_page(url)
            await asyncio.Event().wait()

    def close(self) -> None:
        if self._listener:
            self._listener.close()

    async def _listen_when_possible(self) -> socket.socket:
        while not self._listener:
            try:
                self._listener, self.warning = self._tcp.listen(), None
            except OperationError as error:
                if (warning := f"the page is not up yet: {error}") != self.warning:
                    log.warning("page_waiting: %s", warning)
                self.warning = warning
                await asyncio.sleep(_RETRY_S)
        return self._listener
