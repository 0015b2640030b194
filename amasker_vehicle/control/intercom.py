"""Hold-to-talk from a screen. It closes unless it is renewed, so a lost connection cannot leave it open."""

import asyncio
from collections import deque

from .access import Grant
from .messages import IntercomHold
from .switches import Switches

LEASE_S = 2.0
_REMEMBERED_RELEASES = 64


class Intercom:
    """It is neither saved nor logged."""

    def __init__(self, switches: Switches) -> None:
        self._switches = switches
        self._leases: dict[str, asyncio.TimerHandle] = {}
        self._released: deque[tuple[tuple[str, ...], int]] = deque(maxlen=_REMEMBERED_RELEASES)

    def hold(self, names: tuple[str, ...], hold: IntercomHold, grant: Grant) -> list[str]:
        if hold.held and (names, hold.press) in self._released:
            return []  # a renewal that its own release has overtaken
        notes = self._switches.hold_intercom(names, hold.held, grant)
        if not hold.held and hold.press is not None:
            self._released.append((names, hold.press))
        for name in names:
            if lease := self._leases.pop(name, None):
                lease.cancel()
            if hold.held:
                loop = asyncio.get_running_loop()
                self._leases[name] = loop.call_later(LEASE_S, self._switches.close_intercom, name)
        return notes
