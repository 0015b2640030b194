"""Reading a layout from a file or by the name of a shipped one."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..errors import InputError
from ..resources import resource
from .messages import describe_failure
from .model import VERSION, Layout
from .names import find, quote, resolve
from .overrides import apply_override
from .toml_files import parse_toml, read_text


def load_layout(source: str | Path, overrides: Sequence[str] = ()) -> Layout:
    """A valid layout, or an InputError that names the file, the key and what is allowed."""
    path = locate(source)
    return parse_layout(read_text(path), str(source), path.absolute().parent, overrides)


def shipped_layouts() -> dict[str, Path]:
    return {path.stem: path for path in sorted(resource("zones").glob("*.toml"))}


def locate(source: str | Path) -> Path:
    """A file wins over a shipped layout of the same name; a folder does not."""
    path, shipped = Path(source), shipped_layouts()
    try:
        if path.exists() and not (path.is_dir() and find(str(source), shipped)):
            return path
        return shipped[resolve(str(source), shipped, "shipped layout")]
    except OSError as error:
        raise InputError(f"{source}: cannot be read: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{source}: no such file, and {error}") from None


def parse_layout(text: str, label: str, folder: Path, overrides: Sequence[str] = ()) -> Layout:
    """`label` names the text in messages, and paths in it are relative to `folder`."""
    changed = " (with the command line's changes)" if overrides else ""
    return validate_layout(read_tables(text, label, overrides), label + changed, folder)


def read_tables(text: str, label: str, overrides: Sequence[str]) -> dict[str, Any]:
    try:
        tables = parse_toml(text)
        _check_version(tables)
        for override in overrides:
            apply_override(tables, override)
        return tables
    except InputError as error:
        raise InputError(f"{label}: {error}") from None


def validate_layout(tables: dict[str, Any], label: str, folder: Path) -> Layout:
    try:
        return Layout.model_validate(tables, context={"folder": folder})
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
    except ValidationError as failure:
        raise InputError(f"{label}: {describe_failure(failure, tables)}") from None


def _check_version(tables: dict[str, Any]) -> None:
    """This comes first, because a newer layout's keys would otherwise be reported as mistakes."""
    key = find("version", tables)
    if key is None:
        raise InputError(f"version is missing; a layout starts with the line: version = {VERSION}")
    if isinstance(tables[key], int) and tables[key] > VERSION:
        raise InputError(
            f"version is {quote(tables[key])}, which is newer than this release reads (version {VERSION}); "
            "update amasker-vehicle"
        )
