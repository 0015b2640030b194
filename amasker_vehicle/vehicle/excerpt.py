"""Leaving out what a DBC says of unmapped signals, since parsing it all takes a second for each megabyte.

Only well-formed lines go, so a fault anywhere is still found.
"""

import re
from collections.abc import Collection

_NAME, _NUMBER, _TEXT = r"[A-Za-z_]\w*", r"-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?", r'"[^"\\]*"'
_MESSAGE = re.compile(r"BO_ (\d+) (\w+)")
_SIGNAL = re.compile(
    rf"SG_ {_NAME}(?: M| m\d+)? ?: \d+\|\d+@[01][+-] \({_NUMBER},{_NUMBER}\) "
    rf"\[{_NUMBER}\|{_NUMBER}\] {_TEXT} {_NAME}(?:, ?{_NAME})*",
    re.ASCII,
)
_ABOUT_A_MESSAGE = re.compile(
    rf"BA_ {_TEXT} (?:SG_ (\d+) {_NAME}|BO_ (\d+)) (?:{_NUMBER}|{_TEXT}) ?;"
    rf"|VAL_ (\d+) {_NAME}(?: -?\d+ {_TEXT})* ?;"
    rf"|CM_ SG_ (\d+) {_NAME} {_TEXT} ?;"
    rf"|VAL_TABLE_ {_NAME}(?: -?\d+ {_TEXT})* ?;",  # an editor's; each signal has its own copy
    re.ASCII,
)


def excerpt(dbc: str, message_names: Collection[str]) -> str:
    names = {*message_names, *(name[:32] for name in message_names)}  # a DBC cuts long names short
    wanted_ids = {found[1] for found in _MESSAGE.finditer(dbc) if found[2] in names}
    kept, current_id = [], None
    for line in dbc.split("\n"):
        statement, subject_id = " ".join(line.split()), None
        if found := _MESSAGE.match(statement):
            current_id = found[1]
        elif _SIGNAL.fullmatch(statement):
            subject_id = current_id
        elif found := _ABOUT_A_MESSAGE.fullmatch(statement):
            subject_id = "".join(found.groups(""))
        elif statement:
            current_id = None
        if subject_id is None or subject_id in wanted_ids:
            kept.append(line)
    return "\n".join(kept)
