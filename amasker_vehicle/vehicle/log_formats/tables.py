"""CSV logs, told apart by their headers: python-can's, SavvyCAN's and cabana's."""

import base64
import csv
import re
from collections.abc import Callable, Iterator, Mapping

import can

from ..can_signal import HIGHEST_STANDARD_ID
from .lines import Lines

NAME = "a CSV log"

Row = Mapping[str, str]
_FLAGS = {"0": False, "false": False, "1": True, "true": True}


def _python_can(row: Row) -> can.Message:
    remote, error = _flag(row, "remote"), _flag(row, "error")
    payload = base64.b64decode(row["data"], validate=True)
    if row["dlc"] != "0" and not (payload or remote or error):
        raise ValueError("it has no data")
    can_id, time_s = int(row["arbitrationid"], 16), _decimal(row["timestamp"])
    return can.Message(time_s, can_id, _flag(row, "extended"), remote, error, data=payload)


def _savvycan(row: Row) -> can.Message:
    if not re.fullmatch(r"-?\d+", row["timestamp"]):
        raise ValueError("SavvyCAN's Time Stamp is in whole microseconds")
    cells = [row[f"d{number}"] for number in range(1, int(row["len"]) + 1)]
    payload = bytes([int(cell, 16) for cell in cells])
    time_s = int(row["timestamp"]) / 1e6
    return can.Message(time_s, int(row["id"], 16), _flag(row, "extended"), channel=row["bus"], data=payload)


def _cabana(row: Row) -> can.Message:
    can_id = int(row["addr"], 16 if "x" in row["addr"].lower() else 10)
    payload = bytes.fromhex(row["data"].lower().removeprefix("0x"))
    extended = can_id > HIGHEST_STANDARD_ID  # cabana keeps no flag
    return can.Message(_decimal(row["time"]), can_id, extended, channel=row["bus"], data=payload)


_DIALECTS: dict[Callable[[Row], can.Message], set[str]] = {
    _python_can: {"timestamp", "arbitrationid", "extended", "remote", "error", "dlc", "data"},
    _savvycan: {"timestamp", "id", "extended", "bus", "len", "d1"},
    _cabana: {"time", "addr", "bus", "data"},
}


def recognises(line: str) -> bool:
    return _header(line) is not None


def read(lines: Lines) -> Iterator[can.Message]:
    remaining = iter(lines)
    delimiter, columns, to_frame = next(header for line in remaining if (header := _header(line)))
    heading = lines.current.strip()
    # SavvyCAN's header names eight bytes, and an FD frame's run on past it.
    named = [*columns, *(f"d{number}" for number in range(9, 65) if f"d{number}" not in columns)]
    for line in remaining:
        cells = _cells(line, delimiter)
        if any(cells) and heading not in line:  # logs that were joined repeat the header
            try:
                yield to_frame(dict(zip(named, cells, strict=False)))
            except KeyError as missing:
                raise ValueError(f"it has no {missing}") from None


def _header(line: str) -> tuple[str, list[str], Callable[[Row], can.Message]] | None:
    for delimiter in ",;\t":
        columns = [_column(cell) for cell in _cells(line.rstrip().rstrip(delimiter), delimiter)]
        for to_frame, needed in _DIALECTS.items():
            if needed <= set(columns):
                return delimiter, columns, to_frame
    return None


def _cells(line: str, delimiter: str) -> list[str]:
    if '"' not in line:  # several times faster
        return list(map(str.strip, line.split(delimiter)))
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def _column(title: str) -> str:
    return re.sub(r"[\s_-]", "", title.casefold())


def _decimal(cell: str) -> float:
    return float(cell.replace(",", "."))


def _flag(row: Row, column: str) -> bool:
    if (flag := _FLAGS.get(row[column].casefold())) is None:
        raise ValueError(f"{column} must be true or false")
    return flag
