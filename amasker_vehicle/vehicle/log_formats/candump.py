"""What can-utils' candump writes to a log (-L), or to the screen with times (-t)."""

import itertools
import re
from collections.abc import Iterator
from datetime import UTC, datetime

import can

from ..can_signal import HIGHEST_EXTENDED_ID
from .lines import Lines, Unreadable

NAME = "a candump log"

_ID = "[0-9a-f]{1,8}"
_LOGGED = re.compile(
    rf"\s*\(([^()]+)\)\s+(\S+)\s+({_ID})#(?:(r\d?)|(?:#[0-9a-f])?([0-9a-f]*))(?:_[0-9a-f])?(?:\s+[rt])?\s*",
    re.IGNORECASE,
)
_SHOWN = re.compile(
    rf"\s*(?:\(([^()]+)\)\s+)?([^\s(]\S*)\s+(?:[rt]x \S \S\s+)?({_ID})\s+[\[{{](\w\w?)[\]}}](.*)",
    re.IGNORECASE,
)
_NO_FRAME = re.compile(r"\s*($|#|DROPCOUNT)|\t")  # -e explains an error frame on lines that begin with a tab


def recognises(line: str) -> bool:
    return bool(_LOGGED.fullmatch(line) or _SHOWN.match(line))


def read(lines: Lines) -> Iterator[can.Message]:
    gives_steps, elapsed_s = _gives_steps(lines.opening), 0.0
    for line in lines:
        if found := _LOGGED.fullmatch(line):
            stamp, channel, digits, remote, data = found.groups()
            payload = None if remote else bytes.fromhex(data)
        elif found := _SHOWN.match(line):
            stamp, channel, digits, length, rest = found.groups()
            payload = _shown_payload(length, rest)
        elif _NO_FRAME.match(line):
            continue
        else:
            raise ValueError
        if stamp is None:
            raise Unreadable(f"line {lines.number} has no time; record with `candump -L` or `candump -ta`")
        elapsed_s = _seconds(stamp) + (elapsed_s if gives_steps else 0)
        can_id = int(digits, 16)
        yield can.Message(
            elapsed_s,
            can_id & HIGHEST_EXTENDED_ID,
            is_extended_id=len(digits) > 3,
            is_remote_frame=payload is None,
            is_error_frame=bool(can_id & can.io.canutils.CAN_ERR_FLAG),
            channel=channel,
            data=payload,
        )


def _shown_payload(length: str, rest: str) -> bytes | None:
    if rest.strip().lower().startswith("remote"):
        return None
    count = int(length) if length.isdigit() else 8  # -8 shows a length code above 8 as a letter
    cells = list(itertools.takewhile(lambda cell: len(cell) == 2 and "'" not in cell, rest.split()))
    if len(cells) != count and (len(cells), count) != (8, 9):
        raise ValueError(f"it has {len(cells)} bytes in hexadecimal, not {count}")
    return bytes.fromhex("".join(cells))


def _seconds(stamp: str) -> float:
    if ":" in stamp:  # -tA
        return datetime.fromisoformat(stamp).replace(tzinfo=UTC).timestamp()
    return float(stamp.replace(",", "."))


def _gives_steps(opening: list[str]) -> bool:
    """-td looks like -tz, except that its times, each since the frame before, do not keep rising."""
    stamps = [found[1] or "" for line in opening if (found := _SHOWN.match(line))]
    times_s = [float(stamp) for stamp in stamps if re.fullmatch(r"\d{3}\.\d+", stamp)]
    if len(times_s) < 3 or times_s[0] != 0:
        return False
    falls = sum(later < earlier for earlier, later in itertools.pairwise(times_s))
    return 5 * falls >= len(times_s) or (len(set(times_s[1:])) == 1 and len(times_s) > 3)
