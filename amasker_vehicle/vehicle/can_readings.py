"""Finding the mapped signals in the CAN database. One that is wrong leaves the others working."""

import functools

from ..errors import InputError
from ..layout.vehicle import Signal, Vehicle, dotted_key
from .can_signal import CanSignal, FrameFilter
from .database import advice_on_missing, has_signal, load_database, name_parts
from .meaning import can_meaning
from .reading import Reading


class CanReading(Reading):
    def __init__(self, key: str, mapping: Signal, signal: CanSignal) -> None:
        meaning = functools.lru_cache(64)(can_meaning(key.partition(".")[0], mapping, signal))
        super().__init__(key, signal.name, mapping, meaning, signal.cycle_s)
        self.signal = signal


def bind_to_database(vehicle: Vehicle) -> tuple[list[CanReading], dict[str, FrameFilter], list[str]]:
    """The readings that can be made, the database's messages by name, and what is wrong with the rest."""
    if not ((dbc := vehicle.dbc) and (mappings := vehicle.can_signals)):
        return [], {}, []
    try:
        database = load_database(dbc)
    except InputError as error:
        return [], {}, [str(error)]
    readings, faults = [], []
    for key, mapping in mappings.items():
        where = f"{dbc}: {dotted_key(key)}"
        present = [name for name in mapping.names if has_signal(database, name)]
        if not present:
            advice = advice_on_missing(database, mapping.signal)
            faults.append(f"{where}: there is no signal {mapping.signal!r}{advice}")
        for name in present:
            try:
                readings.append(CanReading(key, mapping, database.signal(*name_parts(name))))
            except ValueError as error:
                faults.append(f"{where}: {name} {error}")
    return readings, database.messages, faults
