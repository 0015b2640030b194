"""Keeping what the engine has learned of the car's noise from one ride to the next."""

import logging
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ..control.messages import Strict
from ..files import write_atomically

log = logging.getLogger(__name__)

_LARGEST_FILE_BYTES = 65_536


class _Saved(Strict):
    version: Literal[1]
    offsets_db: list[Annotated[float, Field(ge=-300, le=300)]]
    seen_s: list[Annotated[float, Field(ge=0, le=3600)]]


class RoadMemory:
    """Losing it costs only some learning, so no failure here is more than a line in the log."""

    def __init__(self, folder: Path, shape: tuple[int, ...]) -> None:
        self._path, self._shape = folder / "road.json", shape
        self._saved = np.zeros(shape)

    def load(self) -> np.ndarray:
        try:
            with self._path.open("rb") as file:
                saved = _Saved.model_validate_json(file.read(_LARGEST_FILE_BYTES))
            self._saved = np.reshape([saved.offsets_db, saved.seen_s], self._shape)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, ValueError):
            log.warning("road_unread: cannot read %s, so this car's noise will be learned afresh", self._path)
        return self._saved

    def save(self, memory: np.ndarray) -> None:
        if np.array_equal(memory, self._saved):
            return  # spares the flash memory of a car with no speed signal
        self._saved = memory
        offsets_db, seen_s = memory.reshape(2, -1).round(3).tolist()
        try:
            saved = _Saved(version=1, offsets_db=offsets_db, seen_s=seen_s)
            write_atomically(self._path, saved.model_dump_json().encode(), 0o640)
        except (OSError, ValueError):
            log.warning(
                "road_unsaved: cannot write %s, so this car's noise will be learned afresh", self._path
            )
