"""How much a client may ask of the service."""

from collections import Counter
from collections.abc import Hashable

LARGEST_BODY_BYTES = 4096
MOST_REQUESTS_A_SECOND = 100  # for each client
MOST_CONNECTIONS = 64  # on the Unix socket, and as many again on TCP
MOST_STREAMS = 32  # likewise
IDLE_TIMEOUT_S = 15
BODY_TIMEOUT_S = 2
# A stream with this much unsent is dropped. It is under asyncio's 64 kB, at which a write would wait.
STALLED_BYTES = 32_768


class RateLimit:
    def __init__(self) -> None:
        self._second = 0
        self._counts: Counter[Hashable] = Counter()

    def allows(self, client: Hashable, now_s: float) -> bool:
        if int(now_s) != self._second:
            self._second = int(now_s)
            self._counts.clear()
        self._counts[client] += 1
        return self._counts[client] <= MOST_REQUESTS_A_SECOND
