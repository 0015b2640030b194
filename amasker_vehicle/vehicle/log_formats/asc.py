"""Vector's ASC. python-can's reader passes over frames at negative times, and takes steps for times."""

import logging
import re
from collections.abc import Iterator, Mapping

import can

from ..can_signal import HIGHEST_EXTENDED_ID, HIGHEST_STANDARD_ID, FrameFilter
from .lines import Lines

log = logging.getLogger(__name__)

NAME = "an ASC log"

_BASE = re.compile(r"\s*bas(?:e|is)\s+(hex|dec|dez)(.*)", re.IGNORECASE)
_EVENT = re.compile(r"\s*([-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d+)?)(?:\s+(.*))?")
_CLASSIC = re.compile(r"(?P<channel>\d+)\s+(?P<id>\S+)\s+[rt]x\b\s*(?P<rest>.*)", re.IGNORECASE)
_CLASSIC_DATA = re.compile(r"d\s+([0-9a-f]{1,2})\b(.*)", re.IGNORECASE)
_FD = re.compile(
    r"CANFD\s+(?P<channel>\d+)\s+(?:[rt]x\s+(?P<id>\S+)|(?P<early_id>\S+)\s+[rt]x\b)(?P<rest>.*)",
    re.IGNORECASE,
)
_FD_DATA = re.compile(
    r"\s+(?:\S+\s+)??[01]\s+[01]\s+(?:d\s+)?(?:1[0-5]|[0-9a-f])\s+(\d+)\b(.*)", re.IGNORECASE
)
_ERROR = re.compile(r"(?:CANFD\s+)?(\d+)\s+(?:[rt]x\s+)?ErrorFrame", re.IGNORECASE)
# J1939TP is a message that CANoe has put together from frames that are in the log too.
_LIKE_A_FRAME = re.compile(r"(?!\s*//|.*J1939TP).*\s[RT]x\s+d\s")
_STATED_ID = re.compile(r"\bID = (\d+)(x?)")


def recognises(line: str) -> bool:
    event = _EVENT.match(line)
    return bool(
        _BASE.match(line) or (event and (_CLASSIC.match(event[2] or "") or _FD.match(event[2] or "")))
    )


def read(lines: Lines, messages: Mapping[str, FrameFilter]) -> Iterator[can.Message]:
    """`messages` are the database's, for a log that gives names in place of ids."""
    base, gives_steps, time_s = 16, False, 0.0
    causes: set[str] = set()

    def leave_out(cause: str) -> None:
        if cause not in causes:
            causes.add(cause)
            text = "CAN log: %s are left out, such as line %d: %r"
            log.warning(text, cause, lines.number, lines.current.strip()[:80])

    for line in lines:
        text = ""
        if event := _EVENT.match(line):
            time_s = float(event[1].replace(",", ".")) + (time_s if gives_steps else 0)
            text = event[2] or ""
        elif header := _BASE.match(line):
            base, gives_steps = 16 if header[1].lower() == "hex" else 10, "relati" in header[2].lower()
        if error := _ERROR.match(text):
            yield can.Message(time_s, is_error_frame=True, channel=int(error[1]) - 1)
        elif found := _CLASSIC.match(text) or _FD.match(text):
            payload = (_classic_payload if found.re is _CLASSIC else _fd_payload)(found["rest"], base)
            label = found["id"] or found["early_id"]
            if frames := _identify(label, found["rest"], base, messages):
                channel = int(found["channel"]) - 1  # as python-can counts them in every Vector format
                yield can.Message(
                    time_s, frames.can_id, frames.extended, payload is None, channel=channel, data=payload
                )
            else:
                leave_out("messages that the database does not name")
        elif event and lines.is_unfinished:
            raise ValueError
        elif _LIKE_A_FRAME.match(line):
            leave_out("frames that do not begin with a time, a channel and an id")


def _classic_payload(rest: str, base: int) -> bytes | None:
    if rest[:2].rstrip() in ("r", "R"):
        return None
    if not (found := _CLASSIC_DATA.match(rest)):
        raise ValueError
    return _bytes(found[2], min(int(found[1], base), 8), base)


def _fd_payload(rest: str, base: int) -> bytes:
    if not (found := _FD_DATA.match(rest)):
        raise ValueError
    return _bytes(found[2], int(found[1]), base)


def _bytes(text: str, count: int, base: int) -> bytes:
    if len(cells := text.split(None, count)[:count]) < count:
        raise ValueError(f"it has {len(cells)} bytes, not {count}")
    return bytes([int(cell, base) for cell in cells])


def _identify(label: str, rest: str, base: int, messages: Mapping[str, FrameFilter]) -> FrameFilter | None:
    """A name such as EEC1 is also a number, but not one that needs no x after it."""
    try:
        number: int | None = int(label.rstrip("xX"), base) & HIGHEST_EXTENDED_ID
    except ValueError:
        number = None
    is_marked = label[-1] in "xX"
    if number is not None and (is_marked or number <= HIGHEST_STANDARD_ID):
        return FrameFilter(number, is_marked)
    if stated := _STATED_ID.search(rest):
        return FrameFilter(int(stated[1]), bool(stated[2]))
    return messages.get(label.rpartition("::")[2], None if number is None else FrameFilter(number, True))
