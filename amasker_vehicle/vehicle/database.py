"""Loading a CAN database and finding signals in it by name."""

import difflib
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from ..errors import InputError
from .can_signal import CanSignal, FrameFilter
from .dbc import Dbc

LIMIT_BYTES = 20_000_000
FORMATS = ("dbc", "kcd", "sym", "arxml")
_BUILD_IT = "; this file imports others, so use the _generated.dbc that opendbc's generator builds from it"
_NEAR_MESSAGES = 5  # only these are searched for a misspelt signal, since a database may have 100,000


class Database(Protocol):
    messages: dict[str, FrameFilter]  # by name
    is_fragment: bool  # one of the parts from which opendbc builds a database

    def signal_names(self, message: str) -> list[str]: ...

    def signal(self, message: str, name: str) -> CanSignal:
        """Raises ValueError, with words to follow the signal's name, if its definition is flawed."""


def load_database(file: str) -> Database:
    path = Path(file)
    form = path.suffix.lower().removeprefix(".")
    if form not in FORMATS:
        raise InputError(f"{path}: the name of a CAN database ends in .{', .'.join(FORMATS)}")
    if not path.is_file() or path.stat().st_size > LIMIT_BYTES:
        raise InputError(f"{path}: vehicle.dbc must name an existing file of at most {LIMIT_BYTES} bytes")
    try:
        database = _parse(unicodedata.normalize("NFC", path.read_text("utf-8-sig", "replace")), form)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read as a CAN database: {error}") from None
    if not database.messages:
        raise InputError(
            f"{path}: the CAN database has no messages{_BUILD_IT if database.is_fragment else ''}"
        )
    return database


def _parse(text: str, form: str) -> Database:
    if "\0" in text[:8]:
        raise ValueError("it is UTF-16, or not text; save it as UTF-8")
    if form == "dbc":
        return Dbc(text)
    from .cantools_database import CantoolsDatabase  # a DBC does without its import

    return CantoolsDatabase(text, form)


def name_parts(name: str) -> tuple[str, str]:
    message, _, signal = unicodedata.normalize("NFC", name).partition(".")
    return message, signal


def has_signal(database: Database, name: str) -> bool:
    message, signal = name_parts(name)
    return signal in database.signal_names(message)


def advice_on_missing(database: Database, name: str) -> str:
    """A clause to end a message with."""
    message, signal = name_parts(name)
    near = _nearest(message, database.messages, _NEAR_MESSAGES)
    advice = did_you_mean(name, (f"{m}.{s}" for m in near for s in database.signal_names(m)))
    if not advice:
        names = ((m, s) for m in database.messages for s in database.signal_names(m))
        advice = _question([f"{m}.{s}" for m, s in names if s.casefold() == signal.casefold()][:3])
    if not name.isascii():
        advice = "; names with such letters need a database that is saved as UTF-8" + advice
    if database.is_fragment:
        advice = _BUILD_IT + advice
    return advice or "; `vehicle --find` lists candidates"


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A clause to end a message with, or nothing when no name is near."""
    return _question(_nearest(name, known, 3))


def _nearest(name: str, known: Iterable[str], most: int) -> list[str]:
    folded = {candidate.casefold(): candidate for candidate in known}
    return [folded[match] for match in difflib.get_close_matches(name.casefold(), folded, most, cutoff=0.7)]


def _question(names: list[str]) -> str:
    return f"; did you mean {' or '.join(names)}?" if names else ""
