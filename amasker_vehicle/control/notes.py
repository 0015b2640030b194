"""What people need to be told, above all when they have just changed a seat."""

from collections.abc import Iterator, Mapping

from ..engine.controls import Controls
from ..engine.status import SeatStatus
from .messages import SeatChange, Status
from .notices import notice


def seat_notes(status: Status, names: tuple[str, ...], change: SeatChange) -> list[str]:
    """What a change of these seats has not achieved."""
    seats, notes = status.seats, []
    if change.private or change.call:
        hidden = [seats[name] for name in names if seats[name].private]  # a call may leave some out
        notes += [note for seat in hidden for note in _limits_of_privacy(seat, seats)]
        exposed = {seats[name].reason or "": name for name in names if seats[name].privacy == "exposed"}
        notes += [notice("not_private", seat=name, reason=reason) for reason, name in exposed.items()]
        notes += opening_warnings(status.vehicle["openings"])
    if change.focus:
        zone = seats[names[0]].zone
        if not any(seat.occupied and seat.zone != zone for seat in seats.values()):
            notes.append(notice("nothing_to_mask", zone=zone))
        elif status.muted:
            notes.append(notice("muted"))
    if change.occupied is not None:
        overruled = [name for name in names if seats[name].occupied != change.occupied]
        notes += [notice("occupancy_overruled", seat=name) for name in overruled]
    return list(dict.fromkeys(notes))


def _limits_of_privacy(seat: SeatStatus, seats: Mapping[str, SeatStatus]) -> Iterator[str]:
    present = [name for name, other in seats.items() if other.occupied]
    inside = [name for name in present if seats[name].zone == seat.zone and name not in seat.unaccepted]
    if inside == present:
        yield notice("nobody_outside", zone=seat.zone)
    elif audible := [name for name in inside if not seats[name].private]:
        yield notice("replies_audible", seats=audible, zone=seat.zone)


def newcomer_notes(before: Controls, after: Controls) -> list[str]:
    return [
        notice("newcomers_wait", seat=new.name, seats=sorted(newcomers))
        for old, new in zip(before.seats, after.seats, strict=True)
        if new.private and (newcomers := new.unaccepted - old.unaccepted if old.private else new.unaccepted)
    ]


def opening_warnings(openings: Mapping[str, bool | None]) -> list[str]:
    """The keys are those of the vehicle's signals, such as window.rear_left and sunroof."""
    opened = [key for key, is_open in openings.items() if is_open]
    return [notice("openings", openings=opened)] if opened else []
