"""Fitting other threads' work into the gaps between periods.

The threads share the GIL, and the audio thread lets go of it in every kernel. A request that is being
served at that moment would get it each time, and would add its whole cost to the period's.
"""

import math
import selectors
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

_ROOM_S = 0.0012  # for the longest usual turn of the event loop
_PATIENCE_PERIODS = 2
_LEAST_TURN_S = 0.0003  # so that long work ends even where the periods leave no gap


class Gaps:
    def __init__(self, period_s: float) -> None:
        self._period_s = period_s
        self._read_s = self._gap_ends_s = -math.inf
        self._waiters: deque[threading.Lock] = deque()

    def period_read(self, now_s: float) -> None:
        self._read_s, self._gap_ends_s = now_s, -math.inf

    def period_done(self) -> None:
        self._gap_ends_s = self._read_s + self._period_s - _ROOM_S
        while self._waiters:
            self._waiters.popleft().release()

    def wait(self) -> None:
        """Returns in a gap, or when the audio has stopped or is late, so it waits two periods at most."""
        now_s, late_s = monotonic(), self._read_s + _PATIENCE_PERIODS * self._period_s
        if self._gap_ends_s < now_s < late_s:
            (waiter := threading.Lock()).acquire()
            self._waiters.append(waiter)
            if self._gap_ends_s < now_s:  # the gap may have begun meanwhile
                waiter.acquire(timeout=late_s - now_s)

    @contextmanager
    def confining(self) -> Iterator[None]:
        """Holds this thread back at each call or return outside a gap, for work that knows of no gaps."""
        turn_ends_s = 0.0

        def give_way(*_: object) -> None:
            nonlocal turn_ends_s
            if monotonic() > turn_ends_s:
                self.wait()
                turn_ends_s = max(self._gap_ends_s, monotonic() + _LEAST_TURN_S)

        sys.setprofile(give_way)
        try:
            yield
        finally:
            sys.setprofile(None)


class GapSelector(selectors.DefaultSelector):
    """Holds each turn of an event loop back until a gap."""

    def __init__(self, gaps: Gaps) -> None:
        super().__init__()
        self._gaps = gaps

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        ready = super().select(timeout)
        self._gaps.wait()
        return ready
