"""Remembering the switches through a crash, a restart and a power cut."""

import logging
import os
import shutil
from pathlib import Path

from pydantic import ValidationError

from ..engine.controls import Controls
from ..files import write_atomically
from ..layout.model import Layout
from .messages import first_problem
from .notices import notice
from .saved import Saved, all_hidden, restored, to_save

log = logging.getLogger(__name__)

_LARGEST_FILE_BYTES = 65_536


def current_boot_id() -> str:
    return Path("/proc/sys/kernel/random/boot_id").read_text().strip()


class Store:
    """A folder that cannot be read or written is a warning, never a reason to leave the cabin unmasked."""

    def __init__(self, folder: Path, layout: Layout, boot_id: str) -> None:
        self._path, self._layout, self._boot_id = folder / "switches.json", layout, boot_id
        self.unsaved: str | None = None  # why the file is behind
        self._distrusted: str | None = None  # why every seat was hidden at the start

    @property
    def warnings(self) -> list[str]:
        causes = {"switches_unsaved": self.unsaved, "switches_unknown": self._distrusted}
        return [notice(code, path=str(self._path), cause=cause) for code, cause in causes.items() if cause]

    def load(self) -> Controls:
        try:
            for draft in self._path.parent.glob(f".{self._path.name}.*"):
                shutil.rmtree(draft, ignore_errors=True)  # left by a crash during a save
            with self._path.open("rb") as file:
                saved = Saved.model_validate_json(file.read(_LARGEST_FILE_BYTES))
        except (FileNotFoundError, NotADirectoryError):
            controls = Controls.from_layout(self._layout)
        except OSError as error:
            return self._distrust(str(error.strerror))
        except ValidationError as error:
            return self._distrust(first_problem(error))
        else:
            controls = restored(self._layout, saved, self._boot_id)
        self.save(controls)
        return self._distrust("the last run may not have been able to save") if self.unsaved else controls

    def save(self, controls: Controls) -> None:
        if self._distrusted and controls != all_hidden(self._layout):
            self._distrusted = None
        saved = to_save(self._layout, controls, self._boot_id)
        try:
            self._write(saved.model_dump_json(exclude_none=True).encode())
        except OSError as error:
            told, self.unsaved = self.unsaved, str(error.strerror)
            if self.unsaved != told:
                log.warning("switches_unsaved: %s", self.warnings[0])
        else:
            self.unsaved = None

    def rebase(self, controls: Controls, layout: Layout) -> Controls:
        """The switches that a restart with this layout would give. From now on, saves are against it."""
        saved, self._layout = to_save(self._layout, controls, self._boot_id), layout
        return restored(layout, saved, self._boot_id)

    def _write(self, content: bytes) -> None:
        self._path.parent.mkdir(0o750, parents=True, exist_ok=True)
        try:
            write_atomically(self._path, content, 0o640)
        except OSError:
            # A full disk has no room for a second copy. If this fails too, it has at least emptied the
            # file, and the next start will not believe switches that are out of date.
            with self._path.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())

    def _distrust(self, cause: str) -> Controls:
        self._distrusted = cause
        log.warning("switches_unknown: %s", self.warnings[-1])
        return all_hidden(self._layout)
