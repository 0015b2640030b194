"""The [[presets]] of a layout: settings for the whole cabin that one tap or one button calls up."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BeforeValidator, Field

from .names import find, members, resolve
from .parts import Seat
from .table import Table, as_value_error
from .values import DisplayName, Name, listed

BUILT_IN_PRESETS = ("everyone-together", "rows-apart", "rear-private", "all-off")
MOST_PRESETS = 8

Names = Annotated[tuple[Name, ...], BeforeValidator(listed), Field(max_length=20)]


class Preset(Table):
    name: Name
    display_name: DisplayName | None = None
    zones: dict[Name, Names] = Field(default_factory=dict, max_length=20)  # each zone's seats
    private: Names = ()  # seats or zones
    focus: Names = ()

    def zone_of(self, seats: Sequence[Seat]) -> dict[str, str]:
        """By seat. One that the preset does not place is in its layout's zone."""
        zone_of = {seat.name: seat.zone for seat in seats}
        spellings, placed = [*zone_of, *zone_of.values(), *self.zones], set()
        for zone, names in self.zones.items():
            for seat in (resolve(name, zone_of, "seat") for name in names):
                if seat in placed:
                    raise ValueError(f"the preset {self.name!r} places {seat} twice; a seat has one zone")
                placed.add(seat)
                zone_of[seat] = find(zone, spellings) or zone
        return zone_of


def check_presets(presets: Sequence[Preset], seats: Sequence[Seat]) -> None:
    for index, preset in enumerate(presets):
        if find(preset.name, (earlier.name for earlier in presets[:index])):
            raise ValueError(f"two presets are named {preset.name!r}; give each its own name")
        with as_value_error(f"the preset {preset.name!r} names an "):
            members(preset.private + preset.focus, preset.zone_of(seats))
