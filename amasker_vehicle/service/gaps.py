"""Fitting the asyncio thread's work into the gaps between periods.

The two threads share the GIL, and the audio thread lets go of it in every kernel. A request that is being
served at that moment would get it each time, and would add its whole cost to the period's.
"""

import math
import selectors
import threading
from time import monotonic

_ROOM_S = 0.0012  # for the longest usual turn of the event loop
_PATIENCE_PERIODS = 2


class Gaps:
    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._read_s = self._gap_ends_s = -math.inf
        self._written = threading.Event()
        self._waiting = False

    def period_read(self, now_s: float) -> None:
        self._read_s, self._gap_ends_s = now_s, -math.inf

    def period_done(self) -> None:
        self._gap_ends_s = self._read_s + self._period_s - _ROOM_S
        if self._waiting:  # which is rare, and setting the event takes a lock
            self._written.set()

    def wait(self) -> None:
        """Returns in a gap, or when the audio has stopped or is late, so it waits two periods at most."""
        self._written.clear()
        self._waiting = True
        if (now_s := monotonic()) > self._gap_ends_s:
            self._written.wait(max(self._read_s + _PATIENCE_PERIODS * self._period_s - now_s, 0))
        self._waiting = False


class GapSelector(selectors.DefaultSelector):
    """Holds each turn of an event loop back until a gap."""

    def __init__(self, gaps: Gaps) -> None:
        super().__init__()
        self._gaps = gaps

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        ready = super().select(timeout)
        self._gaps.wait()
        return ready
