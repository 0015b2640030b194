"""Names as people type them: what one may contain, and which known one was meant."""

import difflib
import reprlib
import unicodedata
from collections.abc import Iterable, Mapping

from ..errors import InputError

LONGEST_NAME = 40

_JOINERS = str.maketrans("", "", "\u200c\u200d")  # invisible, but part of Persian, Indic and emoji spelling
_QUOTER = reprlib.Repr()
_QUOTER.maxstring = 80


def quote(value: object) -> str:
    """A user's value for a message: short, and with control characters spelled out."""
    return _QUOTER.repr(value)


def fold(name: str) -> str:
    """What two spellings of one name have in common, whatever their letter case and Unicode form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold()).strip()


def find(typed: str, known: Iterable[str]) -> str | None:
    """The known spelling of a typed name, if there is one."""
    folded = fold(typed)
    return next((name for name in known if fold(name) == folded), None)


def resolve(typed: str, known: Iterable[str], kind: str) -> str:
    """The known spelling of a typed name. `kind` is what the message calls it, such as "seat"."""
    spellings = {fold(name): name for name in known}
    if fold(typed) in spellings:
        return spellings[fold(typed)]
    close = difflib.get_close_matches(fold(typed)[: 2 * LONGEST_NAME], spellings, n=1)
    hint = f"; did you mean {spellings[close[0]]!r}?" if close else "."
    choices = f"Choose from: {', '.join(spellings.values())}" if spellings else "There are none"
    raise InputError(f"unknown {kind} {quote(typed)}{hint} {choices}")


def members(typed: Iterable[str], zone_of: Mapping[str, str]) -> tuple[str, ...]:
    """The seats that have one of the names, or whose zone has. `zone_of` is by seat."""
    named = {resolve(name, [*zone_of, *zone_of.values()], "seat or zone") for name in typed}
    return tuple(seat for seat, zone in zone_of.items() if {seat, zone} & named)


def printable(text: str) -> str:
    """Text that is safe to show on one line of a terminal or a log."""
    if not unicodedata.normalize("NFKC", text).translate(_JOINERS).isprintable():
        raise InputError(f"{quote(text)} has a control character or an invisible one; remove it")
    return text


def clean_name(typed: str) -> str:
    """A new seat's or zone's name, which must also serve as a file name, a URL part and an argument."""
    name = unicodedata.normalize("NFC", printable(typed)).strip()
    if not 1 <= len(name) <= LONGEST_NAME:
        raise InputError(f"the name {quote(typed)} must have 1 to {LONGEST_NAME} characters")
    if name[0] in ".-" or any(character in name for character in "/\\="):
        raise InputError(f"the name {quote(typed)} must not contain / \\ or =, nor start with . or -")
    return name
