"""What the service reads from the installer's files, and which changes to them it can take up as it runs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..audio.mixer import CARD_BACKENDS, Control
from ..calibration.file import load_complete_record, refuse_simulated
from ..calibration.model import Calibration
from ..errors import InputError
from ..layout import ports
from ..layout.model import Layout


@dataclass(frozen=True)
class Settings:
    layout: Layout
    calibration: Calibration
    mixer: tuple[Control, ...] = ()  # the card's controls as they were calibrated
    warnings: tuple[str, ...] = ()
    cue: np.ndarray | None = None  # the installer's own

    @classmethod
    def load(cls, layout: Layout, calibration_path: Path, backend: str) -> "Settings":
        record = load_complete_record(calibration_path, layout)
        refuse_simulated(calibration_path, record, backend)
        mixer = record.mixer if backend in CARD_BACKENDS else None
        conflict = record.full_scale_conflict(layout)
        return cls(layout, record.calibration(layout), mixer or (), (conflict,) if conflict else ())

    def check_can_follow(self, running: "Settings") -> None:
        """The card, the bus and the tokens stay open through a reload, so what they rest on must stay too."""
        old, new = _fixed_parts(running.layout), _fixed_parts(self.layout)
        if changed := [part for part in old if old[part] != new[part]]:
            raise InputError(f"a change of {', '.join(changed)} needs a restart of the service")


def _fixed_parts(layout: Layout) -> dict[str, object]:
    card = layout.audio.model_dump(exclude={"microphone_full_scale_db_spl"})
    return {f"audio.{key}": value for key, value in card.items()} | {
        "the seats' names": layout.seat_names,
        "the page's [branding]": layout.branding.model_dump(exclude={"cue"}),
        "[vehicle]": layout.vehicle,
        "the media's PCMs": list(ports.pcms(layout).items()),
        "the uplinks": ports.uplinks(layout),
    }
