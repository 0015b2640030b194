"""What a token would be refused now, found by trying each change on a copy of the switches."""

from collections.abc import Callable
from functools import partial

from ..engine.status import Coded
from .access import Forbidden, Grant
from .messages import Refusals, SeatChange
from .notices import coded, notice
from .rules import Impossible
from .switches import Switches


def refusals(switches: Switches, grant: Grant) -> Refusals:
    if not (seat := grant.seat):
        return Refusals()

    def refusal(change: Callable[..., object]) -> Coded | None:
        try:
            change(Switches(switches.layout, switches.controls), grant=grant)
        except (Forbidden, Impossible) as error:
            return coded(error.args[0])
        return None

    def at_own_seat(change: SeatChange) -> Coded | None:
        return refusal(partial(Switches.set_seats, names=(seat,), change=change))

    zones = dict.fromkeys(each.zone for each in switches.controls.seats)
    return Refusals(
        other_seats=coded(notice("own_seat_only", seat=seat)),
        presets=refusal(Switches.reset),
        empty=at_own_seat(SeatChange(occupied=False)),
        mute=refusal(partial(Switches.mute, muted=True)),
        call=at_own_seat(SeatChange(call=True)),
        assistant=at_own_seat(SeatChange(assistant=True)),
        zones={zone: why for zone in zones if (why := at_own_seat(SeatChange(zone=zone)))},
    )
