"""One signal of a CAN database, whatever the file's format: which frames carry it, and in which bits."""

import struct
from dataclasses import dataclass, field
from typing import NamedTuple

LONGEST_FRAME_BYTES = 64
HIGHEST_STANDARD_ID = 0x7FF
HIGHEST_EXTENDED_ID = 0x1FFFFFFF

_FLOATS = {16: struct.Struct("<e"), 32: struct.Struct("<f"), 64: struct.Struct("<d")}


class FrameFilter(NamedTuple):
    can_id: int
    extended: bool
    can_mask: int = HIGHEST_EXTENDED_ID  # the bits of the id that count

    def accepts(self, can_id: int, extended: bool) -> bool:
        return extended == self.extended and not (can_id ^ self.can_id) & self.can_mask


class Bits:
    """Where a number lies in a frame. As in a DBC, a big-endian `start` is the most significant bit."""

    def __init__(self, start: int, length: int, big_endian: bool, signed: bool, is_float: bool) -> None:
        self.length, self.signed, self.is_float = length, signed and not is_float, is_float
        first = start ^ 7 if big_endian else start  # counted in the order in which the number runs
        if not 0 < length <= 8 * LONGEST_FRAME_BYTES - first:
            raise ValueError(f"has {length} bits from bit {start}, which fit in no CAN frame")
        if is_float and length not in _FLOATS:
            raise ValueError(f"is a floating-point number of {length} bits, not of 16, 32 or 64")
        self._big_endian = big_endian
        self._bytes = slice(first // 8, (first + length + 7) // 8)
        self._shift = -(first + length) % 8 if big_endian else first % 8
        self._mask = (1 << length) - 1

    def read(self, data: bytes | bytearray) -> float | None:
        """None from a frame that is too short."""
        if len(data) < self._bytes.stop:
            return None
        raw = int.from_bytes(data[self._bytes], "big" if self._big_endian else "little")
        raw = raw >> self._shift & self._mask
        if self.is_float:
            return _FLOATS[self.length].unpack(raw.to_bytes(self.length // 8, "little"))[0]
        return self.with_sign(raw)

    def with_sign(self, raw: int) -> int:
        return raw - (1 << self.length) if self.signed and raw >> self.length - 1 == 1 else raw


class Page(NamedTuple):
    """The values of a multiplexer at which a frame carries a signal."""

    multiplexer: Bits
    spans: tuple[tuple[int, int], ...]  # lowest and highest

    def is_in(self, data: bytes | bytearray) -> bool:
        page = self.multiplexer.read(data)
        return page is not None and any(low <= page <= high for low, high in self.spans)


@dataclass(frozen=True)
class CanSignal:
    name: str  # MESSAGE.SIGNAL
    frames: FrameFilter
    bits: Bits
    pages: tuple[Page, ...] = ()  # its multiplexer's, that one's multiplexer's...
    scale: float = 1.0
    offset: float = 0.0
    unit: str = ""
    value_names: dict[int, str] = field(default_factory=dict)
    cycle_s: float = 0.0
    is_j1939: bool = False
    comment: str = ""

    def raw(self, data: bytes | bytearray) -> float | None:
        """None from a frame that is too short or multiplexes something else."""
        for page in self.pages:
            if not page.is_in(data):
                return None
        return self.bits.read(data)
