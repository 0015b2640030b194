"""Who is masked where: pure functions from one set of switches to the next."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..engine.controls import Controls, SeatControls
from ..errors import InputError
from ..layout.model import SII_LIMITS
from ..layout.names import find, resolve
from .media import holders, with_lines_of


class UnknownName(InputError):
    """No seat or zone is called that."""


def seats_called(controls: Controls, name: str) -> tuple[str, ...]:
    """The seat of that name, or else the seats of the zone of that name."""
    seats = [seat.name for seat in controls.seats]
    if seat := find(name, seats):
        return (seat,)
    zones = [(seat.zone, seat.name) for seat in (*controls.seats, *controls.in_effect().seats)]
    try:
        wanted = resolve(name, seats + [zone for zone, _ in zones], "seat or zone")
    except InputError as error:
        raise UnknownName(error) from None
    return tuple(seat for seat in seats if (wanted, seat) in zones)


def zone_called(controls: Controls, name: str, movers: tuple[str, ...]) -> str:
    """The zone of that name, or else the zone of another seat of that name, or else a new one."""
    zones = {seat.name: seat.zone for seat in controls.seats if seat.name not in movers}
    zones |= {seat.zone: seat.zone for seat in controls.seats}
    return zones.get(find(name, reversed(zones)) or name, name)


def with_switches(controls: Controls, names: Iterable[str], **switches: Any) -> Controls:
    chosen = set(names)
    seats = tuple(replace(seat, **switches) if seat.name in chosen else seat for seat in controls.seats)
    return replace(controls, seats=seats)


def zone_mates(controls: Controls, seat: SeatControls) -> frozenset[str]:
    return frozenset(other.name for other in controls.seats if other.zone == seat.zone) - {seat.name}


def hold_newcomers(before: Controls, after: Controls) -> Controls:
    """A seat that stays private lets no new zone mate in unasked, whichever of the two was moved."""
    seats = []
    for old, new in zip(before.seats, after.seats, strict=True):
        mates = zone_mates(after, new)
        waiting = (new.unaccepted & mates) | (mates - zone_mates(before, old))
        seats.append(replace(new, unaccepted=waiting if old.private and new.private else frozenset()))
    return replace(after, seats=tuple(seats))


def exposed_by(before: Controls, after: Controls) -> frozenset[str]:
    """The private seats that this change hides from fewer listeners, or less well."""
    return frozenset(
        old.name
        for old, new in zip(before.seats, after.seats, strict=True)
        if _hidden_from(before, old) - _hidden_from(after, new)
        or (old.private and SII_LIMITS[new.level] > SII_LIMITS[old.level])
    )


def joined_by(before: Controls, after: Controls) -> frozenset[str]:
    """The private seats that this change gives a newcomer."""
    pairs = zip(before.seats, after.seats, strict=True)
    return frozenset(new.name for old, new in pairs if new.unaccepted - old.unaccepted)


def disturbed_by(before: Controls, after: Controls) -> frozenset[str]:
    """The seats that this change exposes or joins, now or once a call ends, and those whose call it ends."""
    during_call = exposed_by(with_lines_of(before, after).in_effect(), after.in_effect())
    hung_up = set(holders(before, "call")) - set(holders(after, "call"))
    return exposed_by(before, after) | joined_by(before, after) | during_call | hung_up


def with_cues(before: Controls, after: Controls) -> Controls:
    told = disturbed_by(before, after)
    pairs = zip(before.seats, after.seats, strict=True)
    return replace(after, seats=tuple(replace(new, cues=old.cues + (old.name in told)) for old, new in pairs))


def _hidden_from(controls: Controls, seat: SeatControls) -> set[tuple[str, str]]:
    """Outsiders count even while switched empty, since a sensor or a voice may know better."""
    if controls.muted or not seat.private:
        return set()
    outsiders = [other for other in controls.seats if seat.is_outsider(other)]
    return {(other.name, "outside") for other in outsiders} | {
        (o.name, "masked") for o in outsiders if o.occupied
    }
