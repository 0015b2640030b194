"""From a signal's raw value to its neutral one. What is ambiguous is refused, never guessed."""

import math
import re
from collections.abc import Callable
from typing import Any

from ..layout.vehicle import Signal
from . import j1939, units
from .can_signal import CanSignal

Value = bool | float | None
Meaning = Callable[[Any], Value]

# Anything above these is a code for "not available" that the database does not name.
HIGHEST = {"speed": 400.0, "fan_speed": 100.0}

_UNAVAILABLE = re.compile(
    r"\b(sna|n a|invalid|faulty?|error|unknown|undefined|init|reserved|not ?(available|used)|no data)\b"
)
_REVERSE = re.compile(r"\b(r|rev|reverse)\b")
_YES = re.compile(r"\b(on|yes|true|active|open|opened|ajar|occupied|pressed)$")
_NO = re.compile(r"\b(off|no|false|inactive|closed|shut|empty|unoccupied|released)$")
_NEGATED = re.compile(r"\b(not|no) ")


def can_meaning(kind: str, mapping: Signal, signal: CanSignal) -> Meaning:
    """`kind` is the first part of the signal's key. Raises ValueError, which says what to add."""
    names = signal.value_names
    words = {raw: " ".join(re.findall("[a-z0-9]+", name.casefold())) for raw, name in names.items()}
    table = {raw: value for key, value in mapping.values.items() for raw in _raw_numbers(key, signal)}
    unavailable = {raw for raw, text in words.items() if _UNAVAILABLE.search(text) and raw not in table}
    unavailable |= {raw for key in mapping.not_available for raw in _raw_numbers(key, signal)}
    usable = {raw: text for raw, text in words.items() if raw not in unavailable}
    check_values(kind, mapping)
    quantity = quantity_of(kind, mapping, signal.unit) if kind in HIGHEST else None
    flags = {} if table or quantity else _flags_from_names(kind, signal, usable)

    def meaning(raw: float) -> Value:
        if raw in unavailable or not math.isfinite(raw):
            return None
        if signal.is_j1939 and raw not in table and raw not in flags and j1939.is_reserved(raw, signal.bits):
            return None
        scaled = (raw * signal.scale + signal.offset) * mapping.scale + mapping.offset
        value = table.get(int(raw), mapping.otherwise) if table else scaled
        if value is None:
            return None
        if quantity:
            return quantity(value)
        return flags.get(int(raw)) if flags else value > 0

    return meaning


def check_values(kind: str, mapping: Signal) -> None:
    given = [value for value in (*mapping.values.values(), mapping.otherwise) if value is not None]
    if any(isinstance(value, bool) == (kind in HIGHEST) for value in given):
        raise ValueError(f"`values` must give {'numbers' if kind in HIGHEST else 'true or false'}")


def quantity_of(kind: str, mapping: Signal, source_unit: str) -> Callable[[float], float | None]:
    """From a speed or a fan's speed in its own unit, to km/h or percent."""
    unit = mapping.unit or source_unit
    if kind == "speed":
        if not (factor := units.kph_per(unit)):
            raise ValueError(f'has the ambiguous or unknown unit "{unit}"; set `unit` to km/h, mph or m/s')
    elif units.is_percent(unit) or mapping.values or mapping.scale != 1:
        factor = 1.0
    else:
        raise ValueError(
            f'has the unit "{unit}", not "%"; give the `scale` or `values` that make it a percentage'
        )
    return lambda value: number if (number := round(abs(value) * factor, 2)) <= HIGHEST[kind] else None


def _raw_numbers(key: int | str, signal: CanSignal) -> list[int]:
    names, bits = signal.value_names, signal.bits
    if isinstance(key, str) and not re.fullmatch(r"-?\d+|0[xX][0-9a-fA-F]+", key):
        if found := [raw for raw, name in names.items() if name.casefold() == key.casefold()]:
            return found
        raise ValueError(f"has no value named {key!r}; give a raw number. {_listing(names)}")
    raw = key if isinstance(key, int) else int(key, 16 if "x" in key.lower() else 10)
    lowest = -(2 ** (bits.length - 1)) if bits.signed else 0
    highest = lowest + 2**bits.length - 1
    if not lowest <= raw <= highest:
        raise ValueError(f"cannot have the raw value {key}, only {lowest} to {highest}")
    return [raw]


def _flags_from_names(kind: str, signal: CanSignal, words: dict[int, str]) -> dict[int, bool]:
    """What the database's own names say. Empty when the rule "above zero is true" is safe."""
    if not words and (signal.bits.length == 1 or kind not in ("gear", "seat")):
        return {}
    if words and not any(_NEGATED.search(text) for text in words.values()):
        if kind == "gear" and any(_REVERSE.search(text) for text in words.values()):
            gears = {raw: bool(_REVERSE.search(text)) for raw, text in words.items()}
            if not any(gears[raw] and _NO.search(words[raw]) for raw in gears):
                return gears
        if len(words) > 1 and all(_YES.search(text) or _NO.search(text) for text in words.values()):
            return {raw: bool(_YES.search(text)) for raw, text in words.items()}
    truth = {"gear": "reverse", "seat": "occupied", "warning_chime": "sounding", "buttons": "pressed"}
    raise ValueError(
        f"needs `values` to say which raw values mean {truth.get(kind, 'open')}, such as "
        f"values = {{ 1 = true, 0 = false }}. {_listing(signal.value_names)}"
    )


def _listing(names: dict[int, str]) -> str:
    listed = ", ".join(f"{raw} = {name!r}" for raw, name in sorted(names.items())[:20])
    return f"The database names {listed or 'none'}"
