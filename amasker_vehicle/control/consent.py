"""What a change of the switches does to private seats, judged by the audience before and after it."""

from collections.abc import Collection
from dataclasses import replace
from itertools import compress, product

from ..engine.audience import Audience, audience
from ..engine.controls import Controls
from ..layout.model import SII_LIMITS, Layout
from .media import LINES, holders, microphone_sharers
from .rules import only_at, zone_mates


def hold_newcomers(before: Controls, after: Controls, mover: str | None = None) -> Controls:
    """Makes zone mates wait for whom a seat has not chosen. `mover` is a seat that acts by its own token."""
    seats = []
    for old, new in zip(before.seats, after.seats, strict=True):
        mates = zone_mates(after, new)
        arrived = mates - zone_mates(before, old)
        # One that let itself in must wait too if privacy only comes later.
        waiting = (new.unaccepted & mates) | (arrived if old.private and new.private else arrived & {mover})
        if new.private and not old.private and not new.call:
            waiting |= mates.intersection(holders(after, "call"))  # they are not there to be seen
        seats.append(replace(new, unaccepted=waiting))
    return replace(after, seats=tuple(seats))


def joined_by(before: Controls, after: Controls) -> set[str]:
    """The private seats that this change gives a newcomer."""
    pairs = zip(before.seats, after.seats, strict=True)
    return {new.name for old, new in pairs if old.private and new.unaccepted - old.unaccepted}


def exposed_by(layout: Layout, before: Controls, after: Controls) -> set[str]:
    """The private seats that this change hides from fewer listeners or less well, now or later.

    Later is when the call has ended or the intercom has closed. A partner that comes back from a call was let
    in before it left, so that exposes nobody.
    """
    callers_before, callers = holders(before, "call"), holders(after, "call")
    exposed, already_talking = set(callers_before), set(holders(before, "intercom"))
    if exposed.issuperset(callers):  # nobody new gets the far end
        exposed -= set(callers)
    for calling, talking in product({(), callers}, {(), holders(after, "intercom")}):
        old = audience(layout, only_at(before, call=calling, intercom=already_talking.intersection(talking)))
        new = audience(layout, only_at(after, call=calling, intercom=talking))
        exposed |= {name for seat, name in enumerate(layout.seat_names) if _less_hidden(seat, old, new)}
    private = {seat.name for seat in before.seats if seat.private or seat.call}
    for line in LINES:
        exposed |= private & (_carried(layout, after, line) - _carried(layout, before, line))
    return exposed


def with_cues(before: Controls, after: Controls, told: Collection[str]) -> Controls:
    """A cue that a mute would silence is owed until the mute ends. None is owed for the mute itself."""
    if after.muted and not before.muted:
        told = ()
    seats = []
    for old, new in zip(before.seats, after.seats, strict=True):
        due = old.cue_owed or old.name in told
        seats.append(replace(new, cues=old.cues + (due and not after.muted), cue_owed=due and after.muted))
    return replace(after, seats=tuple(seats))


def with_real_callers(layout: Layout, controls: Controls) -> Controls:
    """A seat that is left out of the call does not keep a claim to it."""
    return only_at(controls, call=tuple(compress(layout.seat_names, audience(layout, controls).call)))


def without_lapsed_mute(layout: Layout, controls: Controls) -> Controls:
    """A seat's own mute lasts only while it exposes no other seat."""
    unmuted = replace(controls, muted=False, muted_by=None)
    if controls.muted_by and exposed_by(layout, unmuted, controls) - {controls.muted_by}:
        return unmuted
    return controls


def _less_hidden(seat: int, old: Audience, new: Audience) -> bool:
    """Outsiders count even while switched empty, since a sensor or a voice may know better."""
    if not old.private[seat]:
        return False
    outsiders = [listener for listener, invited in enumerate(old.invited[seat]) if not invited]
    if not new.private[seat] or (new.muted and not old.muted):
        return bool(outsiders)
    masks = [(old.masked[seat][i], new.masked[seat][i]) for i in outsiders]
    return any(new.invited[seat][i] for i in outsiders) or any(
        was and (not now or SII_LIMITS[now] > SII_LIMITS[was]) for was, now in masks
    )


def _carried(layout: Layout, controls: Controls, line: str) -> set[str]:
    """The seats whose speech may be on that uplink."""
    having = holders(controls, line)
    return set(having).union(*(microphone_sharers(layout, name) for name in having))
