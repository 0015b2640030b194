"""Who may hear whom. Masking, relay, calls, uplinks, consent and the status all follow from `audience`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

from ..layout.model import SII_LIMITS, Layout, Level
from .controls import Controls, SeatControls


@dataclass(frozen=True)
class Audience:
    """Tuples are by seat, in the layout's order. Nested ones are by talker, and then by listener.

    It is the intent. While `muted`, or while a fault or a warning stops the sound, none of it is played.
    """

    occupied: tuple[bool, ...]
    private: tuple[bool, ...]  # by its switch, or because it has the call
    zones: tuple[str, ...]  # the seats that have the call are a zone of their own
    groups: tuple[int, ...]  # for the separator and the floor: a zone, split where newcomers wait
    waiting: tuple[tuple[bool, ...], ...]  # the listener is in the private talker's zone, but not let in
    invited: tuple[tuple[bool, ...], ...]  # the speech is meant for that seat, whether it is taken or not
    outside: tuple[tuple[bool, ...], ...]  # somebody sits there whom the talker's relay must not reach
    masked: tuple[tuple[Level | None, ...], ...]
    relayed: tuple[tuple[bool, ...], ...]  # if the loudspeakers and microphones allow it
    relay_db: tuple[float, ...]  # by listener, for the far end too
    sounds: tuple[str, ...]  # by listener: what their masker sounds like
    beds: tuple[bool, ...]  # it plays on while nobody speaks
    call: tuple[bool, ...]  # the seat gets the far end, and the call's uplink carries its speech
    far_end_masked: tuple[Level | None, ...]
    assistant: tuple[bool, ...]  # the assistant's uplink carries its speech
    intercom: tuple[bool, ...]  # the seat is talking to the driver
    muted: bool


def audience(layout: Layout, controls: Controls, found_by_voice: Sequence[bool] = ()) -> Audience:
    seats, every = controls.seats, range(len(controls.seats))
    occupied = _occupancy(layout, controls, found_by_voice or (False,) * len(seats))
    call = _callers(seats) if layout.call else (False,) * len(seats)
    private = tuple(seat.private or calling for seat, calling in zip(seats, call, strict=True))
    zones = zones_with_call(seats, call)
    driver = [seat.driver for seat in layout.seats]
    held = tuple(seat.intercom or seat.name in controls.vehicle.intercom for seat in seats)

    def waits(talker: int, listener: int) -> bool:
        mates = zones[talker] == zones[listener]
        return mates and private[talker] and seats[listener].name in seats[talker].unaccepted

    waits_for = [frozenset(talker for talker in every if waits(talker, listener)) for listener in every]

    def intercom(talker: int, listener: int) -> bool:
        """Holding it opens one's own speech to the driver. It cannot open a private driver's."""
        answers = driver[talker] and held[listener] and not private[talker]
        return answers or (held[talker] and driver[listener])

    def invites(talker: int, listener: int) -> bool:
        return (zones[talker] == zones[listener] and not waits(talker, listener)) or intercom(
            talker, listener
        )

    def shares(talker: int, listener: int) -> bool:
        return (invites(talker, listener) and not waits(listener, talker)) or intercom(talker, listener)

    def mask(talker: int, listener: int) -> Level | None:
        if invites(talker, listener) or not occupied[listener]:
            return None
        if private[talker]:
            return seats[talker].level
        return seats[listener].level if seats[listener].focus else None

    def relays(talker: int, listener: int) -> bool:
        if talker == listener or not occupied[listener]:
            return False
        # A partner's relay would give a newcomer half of the conversation that it is kept out of.
        admitted = shares(talker, listener) and waits_for[listener] <= waits_for[talker]
        return (admitted and seats[listener].relay) or intercom(talker, listener)

    strictest = min((seat.level for seat in compress(seats, call)), key=SII_LIMITS.__getitem__, default=None)
    memberships = list(zip(zones, waits_for, strict=True))
    return Audience(
        occupied=occupied,
        private=private,
        zones=zones,
        groups=tuple(map(memberships.index, memberships)),
        waiting=tuple(tuple(waits(a, b) for b in every) for a in every),
        invited=tuple(tuple(invites(a, b) for b in every) for a in every),
        outside=tuple(tuple(occupied[b] and not shares(a, b) for b in every) for a in every),
        masked=tuple(tuple(mask(a, b) for b in every) for a in every),
        relayed=tuple(tuple(relays(a, b) for b in every) for a in every),
        relay_db=tuple(seat.relay_db for seat in seats),
        sounds=tuple(seat.sound for seat in seats),
        beds=tuple(seat.bed for seat in seats),
        call=call,
        far_end_masked=tuple(strictest if occupied[seat] and not call[seat] else None for seat in every),
        assistant=tuple(seat.assistant and layout.assistant is not None for seat in seats),
        intercom=held,
        muted=controls.muted,
    )


def _occupancy(layout: Layout, controls: Controls, found_by_voice: Sequence[bool]) -> tuple[bool, ...]:
    """A mapped sensor overrules the switch, a voice overrules both, and unknown counts as occupied."""
    sensors = controls.vehicle.occupied
    return tuple(
        seat.driver or bool(spoke) or sensors.get(seat.name, switches.occupied) is not False
        for seat, switches, spoke in zip(layout.seats, controls.seats, found_by_voice, strict=True)
    )


def _callers(seats: Sequence[SeatControls]) -> tuple[bool, ...]:
    """A seat that another caller has not let in is left out of the call."""
    kept_out = {name for seat in seats if seat.call for name in seat.unaccepted}
    return tuple(seat.call and seat.name not in kept_out for seat in seats)


def zones_with_call(seats: Sequence[SeatControls], call: Sequence[bool]) -> tuple[str, ...]:
    taken = {seat.zone for seat, calling in zip(seats, call, strict=True) if not calling}
    call_zone = "call"
    while call_zone in taken:
        call_zone += "+"
    return tuple(call_zone if calling else seat.zone for seat, calling in zip(seats, call, strict=True))
