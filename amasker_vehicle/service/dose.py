"""Each seat's daily noise dose from the service's own sound, kept through restarts.

The file is written by the clock and holds only totals, so it does not tell when anybody spoke.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ..control.messages import Strict
from ..control.notices import notice
from ..engine.report import Report
from ..files import write_atomically
from ..hearing.levels import db_spl
from ..layout.names import find

log = logging.getLogger(__name__)

HOUR_S = 3600.0
WORKING_DAY_S = 8 * HOUR_S  # over which LEX,8h spreads the exposure
ACTION_DBA, WARNING_DBA = 80.0, 77.0  # the warning comes at half of the action value's dose
LONGEST_DAY_S, REST_S = 24 * HOUR_S, 8 * HOUR_S  # a day does not end at midnight, since a shift may not

_LOOK_S, _LOOKS_A_SAVE = 1.0, 120  # a car's power is usually cut without warning
_LARGEST_FILE_BYTES = 65_536

_Amount = Annotated[float, Field(ge=0, le=1e12)]


class _Saved(Strict):
    version: Literal[1]
    clock_s: _Amount
    day_s: _Amount  # since the day began
    exposure_pa2s: dict[str, tuple[_Amount, _Amount]]  # by seat, at each ear


class DailyDose:
    """A file that is lost or cannot be written is a line in the log, and the dose starts from nothing."""

    def __init__(self, folder: Path, seats: Sequence[str], clock_s: float) -> None:
        self._path, self._seats = folder / "dose.json", seats
        self._clock_s, self._day_s, self._unsaved = clock_s, 0.0, False
        self._exposure_pa2s = [0.0] * 2 * len(seats)  # by ear
        self._engines_pa2s: Sequence[float] = [0.0] * 2 * len(seats)
        self._load()
        self.note(None, clock_s, 0.0)

    @property
    def doses_dba(self) -> list[float | None]:
        """By seat, LEX,8h at its louder ear. None while that is under the threshold of hearing."""
        ears = db_spl(np.divide(self._exposure_pa2s, WORKING_DAY_S))
        return [round(dba, 1) if dba >= 0 else None for dba in ears.reshape(-1, 2).max(1).tolist()]

    @property
    def warnings(self) -> list[str]:
        doses = {seat: dba or 0 for seat, dba in zip(self._seats, self.doses_dba, strict=True)}
        found = {
            "dose_reached": [seat for seat, dba in doses.items() if dba >= ACTION_DBA],
            "dose_high": [seat for seat, dba in doses.items() if WARNING_DBA <= dba < ACTION_DBA],
        }
        return [notice(code, seats=seats) for code, seats in found.items() if seats]

    async def keep(self, report: Callable[[], Report | None]) -> None:
        try:
            while True:
                for _ in range(_LOOKS_A_SAVE):
                    await asyncio.sleep(_LOOK_S)
                    self.note(report(), time.time(), _LOOK_S)
                await asyncio.to_thread(self.save)
        finally:
            self.note(report(), time.time(), 0.0)
            self.save()

    def note(self, report: Report | None, clock_s: float, ran_s: float) -> None:
        """A computer with no clock of its own may start in the past, so the time only ever goes forward."""
        passed_s = max(clock_s - self._clock_s, ran_s)
        self._clock_s, self._day_s = self._clock_s + passed_s, self._day_s + passed_s
        if passed_s >= REST_S or self._day_s >= LONGEST_DAY_S:
            self._clock_s, self._day_s, self._exposure_pa2s = clock_s, 0.0, [0.0] * len(self._exposure_pa2s)
        if report:
            new, old = report.exposure_pa2s, self._engines_pa2s
            same_engine = all(now >= before for now, before in zip(new, old, strict=True))
            ears = zip(self._exposure_pa2s, new, old, strict=True)
            self._exposure_pa2s = [total + now - same_engine * before for total, now, before in ears]
            self._engines_pa2s = new

    def save(self) -> None:
        ears = zip(self._exposure_pa2s[::2], self._exposure_pa2s[1::2], strict=True)
        by_seat = dict(zip(self._seats, ears, strict=True))
        try:
            saved = _Saved(version=1, clock_s=self._clock_s, day_s=self._day_s, exposure_pa2s=by_seat)
            write_atomically(self._path, saved.model_dump_json().encode(), 0o640)
        except (OSError, ValueError):
            if not self._unsaved:
                log.warning("dose_unsaved: cannot write %s, so a restart will lose today's dose", self._path)
            self._unsaved = True

    def _load(self) -> None:
        try:
            with self._path.open("rb") as file:
                saved = _Saved.model_validate_json(file.read(_LARGEST_FILE_BYTES))
        except (FileNotFoundError, NotADirectoryError):
            return
        except (OSError, ValueError):
            log.warning("dose_unread: cannot read %s, so today's dose starts from nothing", self._path)
            return
        self._clock_s, self._day_s, by_seat = saved.clock_s, saved.day_s, saved.exposure_pa2s
        ears = (by_seat.get(find(seat, by_seat) or "", (0.0, 0.0)) for seat in self._seats)
        self._exposure_pa2s = [each for pair in ears for each in pair]
