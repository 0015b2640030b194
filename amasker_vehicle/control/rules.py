"""What the names of seats and zones stand for, and small steps from one set of switches to the next."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from ..engine.audience import zones_with_call
from ..engine.controls import Controls, SeatControls
from ..errors import InputError
from ..layout.names import find, resolve


class UnknownName(InputError):
    """No seat, zone, preset or sound is called that."""


class Impossible(InputError):
    """The request is well formed, but the cabin is in no state for it."""


def known_name(name: str, known: Iterable[str], kind: str) -> str:
    try:
        return resolve(name, known, kind)
    except InputError as error:
        raise UnknownName(str(error)) from None


def seats_called(controls: Controls, name: str) -> tuple[str, ...]:
    """The seat of that name, or else the seats of the zone of that name."""
    seats = [seat.name for seat in controls.seats]
    if seat := find(name, seats):
        return (seat,)
    zones = _zones(controls)
    return zones[known_name(name, [*seats, *zones], "seat or zone")]


def seats_in_zone(controls: Controls, name: str) -> tuple[str, ...]:
    zones = _zones(controls)
    return zones[known_name(name, zones, "zone")]


def _zones(controls: Controls) -> dict[str, tuple[str, ...]]:
    """A seat with the call answers to the call's zone and to its own."""
    seats = controls.seats
    places = list(zip(seats, zones_with_call(seats, [seat.call for seat in seats]), strict=True))
    names = [name for seat, now in places for name in (seat.zone, now)]
    return {name: tuple(seat.name for seat, now in places if name in (seat.zone, now)) for name in names}


def zone_called(controls: Controls, name: str, movers: tuple[str, ...]) -> str:
    """The zone of that name, or else the zone of another seat of that name, or else a new one."""
    zones = {seat.name: seat.zone for seat in controls.seats if seat.name not in movers}
    zones |= {seat.zone: seat.zone for seat in controls.seats}
    return zones.get(find(name, reversed(zones)) or name, name)


def with_switches(controls: Controls, names: Iterable[str], **switches: Any) -> Controls:
    chosen = set(names)
    seats = tuple(replace(seat, **switches) if seat.name in chosen else seat for seat in controls.seats)
    return replace(controls, seats=seats)


def only_at(controls: Controls, **seats_by_switch: Collection[str]) -> Controls:
    """Each of these switches is on at the named seats, and off at the rest."""

    def switched(seat: SeatControls) -> SeatControls:
        switches: dict[str, Any] = {switch: seat.name in names for switch, names in seats_by_switch.items()}
        return replace(seat, **switches)

    return replace(controls, seats=tuple(map(switched, controls.seats)))


def zone_mates(controls: Controls, seat: SeatControls) -> frozenset[str]:
    return frozenset(other.name for other in controls.seats if other.zone == seat.zone) - {seat.name}
