"""Reading Vector's DBC format, one signal at a time.

Most real files have a flaw somewhere. cantools then refuses the whole file, and canmatrix drops the message
and gives its signals to the one before. Here a signal's statements are parsed only when it is asked for.
"""

import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from . import j1939
from .can_signal import HIGHEST_EXTENDED_ID, Bits, CanSignal, FrameFilter, Page
from .dbc_statements import EXTENDED_FLAG, TEXT, Message, Signal, Statements, Words, to_number

DEEPEST_MULTIPLEXING = 8
_NO_MESSAGE = "VECTOR__INDEPENDENT_SIG_MSG"  # where editors keep signals that no frame carries
_PROTOCOL_ATTRIBUTES = ("VFrameFormat", "ProtocolType", "BusType")

_LAYOUT = re.compile(
    r"[^:]*:\s*(\d+)\s*\|\s*(\d+)\s*@\s*([01])\s*([+-])\s*\(([^(),]*),([^(),]*)\)"
    r'(?:\s*\[[^\[\]"]*\])?(?:\s*"([^"\n]*)")?'
)
_VALUE = re.compile(rf'[\s,]*([^\s";/,]+)\s*{TEXT}', re.DOTALL)


class _Flaw(ValueError):
    """Lines are counted only when the flaw is shown, since a search passes over any number of them."""

    def __init__(self, dbc: str, flawed: Words, form: str) -> None:
        self._dbc, self._flawed, self._form = dbc, flawed, form

    def __str__(self) -> str:
        line = self._dbc.count("\n", 0, self._flawed.place) + 1
        return f"needs line {line}, which must give {self._form}: {self._flawed.text[:100]!r}"


class _Contents(NamedTuple):
    signals: dict[str, list[Signal]]  # by full name
    multiplexers: list[Signal]


class Dbc:
    def __init__(self, text: str) -> None:
        self._statements = Statements(text)
        self._attributes = self._statements.attributes
        self._messages: dict[str, list[Message]] = defaultdict(list)
        for message in self._statements.messages:
            name = self._attributes.get(("SystemMessageLongSymbol", message.number), message.name)
            self._messages[name].append(message)
        self._messages.pop(_NO_MESSAGE, None)
        self.messages = {name: _frames(same[-1].number) for name, same in self._messages.items()}
        self._groups = j1939.Groups(frames.can_id for frames in self.messages.values() if frames.extended)
        self._opened = "", _Contents({}, [])

    def signal_names(self, message: str) -> list[str]:
        return list(self._contents(message).signals)

    def signal(self, message: str, name: str) -> CanSignal:
        contents = self._contents(message)
        signal = contents.signals[name][0]
        if len({(same.message.number, same.definition.text) for same in contents.signals[name]}) > 1:
            raise ValueError("is defined twice, in different ways; rename or delete one")
        number = signal.message.number
        frames, is_j1939 = _frames(number), self._is_j1939(number)
        if frames.can_id > HIGHEST_EXTENDED_ID:
            raise ValueError(f"is in a message whose id, {frames.can_id}, has more than 29 bits")
        bits, scale, offset, unit = self._layout(signal)
        return CanSignal(
            name=f"{message}.{name}",
            frames=frames._replace(can_mask=self._groups.id_mask(frames.can_id)) if is_j1939 else frames,
            bits=bits,
            pages=self._pages(signal, contents.multiplexers),
            scale=scale,
            offset=offset,
            unit=unit,
            value_names=self._value_names(signal, bits),
            cycle_s=self._cycle_s(number),
            is_j1939=is_j1939,
            comment=signal.fact("CM_").strip('"; '),
        )

    def _contents(self, message: str) -> _Contents:
        if self._opened[0] != message:  # callers go message by message
            self._opened = message, self._open(message)
        return self._opened[1]

    def _open(self, name: str) -> _Contents:
        signals = [s for message in self._messages.get(name, ()) for s in self._statements.signals(message)]
        by_name: dict[str, list[Signal]] = {}
        for signal in signals:
            long_name = re.match(TEXT, signal.fact("BA_"))
            by_name.setdefault(long_name[1] if long_name else signal.name, []).append(signal)
        return _Contents(by_name, [signal for signal in signals if signal.multiplexing.endswith(("M", "m"))])

    def _layout(self, signal: Signal) -> tuple[Bits, float, float, str]:
        try:
            if not (found := _LAYOUT.match(signal.definition.text)):
                raise ValueError
            start, length = int(found[1]), int(found[2])
            scale, offset = to_number(found[5]), to_number(found[6])
        except (ValueError, OverflowError):
            form = 'NAME : START|LENGTH@1+ (SCALE,OFFSET) [MIN|MAX] "UNIT"'
            raise _Flaw(self._statements.text, signal.definition, form) from None
        is_float = signal.fact("SIG_VALTYPE_").startswith(("1", "2"))
        return Bits(start, length, found[3] == "0", found[4] == "-", is_float), scale, offset, found[7] or ""

    def _value_names(self, signal: Signal, bits: Bits) -> dict[int, str]:
        table, names, position = signal.fact("VAL_"), {}, 0
        with suppress(ValueError, OverflowError):
            while found := _VALUE.match(table, position):
                # Editors often give the values of a signed signal without their sign.
                names[bits.with_sign(int(to_number(found[1])))] = found[2].replace('\\"', '"')
                position = found.end()
        if not re.match(r"\s*($|;|//)", table[position:]):
            raise _Flaw(self._statements.text, signal.facts["VAL_"], 'pairs such as 0 "Off" 1 "On"')
        return names

    def _pages(self, signal: Signal, multiplexers: list[Signal]) -> tuple[Page, ...]:
        pages: list[Page] = []
        while (stated := signal.fact("SG_MUL_VAL_")) or re.match(r"m\d", signal.multiplexing):
            siblings = [other for other in multiplexers if other.message is signal.message]
            if stated:
                chosen = [other for other in siblings if other.name == stated.split()[0]]
                spans = re.findall(r"\b(\d+)\s*-\s*(\d+)", stated)
            else:
                chosen = [other for other in siblings if len(other.multiplexing) == 1]
                spans = [(signal.multiplexing.strip("mM"),) * 2]
            if len(chosen) != 1 or not spans or len(pages) == DEEPEST_MULTIPLEXING:
                raise ValueError("is multiplexed, but the database does not say by which one signal")
            signal = chosen[0]
            pages.append(Page(self._layout(signal)[0], tuple((int(low), int(high)) for low, high in spans)))
        return tuple(pages)

    def _cycle_s(self, number: int) -> float:
        default = self._attributes.get(("GenMsgCycleTime", None), "0")
        with suppress(ValueError, OverflowError):
            return to_number(self._attributes.get(("GenMsgCycleTime", number), default)) / 1000
        return 0.0

    def _is_j1939(self, number: int) -> bool:
        """The message's own frame format decides. Without one that has a name, the database's word does."""
        own = self._attributes.get(("VFrameFormat", number), "")
        own = {str(index): name for index, name in enumerate(self._statements.frame_formats)}.get(own, own)
        if own and not own.isdigit():
            said = [own]
        else:
            said = [self._attributes.get((name, None), "") for name in _PROTOCOL_ATTRIBUTES]
        return bool(number & EXTENDED_FLAG) and any("J1939" in word.upper() for word in said)


def _frames(number: int) -> FrameFilter:
    return FrameFilter(number & ~EXTENDED_FLAG, bool(number & EXTENDED_FLAG))
