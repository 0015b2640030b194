"""One mapped signal: how to take it out of a frame, and its latest value with its age."""

import functools
import math
from typing import Any

from cantools.database.can import Message
from cantools.database.can import Signal as DbcSignal
from cantools.database.utils import start_bit

from ..errors import InputError
from ..layout.vehicle import Signal, Vehicle
from .database import did_you_mean, load_database, signals_by_name
from .meaning import Value, meaning_of

SPEED_FRESH_S = 1.5
OTHER_FRESH_S = 3.0  # body signals often come only once a second
MISSED_CYCLES = 3


class Reading:
    def __init__(self, key: str, mapping: Signal, message: Message, signal: DbcSignal) -> None:
        self.key = key
        self.kind, _, self.place = key.partition(".")
        self.name = mapping.signal
        self.frame = (message.frame_id, message.is_extended_frame)
        self.fresh_s = mapping.fresh_s or max(
            SPEED_FRESH_S if self.kind == "speed" else OTHER_FRESH_S,
            MISSED_CYCLES * (message.cycle_time or 0) / 1000,
        )
        self.value: Value = None
        self.seen_s = -math.inf
        self.frames = 0
        self.longest_gap_s = 0.0
        self._meaning = functools.lru_cache(64)(meaning_of(self.kind, mapping, signal))
        self.extract = Extractor(message, signal)

    def take(self, raw: float, now_s: float) -> bool:
        """Note what `extract` found in a frame. True if `current` has changed."""
        before = self.current(now_s)
        if self.frames:
            self.longest_gap_s = max(self.longest_gap_s, now_s - self.seen_s)
        self.value = self._meaning(raw) if math.isfinite(raw) else None
        self.seen_s = now_s
        self.frames += 1
        return self.value != before

    @property
    def stale_after_s(self) -> float:
        return self.seen_s + self.fresh_s

    def current(self, now_s: float) -> Value:
        return self.value if now_s <= self.stale_after_s else None


class Extractor:
    """A signal's raw number, or None from a frame that is too short or multiplexes something else.

    Only the signal and its multiplexers are decoded, and only for bits that were not seen lately, so
    counters, checksums and the database's mistakes in other signals cost nothing.
    """

    def __init__(self, message: Message, signal: DbcSignal) -> None:
        self._chain = [signal]  # the signal, its multiplexer, that one's multiplexer...
        while (name := self._chain[-1].multiplexer_signal) and len(self._chain) < len(message.signals):
            # A DBC cuts names at 32 letters, and cantools restores a multiplexer's but not references to it.
            named = [s for s in message.signals if s.is_multiplexer and s.name.startswith(name)]
            self._chain.append(min(named, key=lambda s: len(s.name), default=signal))
        bits = {bit for part in self._chain for bit in _bits(part)}
        self._mask = sum(1 << bit for bit in bits)
        self._length = max(bits) // 8 + 1
        self._messages = [Message(0, "", self._length, [_alone(part)], strict=False) for part in self._chain]
        self._decode_cached = functools.lru_cache(64)(self._decode)

    def __call__(self, data: bytes | bytearray) -> float | None:
        if len(data) < self._length:
            return None
        return self._decode_cached(int.from_bytes(data, "little") & self._mask)

    def _decode(self, bits: int) -> float | None:
        data = bits.to_bytes(self._length, "little")
        raws: list[Any] = [message.decode_simple(data, False, False)["raw"] for message in self._messages]
        pages = zip(self._chain, raws[1:], strict=False)
        return raws[0] if all(page in (part.multiplexer_ids or ()) for part, page in pages) else None


def _alone(signal: DbcSignal) -> DbcSignal:
    layout = (signal.start, signal.length, signal.byte_order, signal.is_signed)
    return DbcSignal("raw", *layout, conversion=signal.conversion)


def _bits(signal: DbcSignal) -> list[int]:
    """The signal's bits, counted from the lowest of the first byte."""
    run = range(start_bit(signal), start_bit(signal) + signal.length)
    return [bit ^ 7 for bit in run] if signal.byte_order == "big_endian" else list(run)


def bind_readings(vehicle: Vehicle) -> list[Reading]:
    if not vehicle.dbc:
        return []
    mappings = vehicle.signals.by_key() | {f"buttons.{i}": b for i, b in enumerate(vehicle.buttons)}
    known = signals_by_name(load_database(vehicle.dbc, [mapping.signal for mapping in mappings.values()]))
    readings = []
    for key, mapping in mappings.items():
        where = f"{vehicle.dbc}: vehicle.{'' if key.startswith('buttons') else 'signals.'}{key}"
        if mapping.signal not in known:
            hint = did_you_mean(mapping.signal, known) or "; `vehicle --find` lists candidates"
            raise InputError(f"{where}: there is no signal {mapping.signal!r}{hint}")
        try:
            readings.append(Reading(key, mapping, *known[mapping.signal]))
        except ValueError as error:
            raise InputError(f"{where}: {mapping.signal} {error}") from None
    return readings
