"""Sorting a DBC's statements by what they speak of. None is judged yet, so a flawed one spoils no other."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .can_signal import HIGHEST_STANDARD_ID

MOST_STATEMENTS = 1_000_000
EXTENDED_FLAG = 0x80000000
TEXT = r'"([^"\\]*(?:\\.[^"\\]*)*)"'

# A well-formed comment is passed over whole, since its lines may look like statements.
_START = re.compile(
    rf"""(?:^|;)[^\S\n]*(?:
        (?P<comment>CM_)[^"\\\n]{{0,300}}{TEXT}(?=\s*;)
        |(?P<message>BO)_?(?=[^\S\n]*\d)
        |(?P<keyword>(?:BA|BO|BS|BU|CM|EV|NS|SG|SIG|VAL)_(?:[A-Z_]{{0,30}}_)?)(?![^\s:])
    )""",
    re.MULTILINE | re.DOTALL | re.VERBOSE,
)
_ID = r"(0[xX][0-9a-fA-F]{1,8}|\d{1,12})\b"
_NAME = r"([^\s:\x00-\x1f][^:\x00-\x1f]{0,200}?)"  # anything that can be printed
_HEADER = re.compile(rf"BO_?\s*{_ID}\s+(?:{_NAME}\s{{0,80}}:|(\w+))")
_SIGNAL = re.compile(
    rf"SG_\s+{_NAME}(?:[^\S\n]{{1,80}}(M|m\d{{0,20}}M?))?[^\S\n]{{0,80}}(?::|$)", re.MULTILINE
)
_ABOUT_A_SIGNAL = re.compile(
    r'(VAL_|SIG_VALTYPE_|SG_MUL_VAL_|CM_(?=\s+SG_)|BA_(?=\s+"SystemSignalLongSymbol"))(?:\s+"\w+")?(?:\s+SG_)?'
    rf'\s+{_ID}\s+([^\s:"]+)[\s:]*'
)
_ATTRIBUTE = re.compile(
    r'BA_(DEF_DEF_)?\s+"(GenMsgCycleTime|VFrameFormat|ProtocolType|BusType|SystemMessageLongSymbol)"\s+'
    rf'(?:BO_\s+{_ID}\s+)?("[^"\n]*|[^\s";]*)'
)
_FRAME_FORMATS = re.compile(r'BA_DEF_\s+BO_\s+"VFrameFormat"\s+ENUM(.*)', re.DOTALL)


class Words(NamedTuple):
    text: str = ""
    place: int = 0  # in the file


@dataclass(slots=True)
class Message:
    number: int  # the id, with the flag if it is extended
    name: str
    spans: array = field(default_factory=lambda: array("I"))  # where its signals begin and end


@dataclass(slots=True)
class Signal:
    message: Message
    name: str  # as statements refer to it; a DBC cuts names at 32 letters
    multiplexing: str  # M for a multiplexer, m3 on its page 3, m3M for both
    definition: Words
    facts: dict[str, Words]  # what other statements say after its name, by their keyword

    def fact(self, keyword: str) -> str:
        return self.facts.get(keyword, Words()).text


class Statements:
    """Of signals it keeps only their places in the text, since a database may have 100,000."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.messages: list[Message] = []
        self.attributes: dict[tuple[str, int | None], str] = {}  # by name and message; None for all
        self.frame_formats: list[str] = []
        self._fact_spans: dict[int, array] = defaultdict(lambda: array("I"))  # by message
        message = None
        for count, (keyword, start, end) in enumerate(_split(text)):
            if count > MOST_STATEMENTS:
                raise ValueError(f"it has more than {MOST_STATEMENTS} statements")
            if keyword == "BO_":
                header = _HEADER.match(text, start, end)
                if message := header and Message(_message_number(header[1]), header[2] or header[3]):
                    self.messages.append(message)
            elif keyword == "SG_" and message:
                message.spans.extend((start, end))
            elif found := _ABOUT_A_SIGNAL.match(text, start, end):
                self._fact_spans[_message_number(found[2])].extend((start, end))
            elif found := _ATTRIBUTE.match(text, start, end):
                is_default, attribute, number, value = found.groups()
                key = attribute, _message_number(number) if number else None
                if not (is_default and key in self.attributes):
                    self.attributes[key] = value.strip('" ')
            elif found := _FRAME_FORMATS.match(text, start, end):
                self.frame_formats = re.findall(TEXT, found[1])

    def signals(self, message: Message) -> Iterator[Signal]:
        facts: dict[str, dict[str, Words]] = defaultdict(dict)
        for found, end in self._matches(_ABOUT_A_SIGNAL, self._fact_spans[message.number]):
            facts[found[3]][found[1]] = Words(self.text[found.end() : end].rstrip(), found.start())
        for found, end in self._matches(_SIGNAL, message.spans):
            definition = Words(self.text[found.start() : end].rstrip(), found.start())
            yield Signal(message, found[1], found[2] or "", definition, facts[found[1]])

    def _matches(self, pattern: re.Pattern[str], spans: array) -> Iterator[tuple[re.Match[str], int]]:
        for start, end in zip(spans[::2], spans[1::2], strict=True):
            if found := pattern.match(self.text, start, end):
                yield found, end


def to_number(text: str) -> float:
    if not math.isfinite(number := float.fromhex(text) if "x" in text.lower() else float(text)):
        raise ValueError(text)
    return number


def _split(text: str) -> Iterator[tuple[str, int, int]]:
    """Each keyword, with the span from it to the next. Semicolons are often missing, so none is needed."""
    keyword, start = "", 0
    for found in _START.finditer(text):
        yield keyword, start, found.start()
        kind = found.lastgroup or "comment"
        keyword, start = "BO_" if kind == "message" else found[kind], found.start(kind)
    yield keyword, start, len(text)


def _message_number(text: str) -> int:
    """An id of more than 11 bits is extended, whether or not it has the flag."""
    number = int(to_number(text))
    return number | EXTENDED_FLAG if number > HIGHEST_STANDARD_ID else number
