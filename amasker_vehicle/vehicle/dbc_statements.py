"""Splitting a DBC into statements without judging them, so that a flawed one spoils no other."""

import re
from collections.abc import Iterator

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


def statements(dbc: str) -> Iterator[tuple[str, str]]:
    """Each keyword, with the text from it to the next. Semicolons are often missing, so none is needed."""
    keyword, start = "", 0
    for found in _START.finditer(dbc):
        if keyword:
            yield keyword, dbc[start : found.start()].rstrip()
        kind = found.lastgroup or "comment"
        keyword, start = "BO_" if kind == "message" else found[kind], found.start(kind)
    if keyword:
        yield keyword, dbc[start:].rstrip()
