"""Loading a CAN database and finding signals in it by name."""

import difflib
import logging
from collections.abc import Collection, Iterable
from pathlib import Path

import cantools
from cantools.database.can import Database, Message, Signal

from ..errors import InputError
from .excerpt import excerpt

LIMIT_BYTES = 20_000_000
FORMATS = ("dbc", "kcd", "sym", "arxml")


def load_database(file: str, signals: Collection[str] = ()) -> Database:
    """Given MESSAGE.SIGNAL names that all exist, other messages may come without their signals."""
    path = Path(file)
    form = path.suffix.lower().removeprefix(".")
    if form not in FORMATS:
        raise InputError(f"{path}: the name of a CAN database ends in .{', .'.join(FORMATS)}")
    if not path.is_file() or path.stat().st_size > LIMIT_BYTES:
        raise InputError(f"{path}: vehicle.dbc must name an existing file of at most {LIMIT_BYTES} bytes")
    # Real databases repeat ids and overlap signals in messages that are of no concern here.
    logging.getLogger("cantools").setLevel(logging.ERROR)
    try:
        # Names are ASCII in every encoding; only comments can lose a letter.
        text = path.read_text("utf-8-sig", "replace")
        quick = _load_excerpt(text, signals) if signals and form == "dbc" else None
        database = quick or cantools.database.load_string(text, form, strict=False)
    except (OSError, cantools.database.Error) as error:
        raise InputError(
            f"{path}: cannot be read as a CAN database: {str(error)[:200]!a}. It must be UTF-8 or "
            "Windows-1252 text; correct or delete the line that is marked with >>!<<"
        ) from None
    if not isinstance(database, Database) or not database.messages:
        raise InputError(f"{path}: the CAN database has no messages")
    return database


def _load_excerpt(dbc: str, signals: Collection[str]) -> Database | None:
    """None when anything is amiss: only the whole file can give the cause, or what was meant."""
    text, database = excerpt(dbc, {name.partition(".")[0] for name in signals}), Database(strict=False)
    try:
        database.add_dbc_string(text)
    except Exception:  # the parser's errors share no class
        return None
    return database if signals_by_name(database).keys() >= set(signals) else None


def signals_by_name(database: Database) -> dict[str, tuple[Message, Signal]]:
    return {f"{m.name}.{s.name}": (m, s) for m in database.messages for s in m.signals}


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A clause to end a message with, or nothing when no name is near."""
    folded = {candidate.casefold(): candidate for candidate in known}
    ending = "." + name.casefold().rpartition(".")[2]
    near = difflib.get_close_matches(name.casefold(), folded, cutoff=0.7)
    near = near or [candidate for candidate in folded if candidate.endswith(ending)][:3]
    return f"; did you mean {' or '.join(folded[match] for match in near)}?" if near else ""
