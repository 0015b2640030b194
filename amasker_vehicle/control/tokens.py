"""The tokens that TCP clients present: those in the installer's file, or else one that is made."""

import hashlib
import logging
import os
import secrets
import stat
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from ..errors import InputError
from ..files import write_atomically
from ..layout.model import Layout
from ..layout.names import resolve
from .access import Grant
from .messages import Strict, first_problem

log = logging.getLogger(__name__)

_LARGEST_FILE_BYTES = 16_384


class _Token(Strict):
    token: str = Field(min_length=20, max_length=200, pattern=r"^[A-Za-z0-9._~+/=-]+$")
    seat: str | None = None
    may_mute: bool = False
    may_call: bool = False
    vehicle: bool = False


class _File(Strict):
    version: Literal[1]
    tokens: list[_Token] = Field(min_length=1)


class Tokens:
    """Looks tokens up by their hash, so that the time taken says nothing about them."""

    def __init__(self, grants: Mapping[str, Grant]) -> None:
        self._grants = {_digest(token): grant for token, grant in grants.items()}

    @classmethod
    def load(cls, path: Path, layout: Layout) -> "Tokens":
        try:
            entries = _File.model_validate(_read(path)).tokens
            grants = {entry.token: _grant(entry, layout) for entry in entries}
        except ValidationError as error:
            raise InputError(f"{path}: {first_problem(error)}") from None
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except (InputError, ValueError, RecursionError) as error:
            raise InputError(f"{path}: {error}") from None
        if len(grants) < len(entries):
            raise InputError(f"{path}: a token is listed twice; give each screen its own")
        return cls(grants)

    def grant(self, token: str) -> Grant | None:
        return self._grants.get(_digest(token))


def default_token(state: Path) -> str:
    """It is kept, so that a screen works after a restart. One that others could read is replaced."""
    path = state / "default-token.toml"
    with suppress(OSError, InputError, ValueError, RecursionError):
        return _File.model_validate(_read(path)).tokens[0].token
    token = secrets.token_urlsafe()
    try:
        write_atomically(path, f'version = 1\n\n[[tokens]]\ntoken = "{token}"\n'.encode(), 0o640)
    except OSError as error:
        log.warning(
            "token_unsaved: cannot write %s (%s), so the page's token will change at a restart",
            path,
            error.strerror,
        )
    return token


def _read(path: Path) -> dict[str, object]:
    with path.open(encoding="utf-8-sig") as file:
        if os.fstat(file.fileno()).st_mode & stat.S_IRWXO:
            raise InputError("every user can open this file; run `chmod o-rwx` on it")
        text = file.read(_LARGEST_FILE_BYTES + 1)
    if len(text) > _LARGEST_FILE_BYTES:
        raise InputError(f"a file of tokens holds at most {_LARGEST_FILE_BYTES} characters")
    return tomllib.loads(text)


def _grant(entry: _Token, layout: Layout) -> Grant:
    seat = None if entry.seat is None else resolve(entry.seat, layout.seat_names, "seat")
    if entry.vehicle and (seat or entry.may_mute):
        raise InputError("a token with `vehicle = true` is for no screen, so leave out `seat` and `may_mute`")
    return Grant(seat, entry.may_mute, reports_vehicle=entry.vehicle, may_call=entry.may_call)


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
