"""The format of the saved switches, and what a restart, a new boot or an edited layout makes of them.

None of those may expose a private seat. So what protects one is always saved, and the rest only where it
differs from the layout, whose edits can then take effect.
"""

from dataclasses import replace
from typing import Any, Literal

from ..engine.controls import Controls, SeatControls
from ..layout import ports
from ..layout.model import Layout, Level
from ..layout.names import find
from ..layout.sounds import sound_names
from ..layout.values import Name, RelayDb
from .consent import with_cues, with_real_callers, without_lapsed_mute
from .media import LINES
from .messages import Strict
from .rules import with_switches, zone_mates


class SavedSeat(Strict):
    """None stands for the layout's setting."""

    private: bool
    partners: frozenset[str] | None = None  # of a private seat: the only ones that it has let in
    unaccepted: frozenset[str] = frozenset()
    zone: Name | None = None
    focus: bool | None = None
    occupied: bool | None = None
    level: Level | None = None
    relay: bool | None = None
    relay_db: RelayDb | None = None
    sound: Name | None = None
    bed: bool | None = None
    call: bool | None = None
    assistant: bool | None = None
    cue_owed: bool | None = None


class Saved(Strict):
    version: Literal[1, 2]  # 1 had no `partners`, `cue_owed` or `muted_by`
    boot_id: str
    muted: bool
    muted_by: str | None = None
    seats: dict[str, SavedSeat]


_UNKNOWN = SavedSeat(private=True, partners=frozenset(), occupied=True, level="confidential")
_SWITCHES = [key for key in SavedSeat.model_fields if key != "partners"]


def to_save(layout: Layout, controls: Controls, boot_id: str) -> Saved:
    pairs = zip(controls.seats, Controls.from_layout(layout).seats, strict=True)
    seats = {seat.name: _saved_seat(controls, seat, default) for seat, default in pairs}
    return Saved(version=2, boot_id=boot_id, muted=controls.muted, muted_by=controls.muted_by, seats=seats)


def restored(layout: Layout, saved: Saved, boot_id: str) -> Controls:
    """A private seat that finds a newcomer in its zone is asked by its cue."""
    controls = _carried_over(layout, saved)
    if saved.boot_id != boot_id:
        controls = _at_a_new_boot(layout, controls)
    joined = [
        seat.name
        for seat in controls.seats
        if seat.private
        and not all(find(mate, _saved_as(saved, seat.name).unaccepted) for mate in seat.unaccepted)
    ]
    return with_cues(controls, controls, joined)


def all_hidden(layout: Layout) -> Controls:
    """For when nothing is known of the switches."""
    return _with_seats(layout, dict.fromkeys(layout.seat_names, _UNKNOWN))


def _saved_as(saved: Saved, name: str, otherwise: SavedSeat = _UNKNOWN) -> SavedSeat:
    return saved.seats.get(find(name, saved.seats) or "", otherwise)


def _at_a_new_boot(layout: Layout, controls: Controls) -> Controls:
    guarded = any(seat.private for seat in controls.seats)
    kept = {
        seat.name: SavedSeat(**_protection(controls, seat, seat.private, guarded)) for seat in controls.seats
    }
    return _with_seats(layout, kept)


def _saved_seat(controls: Controls, seat: SeatControls, default: SeatControls) -> SavedSeat:
    changed = {key: getattr(seat, key) for key in _SWITCHES if getattr(seat, key) != getattr(default, key)}
    if seat.call:
        changed["zone"] = seat.zone  # or an edit could make one caller wait for another
    guarded = any(other.private or other.call for other in controls.seats)
    return SavedSeat(**changed | _protection(controls, seat, seat.private or seat.call, guarded))


def _protection(controls: Controls, seat: SeatControls, hidden: bool, guarded: bool) -> dict[str, Any]:
    """`hidden` says that this seat is masked for its own sake, and `guarded` that some seat is."""
    kept: dict[str, Any] = {"private": seat.private}
    if seat.private:
        kept["partners"] = zone_mates(controls, seat) - seat.unaccepted
    if hidden and seat.level == "confidential":
        kept["level"] = seat.level
    if guarded and seat.occupied:
        kept["occupied"] = True
    return kept


def _carried_over(layout: Layout, saved: Saved) -> Controls:
    """A seat that is new while a private one is gone may be the same seat under another name."""
    guarded = [name for name, seat in saved.seats.items() if seat.private or seat.call]
    renamed = not all(find(name, layout.seat_names) for name in guarded)
    seats = {}
    for seat in layout.seats:
        new = _UNKNOWN if renamed else SavedSeat(private=seat.private, occupied=True if guarded else None)
        seats[seat.name] = _saved_as(saved, seat.name, new)
    muted_by = saved.muted_by and (find(saved.muted_by, layout.seat_names) or saved.muted_by)
    controls = replace(_with_seats(layout, seats), muted=saved.muted, muted_by=muted_by)
    return without_lapsed_mute(layout, with_real_callers(layout, controls))


def _with_seats(layout: Layout, seats: dict[str, SavedSeat]) -> Controls:
    controls = Controls.from_layout(layout)
    for default, saved in zip(layout.seats, seats.values(), strict=True):
        switches = saved.model_dump(include=set(_SWITCHES), exclude_none=True)
        switches |= {line: False for line in LINES if line not in ports.uplinks(layout)}
        if saved.zone:
            switches["zone"] = find(saved.zone, (seat.zone for seat in layout.seats)) or saved.zone
        if saved.sound:
            switches["sound"] = find(saved.sound, sound_names(layout.sounds)) or default.sound
        if default.driver:
            switches["occupied"] = True
        controls = with_switches(controls, [default.name], **switches)
    for seat, saved in zip(controls.seats, seats.values(), strict=True):
        waiting = frozenset(
            mate
            for mate in zone_mates(controls, seat)
            if find(mate, saved.unaccepted) or (saved.partners is not None and not find(mate, saved.partners))
        )
        controls = with_switches(controls, [seat.name], unaccepted=waiting)
    return controls
