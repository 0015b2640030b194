"""Reading a layout from a file or by the name of a shipped one."""

import re
import tomllib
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

LARGEST_FILE_BYTES = 64 * 1024
# The TOML parser's time and memory grow with the square of a dotted key's depth.
MOST_DOTS_IN_A_LINE = 200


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


def read_text(path: Path, kind: str = "a layout") -> str:
    """`kind` is what messages call the file, here and in `parse_toml`."""
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE_BYTES + 1)
        if len(content) > LARGEST_FILE_BYTES:
            raise InputError(f"{path}: too large; {kind} is at most {LARGEST_FILE_BYTES // 1024} KiB")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save the file as UTF-8 text") from None


def parse_layout(text: str, label: str, folder: Path, overrides: Sequence[str] = ()) -> Layout:
    """`label` names the text in messages, and paths in it are relative to `folder`."""
    try:
        tables = parse_toml(text)
        _check_version(tables)
        for override in overrides:
            apply_override(tables, override)
        return Layout.model_validate(tables, context={"folder": folder})
    except InputError as error:
        raise InputError(f"{label}: {error}") from None
    except ValidationError as failure:
        changed = " (with the command line's changes)" if overrides else ""
        raise InputError(f"{label}{changed}: {describe_failure(failure, tables)}") from None


def parse_toml(text: str, kind: str = "a layout") -> dict[str, Any]:
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if line.count(".") > MOST_DOTS_IN_A_LINE:
            raise InputError(
                f"line {number} nests too deeply; it may have {MOST_DOTS_IN_A_LINE} dots at most"
            )
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"lists or tables are nested too deeply to be {kind}") from None
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        culprit = f": {quote(lines[int(place[1]) - 1].strip())}" if place else ""
        raise InputError(f"not valid TOML: {error}{culprit}") from None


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
