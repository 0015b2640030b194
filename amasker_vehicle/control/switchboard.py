"""The one place where switches change."""

import asyncio
from dataclasses import replace

from ..engine.controls import Controls
from ..errors import InputError
from ..layout.model import Layout
from . import rules
from .access import FULL_ACCESS, Grant
from .media import LINES, holders, line_notes, open_line_notes
from .messages import SeatChange
from .notes import newcomer_notes
from .presets import Preset, with_preset
from .store import Store


class Impossible(InputError):
    """The request is well formed, but the cabin is in no state for it."""


class Switchboard:
    """Changed on the asyncio thread. Any thread may read `controls`, which is replaced and never altered.

    Each change returns its notes once it is on disk. The audio does not wait for that.
    """

    def __init__(self, layout: Layout, store: Store) -> None:
        self.layout = layout
        self.controls = store.load()
        self._store = store
        self._saving = asyncio.Lock()

    @property
    def warnings(self) -> list[str]:
        return [self._store.warning] if self._store.warning else []

    async def change_seats(
        self, names: tuple[str, ...], change: SeatChange, grant: Grant = FULL_ACCESS
    ) -> list[str]:
        grant.check_seat_change(names, change)
        drivers = [seat.name for seat in self.layout.seats if seat.driver and seat.name in names]
        if drivers and change.occupied is False:
            raise Impossible(f"{drivers[0]} is the driver's seat, which is never empty")
        switches = change.model_dump(exclude_none=True)
        if change.zone:
            switches["zone"] = rules.zone_called(self.controls, change.zone, names)
        wanted = self.controls
        for line in filter(switches.get, LINES):
            if not getattr(self.layout, line):
                raise Impossible(f"the layout has no [{line}] table, which says where its sound goes")
            earlier = holders(wanted, line)
            grant.check_intrusion(earlier)
            wanted = rules.with_switches(wanted, earlier, **{line: False})
        notes = await self._apply(rules.with_switches(wanted, names, **switches), grant)
        return notes + line_notes(self.layout, self.controls, names, change)

    async def accept(
        self, names: tuple[str, ...], newcomers: list[str] | None, grant: Grant = FULL_ACCESS
    ) -> list[str]:
        grant.check_seats(names)
        wanted = self.controls
        named = {seat for name in newcomers or () for seat in rules.seats_called(wanted, name)}
        for seat in self.controls.seats:
            if seat.name in names:
                waiting = frozenset() if newcomers is None else seat.unaccepted - named
                wanted = rules.with_switches(wanted, [seat.name], unaccepted=waiting)
        if wanted == self.controls:
            return [f"nobody was waiting for {', '.join(names)} to accept"]
        return await self._apply(wanted, grant)

    async def mute(self, muted: bool, grant: Grant = FULL_ACCESS) -> list[str]:
        wanted = replace(self.controls, muted=muted)
        notes = await self._apply(wanted, FULL_ACCESS if grant.may_mute else grant)
        return notes + open_line_notes(wanted) if muted else notes

    async def choose(self, preset: Preset, grant: Grant = FULL_ACCESS) -> list[str]:
        grant.check_seats(self.layout.seat_names)
        notes = await self._apply(with_preset(self.layout, self.controls, preset), grant)
        return notes + open_line_notes(self.controls)

    async def reset(self, grant: Grant = FULL_ACCESS) -> list[str]:
        grant.check_seats(self.layout.seat_names)
        defaults = Controls.from_layout(self.layout)
        # A seat that the layout makes private still decides who shares its conversation.
        pairs = zip(defaults.seats, self.controls.seats, strict=True)
        seats = tuple(replace(default, unaccepted=seat.unaccepted) for default, seat in pairs)
        return await self._apply(replace(defaults, seats=seats), grant)

    async def adopt(self, layout: Layout) -> None:
        """For a reloaded layout with the same seats."""
        self.layout = layout
        await self._apply(self._store.rebase(self.controls, layout), FULL_ACCESS)

    async def _apply(self, wanted: Controls, grant: Grant) -> list[str]:
        before = self.controls
        after = rules.hold_newcomers(before, wanted)
        grant.check_intrusion(rules.disturbed_by(before, after))
        self.controls = rules.with_cues(before, after)
        if self.controls != before or self.warnings:
            await asyncio.shield(self._save())  # a client that hangs up must not cancel it
        return newcomer_notes(before, after) + self.warnings

    async def _save(self) -> None:
        async with self._saving:
            await asyncio.to_thread(self._store.save, self.controls)
