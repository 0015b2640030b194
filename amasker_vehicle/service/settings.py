"""What the service reads from the installer's files, and which changes to them it can take up as it runs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..audio.cue import load_cue
from ..audio.mixer import CARD_BACKENDS, Control
from ..audio.sounds import load_textures
from ..calibration.file import load_complete_record, refuse_unfit_to_play
from ..calibration.model import Calibration
from ..errors import InputError
from ..layout import ports
from ..layout.model import Layout

if TYPE_CHECKING:
    from ..hearing.texture import Texture

_SWITCHES: dict[str, Any] = {
    "seats": {"__all__": {"zone", "private", "occupied", "relay", "relay_db", "sound", "bed"}},
    "privacy": {"level"},
}


@dataclass(frozen=True)
class Settings:
    layout: Layout
    calibration: Calibration
    mixer: tuple[Control, ...] = ()  # the card's controls as they were calibrated
    warnings: tuple[str, ...] = ()
    cue: np.ndarray | None = None  # the installer's own
    textures: "dict[str, Texture]" = field(default_factory=dict)  # of the layout's sounds

    @classmethod
    def load(cls, layout: Layout, calibration_path: Path, backend: str) -> "Settings":
        record = load_complete_record(calibration_path, layout)
        refuse_unfit_to_play(calibration_path, record, layout.audio.rate, backend)
        mixer = record.mixer if backend in CARD_BACKENDS else None
        conflict = record.full_scale_conflict(layout)
        warnings = (conflict,) if conflict else ()
        cue, textures = load_cue(layout), load_textures(layout)
        return cls(layout, record.calibration(layout), mixer or (), warnings, cue, textures)

    def check_can_follow(self, running: "Settings") -> None:
        """The card, the bus and the tokens stay open through a reload, so what they rest on must stay too."""
        old, new = _fixed_parts(running.layout), _fixed_parts(self.layout)
        if changed := [part for part in old if old[part] != new[part]]:
            raise InputError(f"a change of {', '.join(changed)} needs a restart of the service")

    def sounds_like(self, running: "Settings") -> bool:
        """Whether only the switches' first positions differ, which an engine takes up as it plays."""
        checksum = self.calibration.provenance.checksum
        return (
            checksum is not None
            and checksum == running.calibration.provenance.checksum
            and self.layout.model_dump(exclude=_SWITCHES) == running.layout.model_dump(exclude=_SWITCHES)
            and np.array_equal(np.asarray(self.cue), np.asarray(running.cue))
            and self.textures == running.textures
        )


def _fixed_parts(layout: Layout) -> dict[str, object]:
    card = layout.audio.model_dump(exclude={"microphone_full_scale_db_spl"})
    return {f"audio.{key}": value for key, value in card.items()} | {
        "the seats' names": layout.seat_names,
        "the page's [branding]": layout.branding.model_dump(exclude={"cue"}),
        "[vehicle]": layout.vehicle,
        "the media's PCMs": list(ports.pcms(layout).items()),
        "the uplinks": ports.uplinks(layout),
    }
