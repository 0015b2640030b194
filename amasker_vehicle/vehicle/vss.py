"""Signals of COVESA's Vehicle Signal Specification (VSS), whose values come typed and in known units."""

import math
from collections.abc import Mapping

from ..layout.vehicle import VSS_ONLY, Signal, dotted_key
from . import heads
from .meaning import HIGHEST, Meaning, Value, check_values, quantity_of
from .reading import Reading

VssValue = bool | float | str | None

_UNITS = {"speed": "km/h", "fan_speed": "%"}
_OCCUPANCY = {"occupied": True, "empty": False, "unknown": None}


def bind_to_paths(mappings: Mapping[str, Signal]) -> tuple[list[Reading], list[str]]:
    """The readings that can be made, and what is wrong with the rest."""
    readings, faults = [], []
    for key, mapping in mappings.items():
        kind = key.partition(".")[0]
        try:
            meaning = _meaning(kind, mapping)
        except ValueError as error:
            faults.append(f"{dotted_key(key)}: {mapping.signal} {error}")
            continue
        leaves = [f".{axis}" for axis in heads.AXES] if kind == "head" else [""]
        readings += [
            Reading(key + leaf, name + leaf, mapping, meaning) for name in mapping.names for leaf in leaves
        ]
    return readings, faults


def _meaning(kind: str, mapping: Signal) -> Meaning:
    """The meaning raises ValueError for a value of the wrong type."""
    check_values(kind, mapping)
    table = {key.casefold(): value for key, value in mapping.values.items()}
    unavailable = {str(value).casefold() for value in mapping.not_available}
    quantity = quantity_of(kind, mapping, _UNITS[kind]) if kind in HIGHEST else None

    def meaning(sent: object) -> Value:
        word = f"{sent:.15g}" if isinstance(sent, float) else str(sent).casefold()
        if sent is None or word in unavailable or (isinstance(sent, float) and not math.isfinite(sent)):
            return None
        if table:
            value = table.get(word, mapping.otherwise)
            return quantity(value) if quantity and value is not None else value
        if kind == "seat" and word in _OCCUPANCY:
            return _OCCUPANCY[word]
        is_flag = not quantity and kind not in VSS_ONLY
        if isinstance(sent, bool) and is_flag:
            return sent
        if isinstance(sent, bool) or not isinstance(sent, int | float):
            raise ValueError(f"must be a number{', true or false' if is_flag else ''}, not {sent!r:.40}")
        number = sent * mapping.scale + mapping.offset
        if is_flag:
            return number < 0 if kind == "gear" else number != 0  # a tilted sunroof's position is negative
        return quantity(number) if quantity else number

    return meaning
