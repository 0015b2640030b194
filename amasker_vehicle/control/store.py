"""Remembering the switches through a crash, a restart and a power cut."""

import logging
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from ..engine.controls import Controls, SeatControls
from ..files import write_atomically
from ..layout import ports
from ..layout.model import Layout, Level
from ..layout.values import Name, RelayDb
from .media import LINES
from .messages import Strict, first_problem
from .rules import with_switches, zone_mates

log = logging.getLogger(__name__)

_LARGEST_FILE_BYTES = 65_536


class _SavedSeat(Strict):
    """None stands for the layout's setting, so that an edited layout takes effect at the next start."""

    private: bool
    unaccepted: frozenset[str] = frozenset()
    zone: Name | None = None
    focus: bool | None = None
    occupied: bool | None = None
    level: Level | None = None
    relay: bool | None = None
    relay_db: RelayDb | None = None
    call: bool | None = None
    assistant: bool | None = None


class _Saved(Strict):
    version: Literal[1]
    boot_id: str
    muted: bool
    seats: dict[str, _SavedSeat]


def current_boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


class Store:
    """A folder that cannot be read or written is a warning, never a reason to leave the cabin unmasked."""

    def __init__(self, folder: Path, layout: Layout, boot_id: str) -> None:
        self._path = folder / "switches.json"
        self._defaults = Controls.from_layout(layout)
        self._boot_id, self._lines = boot_id, ports.uplinks(layout)
        self.warning: str | None = None

    def load(self) -> Controls:
        try:
            for draft in self._path.parent.glob(f".{self._path.name}.*"):
                shutil.rmtree(draft, ignore_errors=True)  # left by a crash during a save
            with self._path.open("rb") as file:
                saved = _Saved.model_validate_json(file.read(_LARGEST_FILE_BYTES))
        except (FileNotFoundError, NotADirectoryError):
            controls = self._defaults
        except (OSError, ValidationError) as error:
            cause = first_problem(error) if isinstance(error, ValidationError) else error.strerror
            self._warn(
                f"cannot read {self._path} ({cause}), so privacy was turned on for every seat; "
                "`amasker-vehicle reset` returns to the layout's settings"
            )
            return with_switches(self._defaults, (seat.name for seat in self._defaults.seats), private=True)
        else:
            controls = self._restored(saved)
        self.save(controls)  # shows at the start whether the folder can be written
        return controls

    def save(self, controls: Controls) -> None:
        saved = self._to_save(controls)
        try:
            self._path.parent.mkdir(0o750, parents=True, exist_ok=True)
            write_atomically(self._path, saved.model_dump_json(exclude_none=True).encode(), 0o640)
        except OSError as error:
            self._warn(f"cannot write {self._path} ({error.strerror}), so a restart will lose the switches")
        else:
            self.warning = None

    def rebase(self, controls: Controls, layout: Layout) -> Controls:
        """The switches that a restart with this layout would give. From now on, saves are against it."""
        saved = self._to_save(controls)
        self._defaults = Controls.from_layout(layout)
        return self._restored(saved)

    def _to_save(self, controls: Controls) -> _Saved:
        pairs = zip(controls.seats, self._defaults.seats, strict=True)
        seats = {seat.name: _differences(seat, default) for seat, default in pairs}
        return _Saved(version=1, boot_id=self._boot_id, muted=controls.muted, seats=seats)

    def _restored(self, saved: _Saved) -> Controls:
        same_boot = saved.boot_id == self._boot_id
        controls = replace(self._defaults, muted=same_boot and saved.muted)
        for name, seat in saved.seats.items():
            kept = seat.model_dump(include=None if same_boot else {"private"}, exclude_none=True)
            kept |= {line: False for line in LINES if line not in self._lines}
            controls = with_switches(controls, [name], **kept)
        seats = (replace(s, unaccepted=s.unaccepted & zone_mates(controls, s)) for s in controls.seats)
        return replace(controls, seats=tuple(seats))

    def _warn(self, warning: str) -> None:
        if warning != self.warning:
            log.warning("%s", warning)
        self.warning = warning


def _differences(seat: SeatControls, default: SeatControls) -> _SavedSeat:
    changed = {
        key: getattr(seat, key)
        for key in _SavedSeat.model_fields
        if key == "private" or getattr(seat, key) != getattr(default, key)
    }
    return _SavedSeat(**changed)
