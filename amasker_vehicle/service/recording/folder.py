"""The folder that a recording is made in. Other files that its user keeps there are never touched."""

import errno
import json
import os
from contextlib import suppress
from pathlib import Path

from ...files import write_atomically
from . import format


def has_sound(folder: Path) -> bool:
    with suppress(OSError):
        return (folder / format.EVENTS).stat().st_size > 0 and _is_recording(folder)
    return False


def start_afresh(folder: Path, start: format.Start) -> None:
    """Replaces the last recording. Raises FileExistsError if other files have the names that it needs."""
    folder.mkdir(0o700, exist_ok=True)
    # `start.json` goes last and comes first, so that after a power cut it still marks the others as ours.
    parts = [folder / name for name in (format.EVENTS, format.CALIBRATION, format.START)]
    if not _is_recording(folder) and (others := [part.name for part in parts if os.path.lexists(part)]):
        raise FileExistsError(errno.EEXIST, f"its {others[0]} is not part of a recording; move that away")
    for part in parts[:-1]:
        part.unlink(missing_ok=True)
    write_atomically(folder / format.START, start.model_dump_json().encode(), 0o600)
    (folder / format.EVENTS).touch(0o600, exist_ok=False)


def _is_recording(folder: Path) -> bool:
    """Of any version."""
    with suppress(OSError, ValueError, RecursionError), (folder / format.START).open("rb") as file:
        start = json.loads(file.read(format.LARGEST_START_BYTES))
        return isinstance(start, dict) and {"version", "layout", "noise_key"} <= start.keys()
    return False
