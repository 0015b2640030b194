"""Reading the TOML files that users write, within limits of size and nesting."""

import re
import tomllib
from pathlib import Path
from typing import Any

from ..errors import InputError
from .names import quote

LARGEST_FILE_BYTES = 64 * 1024
# The TOML parser's time and memory grow with the square of a dotted key's depth.
MOST_DOTS_IN_A_LINE = 200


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
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"lists or tables are nested too deeply to be {kind}") from None
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        culprit = f": {quote(lines[int(place[1]) - 1].strip())}" if place else ""
        raise InputError(f"not valid TOML: {error}{culprit}") from None
