"""The lines of a text log, and what can be wrong with any log."""

import itertools
import re
from collections.abc import Iterator
from typing import IO

LONGEST_LINE = 100_000
OPENING_LINES = 200  # enough to get past any header

_HALF_A_BYTE = re.compile(r"[ ,;][0-9A-Fa-f]{2}[ ,;][0-9A-Fa-f]\Z")


class Unreadable(Exception):
    """The message names the cause, in words to follow the file's name."""


class CutShort(Unreadable):
    """Every frame before the cut has been read."""


class Lines:
    """Remembers the line that was given out last, so that a reader need only raise ValueError."""

    def __init__(self, file: IO[str]) -> None:
        self._broken_off = False
        self._rest = self._read(file)
        self.opening = list(itertools.islice(self._rest, OPENING_LINES))
        self.number, self.current = 0, ""

    def __iter__(self) -> Iterator[str]:
        for line in itertools.chain(self.opening, self._rest):
            self.number, self.current = self.number + 1, line
            if line[-1] != "\n" and _HALF_A_BYTE.search(line):
                raise ValueError
            yield line
        if self._broken_off:
            raise CutShort(f"the compressed file is cut short after line {self.number}")

    @property
    def is_unfinished(self) -> bool:
        return not self.current.endswith("\n")

    def fault(self, form: str, error: Exception) -> Unreadable:
        shown = f"{self.current.strip()[:80]!r}"
        if self.is_unfinished:
            return CutShort(f"the last line, {self.number}, is cut short: {shown}")
        cause = f" ({str(error)[:120]})" if str(error) else ""
        return Unreadable(f"line {self.number} is no frame of {form}{cause}: {shown}")

    def _read(self, file: IO[str]) -> Iterator[str]:
        for number in itertools.count(1):
            try:
                line = file.readline(LONGEST_LINE + 1)
            except EOFError:  # gzip's
                self._broken_off = True
                return
            if not line:
                return
            if len(line) > LONGEST_LINE:
                raise Unreadable(f"line {number} is longer than {LONGEST_LINE} characters")
            yield line
