"""Reading Vector's DBC format, one signal at a time.

Most real files have a flaw somewhere. cantools then refuses the whole file, and canmatrix drops the message
and gives its signals to the one before. Here statements are only sorted by what they speak of, and those of
a signal are parsed when it is asked for.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from . import j1939
from .can_signal import HIGHEST_EXTENDED_ID, HIGHEST_STANDARD_ID, Bits, CanSignal, FrameFilter, Page
from .dbc_statements import TEXT, statements

MOST_STATEMENTS = 1_000_000
DEEPEST_MULTIPLEXING = 8
_EXTENDED_FLAG = 0x80000000
_NO_MESSAGE = "VECTOR__INDEPENDENT_SIG_MSG"  # where editors keep signals that no frame carries

_ID = r"(0[xX][0-9a-fA-F]{1,8}|\d{1,12})\b"
_HEADER = re.compile(rf"BO_?\s*{_ID}\s+([^\s:][^:\n]{{0,200}}):")
_SIGNAL_NAME = re.compile(r"SG_\s+([^\s:][^:\n]{0,200}?)(?:\s+(M|m\d{0,20}M?))?\s*(?::|$)", re.MULTILINE)
_LAYOUT = re.compile(
    r"[^:]*:\s*(\d+)\s*\|\s*(\d+)\s*@\s*([01])\s*([+-])\s*\(([^(),]*),([^(),]*)\)"
    r'(?:\s*\[[^\[\]"]*\])?(?:\s*"([^"\n]*)")?'
)
_VALUE = re.compile(rf'\s*([^\s";/]+)\s*{TEXT}', re.DOTALL)
_SIGNAL_FACTS = {  # each gives a message's id, a signal's name and the fact
    keyword: re.compile(rf'{opening}\s+{_ID}\s+([^\s:"]+)[\s:]*(.*)', re.DOTALL)
    for keyword, opening in {
        "VAL_": "VAL_",
        "CM_": r"CM_\s+SG_",
        "SIG_VALTYPE_": "SIG_VALTYPE_",
        "SG_MUL_VAL_": "SG_MUL_VAL_",
        "BA_": r'BA_\s+"SystemSignalLongSymbol"\s+SG_',
    }.items()
}
_ATTRIBUTE = re.compile(
    r'BA_(DEF_DEF_)?\s+"(GenMsgCycleTime|VFrameFormat|ProtocolType|SystemMessageLongSymbol)"\s+'
    rf'(?:BO_\s+{_ID}\s+)?"?([^\s";]*)'
)
_FRAME_FORMATS = re.compile(r'BA_DEF_\s+BO_\s+"VFrameFormat"\s+ENUM(.*)', re.DOTALL)


@dataclass(slots=True)
class _Message:
    number: int  # the id, with the flag if it is extended
    name: str
    signals: list[str] = field(default_factory=list)  # their statements


@dataclass(slots=True)
class _Signal:
    message: _Message
    name: str  # as statements refer to it; a DBC cuts names at 32 letters
    multiplexing: str  # M for a multiplexer, m3 on its page 3, m3M for both
    statement: str


class Dbc:
    def __init__(self, text: str) -> None:
        self._text = text
        self._facts: dict[tuple[str, int, str], str] = {}  # by keyword, message and signal
        self._attributes: dict[tuple[str, int | None], str] = {}  # by name and message; None for all
        self._frame_formats: list[str] = []
        self._messages: dict[str, list[_Message]] = defaultdict(list)
        self._opened: tuple[str, dict[str, list[_Signal]]] = "", {}
        for message in self._sort_statements():
            name = self._attributes.get(("SystemMessageLongSymbol", message.number), message.name)
            self._messages[name].append(message)
        self._messages.pop(_NO_MESSAGE, None)
        self.messages = {name: _frames(same[-1].number) for name, same in self._messages.items()}

    def signal_names(self, message: str) -> list[str]:
        return list(self._signals(message))

    def signal(self, message: str, name: str) -> CanSignal:
        signal, *others = self._signals(message)[name]
        for other in others:
            if (other.message.number, other.statement) != (signal.message.number, signal.statement):
                raise ValueError("is defined twice, in different ways; rename or delete one")
        number = signal.message.number
        if number & ~_EXTENDED_FLAG > HIGHEST_EXTENDED_ID:
            raise ValueError(f"is in a message whose id, {number & ~_EXTENDED_FLAG}, has more than 29 bits")
        frames, is_j1939 = _frames(number), self._is_j1939(number)
        if is_j1939:
            ids = (other.can_id for other in self.messages.values() if other.extended)
            frames = frames._replace(can_mask=j1939.id_mask(frames.can_id, ids))
        bits, scale, offset, unit = self._layout(signal)
        return CanSignal(
            name=f"{message}.{name}",
            frames=frames,
            bits=bits,
            pages=self._pages(signal),
            scale=scale,
            offset=offset,
            unit=unit,
            value_names=self._value_names(signal, bits),
            cycle_s=self._cycle_s(number),
            is_j1939=is_j1939,
            comment=self._fact("CM_", signal).strip('" '),
        )

    def _sort_statements(self) -> list[_Message]:
        messages, message = [], None
        for count, (keyword, statement) in enumerate(statements(self._text)):
            if count == MOST_STATEMENTS:
                raise ValueError(f"it has more than {MOST_STATEMENTS} statements")
            if keyword == "BO_":
                header = _HEADER.match(statement)
                if message := header and _Message(_message_number(header[1]), header[2].strip()):
                    messages.append(message)
            elif keyword == "SG_" and message:
                message.signals.append(statement)
            elif keyword in _SIGNAL_FACTS and (found := _SIGNAL_FACTS[keyword].match(statement)):
                self._facts[keyword, _message_number(found[1]), found[2]] = statement
            elif found := _ATTRIBUTE.match(statement):
                is_default, attribute, number, value = found.groups()
                key = attribute, _message_number(number) if number else None
                if not (is_default and key in self._attributes):
                    self._attributes[key] = value
            elif found := _FRAME_FORMATS.match(statement):
                self._frame_formats = re.findall(TEXT, found[1])
        return messages

    def _signals(self, message_name: str) -> dict[str, list[_Signal]]:
        """By full name. Callers go message by message, so the last answer is kept."""
        if self._opened[0] != message_name:
            signals = defaultdict(list)
            for message in self._messages.get(message_name, ()):
                for signal in _named_signals(message):
                    signals[self._fact("BA_", signal).strip('" ') or signal.name].append(signal)
            self._opened = message_name, dict(signals)
        return self._opened[1]

    def _fact(self, keyword: str, signal: _Signal) -> str:
        statement = self._facts.get((keyword, signal.message.number, signal.name), "")
        found = _SIGNAL_FACTS[keyword].match(statement)
        return found[3].removesuffix(";") if found else ""

    def _layout(self, signal: _Signal) -> tuple[Bits, float, float, str]:
        with self._blaming(signal.statement, 'NAME : START|LENGTH@1+ (SCALE,OFFSET) [MIN|MAX] "UNIT"'):
            if not (found := _LAYOUT.match(signal.statement)):
                raise ValueError
            start, length, scale, offset = int(found[1]), int(found[2]), _number(found[5]), _number(found[6])
        is_float = self._fact("SIG_VALTYPE_", signal).startswith(("1", "2"))
        return Bits(start, length, found[3] == "0", found[4] == "-", is_float), scale, offset, found[7] or ""

    def _value_names(self, signal: _Signal, bits: Bits) -> dict[int, str]:
        table, names, position = self._fact("VAL_", signal), {}, 0
        with self._blaming(table, 'pairs such as 0 "Off" 1 "On"'):
            while found := _VALUE.match(table, position):
                # Editors often give the values of a signed signal without their sign.
                names[bits.with_sign(int(_number(found[1])))] = found[2].replace('\\"', '"')
                position = found.end()
            if not re.match(r"\s*($|;|//)", table[position:]):
                raise ValueError
        return names

    def _pages(self, signal: _Signal) -> tuple[Page, ...]:
        pages: list[Page] = []
        while (stated := self._fact("SG_MUL_VAL_", signal)) or re.match(r"m\d", signal.multiplexing):
            siblings = list(_named_signals(signal.message))
            if stated:
                multiplexers = [other for other in siblings if other.name == stated.split()[0]]
                spans = re.findall(r"\b(\d+)\s*-\s*(\d+)", stated)
            else:
                multiplexers = [other for other in siblings if other.multiplexing in ("M", "m")]
                spans = [(signal.multiplexing.strip("mM"),) * 2]
            if len(multiplexers) != 1 or not spans or len(pages) == DEEPEST_MULTIPLEXING:
                raise ValueError("is multiplexed, but the database does not say by which one signal")
            signal = multiplexers[0]
            pages.append(Page(self._layout(signal)[0], tuple((int(low), int(high)) for low, high in spans)))
        return tuple(pages)

    def _cycle_s(self, number: int) -> float:
        default = self._attributes.get(("GenMsgCycleTime", None), "")
        with suppress(ValueError):
            return _number(self._attributes.get(("GenMsgCycleTime", number), default)) / 1000
        return 0.0

    def _is_j1939(self, number: int) -> bool:
        if own := self._attributes.get(("VFrameFormat", number)):
            said = [{str(index): name for index, name in enumerate(self._frame_formats)}.get(own, own)]
        else:
            said = [self._attributes.get((name, None), "") for name in ("VFrameFormat", "ProtocolType")]
        return bool(number & _EXTENDED_FLAG) and any("J1939" in word.upper() for word in said)

    @contextmanager
    def _blaming(self, flawed: str, form: str) -> Iterator[None]:
        try:
            yield
        except ValueError:
            line = self._text.count("\n", 0, self._text.find(flawed)) + 1
            raise ValueError(f"needs line {line}, which must give {form}: {flawed[:100]!r}") from None


def _named_signals(message: _Message) -> Iterator[_Signal]:
    for statement in message.signals:
        if found := _SIGNAL_NAME.match(statement):
            yield _Signal(message, found[1], found[2] or "", statement)


def _message_number(text: str) -> int:
    """An id of more than 11 bits is extended, whether or not it has the flag."""
    number = int(_number(text))
    return number | _EXTENDED_FLAG if number > HIGHEST_STANDARD_ID else number


def _frames(number: int) -> FrameFilter:
    return FrameFilter(number & ~_EXTENDED_FLAG, bool(number & _EXTENDED_FLAG))


def _number(text: str) -> float:
    if not math.isfinite(number := float.fromhex(text) if "x" in text.lower() else float(text)):
        raise ValueError(text)
    return number
