"""Every way in which the switches change, for the service and for simulated rides alike."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count

from ..engine.controls import ButtonEvent, Controls, SeatControls
from ..layout.model import Layout
from ..layout.names import find
from ..layout.sounds import sound_names
from . import consent, rules
from .access import FULL_ACCESS, Forbidden, Grant
from .media import LINES, holders, line_notes, open_line_notes
from .messages import SeatChange
from .notes import newcomer_notes
from .notices import notice
from .presets import presets, with_preset
from .rules import Impossible, with_switches


class Switches:
    """A change returns its notes, or raises and changes nothing. `controls` is replaced, never altered."""

    def __init__(self, layout: Layout, controls: Controls) -> None:
        self.layout, self.controls = layout, controls

    def set_seats(self, names: tuple[str, ...], change: SeatChange, grant: Grant = FULL_ACCESS) -> list[str]:
        grant.check_seat_change(names, change)
        if change.occupied is False and self._driver in names:
            raise Impossible(notice("driver_never_empty", seat=self._driver))
        switches = change.model_dump(exclude_none=True)
        if change.zone:
            switches["zone"] = rules.zone_called(self.controls, change.zone, names)
        if change.sound:
            switches["sound"] = rules.known_name(change.sound, sound_names(self.layout.sounds), "sound")
        wanted = with_switches(self.controls, names, **switches)
        for line in filter(switches.get, LINES):
            having = self._entitled_to(line, names, self._held(wanted, grant), grant)
            wanted = rules.only_at(wanted, **{line: having})
        notes = self._apply(self._held(wanted, grant), grant)
        return notes + line_notes(self.layout, self.controls, names, change)

    def accept(
        self, names: tuple[str, ...], newcomers: list[str] | None, grant: Grant = FULL_ACCESS
    ) -> list[str]:
        """`newcomers` are seats or zones. None stands for all that wait."""
        grant.check_seats(names)
        wanted = self.controls
        for seat, waiting in self._waiting_for(names, newcomers).items():
            wanted = with_switches(wanted, [seat.name], unaccepted=seat.unaccepted - waiting)
        if wanted == self.controls:
            return [notice("nobody_waiting", seats=names)]
        return self._apply(wanted, grant)

    def refuse(
        self, names: tuple[str, ...], newcomers: list[str] | None, grant: Grant = FULL_ACCESS
    ) -> list[str]:
        """The newcomer leaves, unless the zone is its own and the seat that refuses it is the visitor."""
        grant.check_seats(names)
        home = {seat.name: seat.zone for seat in self.layout.seats}
        leaving = {
            seat if home[newcomer] == seat.zone != home[seat.name] else self._seat(newcomer)
            for seat, waiting in self._waiting_for(names, newcomers).items()
            for newcomer in waiting
        }
        if not leaving:
            return [notice("nobody_waiting", seats=names)]
        wanted = self.controls
        for seat in filter(leaving.__contains__, self.controls.seats):
            zone = _unused_zone(wanted, seat.name) if home[seat.name] == seat.zone else home[seat.name]
            wanted = with_switches(wanted, [seat.name], zone=zone)
        return self._apply(self._held(wanted, grant), grant, may_join=True)

    def hold_intercom(self, names: tuple[str, ...], held: bool, grant: Grant = FULL_ACCESS) -> list[str]:
        grant.check_seats(names)
        passengers = [name for name in names if name != self._driver]
        if not passengers:
            raise Impossible(notice("no_intercom", seat=names[0]))
        return self._apply(with_switches(self.controls, passengers, intercom=held), grant)

    def close_intercom(self, name: str) -> None:
        self.controls = with_switches(self.controls, [name], intercom=False)

    def mute(self, muted: bool, grant: Grant = FULL_ACCESS) -> list[str]:
        if grant.may_mute:
            grant = replace(grant, seat=None)
        wanted = replace(self.controls, muted=muted, muted_by=grant.seat if muted else None)
        if grant.seat and muted and self.controls.muted:
            wanted = self.controls  # it stays the mute of whoever set it
        notes = self._apply(wanted, grant)
        return notes + open_line_notes(wanted) if muted else notes

    def choose(self, name: str, grant: Grant = FULL_ACCESS) -> list[str]:
        known = presets(self.layout)
        preset = known[rules.known_name(name, known, "preset")]
        grant.check_seats(self.layout.seat_names)
        notes = self._apply(with_preset(self.layout, self.controls, preset), grant)
        return notes + open_line_notes(self.controls)

    def reset(self, grant: Grant = FULL_ACCESS) -> list[str]:
        grant.check_seats(self.layout.seat_names)
        wanted = Controls.from_layout(self.layout)
        for default, seat in zip(wanted.seats, self.controls.seats, strict=True):
            if default.private and seat.private:  # it still decides who shares its conversation
                wanted = with_switches(wanted, [seat.name], unaccepted=seat.unaccepted)
        self._apply(self._held(wanted, grant), grant)
        return newcomer_notes(Controls.from_layout(self.layout), self.controls)

    def press(self, button: ButtonEvent) -> list[str]:
        """A zone's button serves the layout's zone, wherever its seats have moved. It turns on first."""

        def position(now: bool) -> bool:
            return not now if button.on is None else button.on

        if button.preset:
            return self.choose(button.preset)
        if button.action == "reset":
            return self.reset()
        if button.action == "mute":
            return self.mute(position(self.controls.muted))
        key = "private" if button.action == "privacy" else "focus"
        names = tuple(s.name for s in self.layout.seats if s.name == button.seat or s.zone == button.zone)
        on = position(all(getattr(self._seat(name), key) for name in names))
        return self.set_seats(names, SeatChange.model_validate({key: on}))

    def door_moved(self) -> list[str]:
        """Somebody may have got into a seat that was marked empty."""
        return self._apply(with_switches(self.controls, self.layout.seat_names, occupied=True), FULL_ACCESS)

    def adopt(self, layout: Layout, controls: Controls) -> list[str]:
        """For a reloaded layout, with the switches as they were carried over to it."""
        self.layout = layout
        return self._apply(controls, FULL_ACCESS)

    @property
    def _driver(self) -> str:
        return next(seat.name for seat in self.layout.seats if seat.driver)

    def _seat(self, name: str) -> SeatControls:
        return self.controls.seats[self.layout.seat_names.index(name)]

    def _waiting_for(
        self, names: tuple[str, ...], newcomers: list[str] | None
    ) -> dict[SeatControls, frozenset[str]]:
        typed = self.layout.seat_names if newcomers is None else newcomers
        named = {seat for name in typed for seat in rules.seats_called(self.controls, name)}
        return {seat: seat.unaccepted & named for seat in map(self._seat, names)}

    def _entitled_to(
        self, line: str, names: tuple[str, ...], wanted: Controls, grant: Grant
    ) -> Collection[str]:
        """Those of the seats that none of the others keeps waiting."""
        if not getattr(self.layout, line):
            raise Impossible(notice("no_line", line=line))
        earlier = set(holders(self.controls, line)) - {grant.seat}
        if line == "assistant":
            earlier -= {self._driver}  # that exposes nobody, and so a driver cannot keep it from a fare
        elif grant.seat == self._driver and not grant.may_call:
            raise Forbidden(notice("driver_call"))
        if grant.seat and earlier:
            raise Forbidden(notice("line_taken", line=line, seats=sorted(earlier)))
        entitled = set(names).difference(*(seat.unaccepted for seat in wanted.seats if seat.name in names))
        if not entitled:
            raise Impossible(notice("line_undecided", line=line, seats=names))
        return entitled

    def _held(self, wanted: Controls, grant: Grant) -> Controls:
        return consent.hold_newcomers(self.controls, wanted, grant.seat)

    def _apply(self, wanted: Controls, grant: Grant, may_join: bool = False) -> list[str]:
        before, layout = self.controls, self.layout
        wanted = consent.with_real_callers(layout, wanted)
        exposed, joined = consent.exposed_by(layout, before, wanted), consent.joined_by(before, wanted)
        grant.check_intrusion(exposed if may_join else exposed | joined)
        grant.check_confirmed(exposed)
        after = consent.without_lapsed_mute(layout, wanted)
        self.controls = consent.with_cues(before, after, exposed | joined)
        notes = newcomer_notes(before, after)
        if wanted.muted_by and not after.muted:
            notes.append(notice("mute_lapsed", seat=wanted.muted_by))
        return notes


def _unused_zone(controls: Controls, seat: str) -> str:
    names = (seat if number == 1 else f"zone {number}" for number in count(1))
    return next(name for name in names if not find(name, (other.zone for other in controls.seats)))
