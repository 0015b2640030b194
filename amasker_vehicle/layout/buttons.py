"""The names in a layout's [[vehicle.buttons]]."""

from collections.abc import Iterator, Sequence

from .names import resolve
from .parts import Seat
from .presets import BUILT_IN_PRESETS, Preset
from .table import as_value_error
from .vehicle import Button


def resolved_buttons(button: Button, seats: Sequence[Seat], presets: Sequence[Preset]) -> Iterator[Button]:
    """A zone's intercom button becomes one for each of its passengers."""
    known = {
        "seat": [seat.name for seat in seats],
        "zone": [seat.zone for seat in seats],
        "preset": [*BUILT_IN_PRESETS, *(preset.name for preset in presets)],
    }
    with as_value_error("a button names an "):
        typed = button.model_dump(include=set(known), exclude_none=True)
        button = button.model_copy(
            update={key: resolve(name, known[key], key) for key, name in typed.items()}
        )
    if button.action != "intercom":
        yield button
        return
    talkers = [s.name for s in seats if not s.driver and (s.name == button.seat or s.zone == button.zone)]
    if not talkers:
        raise ValueError(
            "the intercom leads to the driver, so its button must name a passenger's seat or zone"
        )
    yield from (button.model_copy(update={"seat": name, "zone": None}) for name in talkers)
