"""The presets that a cabin has, and the switches that each gives."""

from dataclasses import replace

from ..engine.controls import Controls
from ..layout.geometry import seat_rows
from ..layout.model import Layout
from ..layout.names import fold, members
from ..layout.presets import BUILT_IN_PRESETS, Preset


def presets(layout: Layout) -> dict[str, Preset]:
    """By name. One of the layout's takes the place of a built-in one of the same name."""
    chosen = {fold(preset.name): preset for preset in (*_built_in(layout), *layout.presets)}
    return {preset.name: preset for preset in chosen.values()}


def with_preset(layout: Layout, controls: Controls, preset: Preset) -> Controls:
    """Sets zones, privacy and focus, and leaves nobody waiting, whatever came before."""
    zone_of = preset.zone_of(layout.seats)
    private, focus = members(preset.private, zone_of), members(preset.focus, zone_of)
    seats = (
        replace(
            seat,
            zone=zone_of[seat.name],
            private=seat.name in private,
            focus=seat.name in focus,
            unaccepted=frozenset(),
        )
        for seat in controls.seats
    )
    return replace(controls, seats=tuple(seats))


def _built_in(layout: Layout) -> list[Preset]:
    rows, everybody = seat_rows(layout), layout.seat_names
    by_row = {
        _row_name(row, max(rows)): tuple(name for name, r in zip(everybody, rows, strict=True) if r == row)
        for row in sorted(set(rows))
    }
    rear = tuple(name for name in everybody if name not in by_row["front"])
    together, rows_apart, rear_private, all_off = BUILT_IN_PRESETS
    return [
        Preset(name=together, zones={"everyone": everybody}),
        Preset(name=rows_apart, zones=by_row, private=everybody),
        Preset(name=rear_private, zones={"front": by_row["front"], "rear": rear}, private=rear),
        Preset(name=all_off),
    ]


def _row_name(row: int, last: int) -> str:
    if row == 0:
        return "front"
    if row == last:
        return "rear"
    return "middle" if last == 2 else f"row_{row + 1}"
