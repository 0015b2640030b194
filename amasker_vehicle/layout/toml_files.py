"""Reading the TOML files that users write, within limits of size and nesting."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from ..errors import InputError
from .names import quote

LARGEST_FILE_BYTES = 64 * 1024
# The TOML parser's time and memory grow with the square of a dotted key's depth.
MOST_DOTS_IN_A_LINE = 200
LARGEST_INTEGER = 2**63 - 1  # TOML's own limit, which Python's parser does not keep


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


def parse_toml(text: str, kind: str = "a layout") -> dict[str, Any]:
    lines = text.split("\n")
    for number, line in enumerate(lines, 1):
        if line.count(".") > MOST_DOTS_IN_A_LINE:
            raise InputError(
                f"line {number} nests too deeply; it may have {MOST_DOTS_IN_A_LINE} dots at most"
            )
    try:
        tables = tomllib.loads(text)
        check_integers(tables)
        return tables
    except RecursionError:
        raise InputError(f"lists or tables are nested too deeply to be {kind}") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = lines[int(place[1]) - 1] if place else ""
        culprit = f": {quote(line.strip())}" if place else ""
        if pasted := re.search(r"[\u00a0\u2018\u2019\u201c\u201d\u2212]", line):  # as word processors write
            culprit += f"; type a plain character in place of the {unicodedata.name(pasted[0]).lower()}"
        raise InputError(f"not valid TOML: {error}{culprit}") from None
    except ValueError:  # Python itself refuses an integer of thousands of digits
        number = max(range(len(lines)), key=lambda index: sum(map(str.isdigit, lines[index]))) + 1
        raise InputError(
            f"not valid TOML: the number in line {number} is too large; 18 digits are allowed"
        ) from None


def check_integers(value: Any, key: str = "") -> None:
    if isinstance(value, dict | list | tuple):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            check_integers(item, f"{key}.{step}")
    elif isinstance(value, int) and abs(value) > LARGEST_INTEGER:
        place = f" at {quote(key.removeprefix('.'))}" if key else ""
        raise InputError(f"the number{place} is too large; 18 digits are allowed")
