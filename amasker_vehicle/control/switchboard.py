"""The running service's switches: each change is logged and saved."""

import asyncio
import logging
from collections.abc import Callable, Iterator

from ..engine.controls import ButtonEvent, Controls
from ..layout.model import Layout
from .store import Store
from .switches import Switches

log = logging.getLogger(__name__)

SAVE_RETRY_S = 5.0
# Not the intercom, which would tell when somebody spoke.
_LOGGED = (
    "zone",
    "private",
    "focus",
    "level",
    "occupied",
    "relay",
    "relay_db",
    "sound",
    "bed",
    "call",
    "assistant",
    "unaccepted",
)


class Switchboard:
    """Changed on the asyncio thread. Any thread may read `controls`."""

    def __init__(self, layout: Layout, store: Store) -> None:
        self.switches = Switches(layout, store.load())
        self._store = store
        self._saving = asyncio.Lock()

    @property
    def layout(self) -> Layout:
        return self.switches.layout

    @property
    def controls(self) -> Controls:
        return self.switches.controls

    @property
    def warnings(self) -> list[str]:
        return self._store.warnings

    async def do(self, change: Callable[[Switches], list[str]]) -> list[str]:
        """Makes the change at once, and returns its notes once it is on disk. The audio does not wait."""
        before = self.controls
        notes = change(self.switches)
        for line in _log_lines(before, self.controls):
            log.info("%s", line)
        if self.controls != before or self.warnings:
            await asyncio.shield(self._save())  # a client that hangs up must not cancel it
        return notes + self.warnings

    async def press(self, button: ButtonEvent) -> None:
        await self.do(lambda switches: switches.press(button))

    async def door_moved(self) -> None:
        await self.do(Switches.door_moved)

    async def adopt(self, layout: Layout) -> None:
        """For a reloaded layout with the same seats."""
        await self.do(lambda switches: switches.adopt(layout, self._store.rebase(self.controls, layout)))

    async def keep_saving(self) -> None:
        """A folder that can be written again must not keep switches that are out of date."""
        while True:
            await asyncio.sleep(SAVE_RETRY_S)
            if self._store.unsaved:
                await self._save()

    async def _save(self) -> None:
        async with self._saving:
            await asyncio.to_thread(self._store.save, self.controls)


def _log_lines(before: Controls, after: Controls) -> Iterator[str]:
    if after.muted != before.muted:
        yield f"switch.muted: {_in_words(after.muted)}"
    for old, new in zip(before.seats, after.seats, strict=True):
        for key in _LOGGED:
            if getattr(new, key) != getattr(old, key):
                yield f"switch.{key}: {new.name} {_in_words(getattr(new, key))}"


def _in_words(value: object) -> str:
    if isinstance(value, frozenset):
        return ", ".join(sorted(value)) or "nobody"
    return ("on" if value else "off") if isinstance(value, bool) else str(value)
