"""What the service reads from the installer's files, and which changes to them it can take up as it runs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..audio.cue import load_cue
from ..calibration.file import load_calibration, load_record
from ..calibration.model import Calibration
from ..errors import InputError
from ..layout import ports
from ..layout.model import Layout


@dataclass(frozen=True)
class Settings:
    layout: Layout
    calibration: Calibration
    cue: np.ndarray | None = None  # the installer's own

    @classmethod
    def load(cls, layout: Layout, calibration_path: Path, backend: str) -> "Settings":
        calibration = load_calibration(calibration_path, layout)
        if backend in ("alsa", "portaudio") and load_record(calibration_path, layout).simulated:
            raise InputError(
                f"{calibration_path}: this calibration was made with --audio sim, so the level caps would "
                f"not hold on a real card; run `calibrate --fresh --audio {backend}` in the car"
            )
        return cls(layout, calibration, load_cue(layout))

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
