"""What is known of a car's acoustics. Loudspeakers, microphones and seats are in the layout's order."""

from dataclasses import dataclass

import numpy as np

# Scales the paths while the microphones' sensitivity is unknown. No level or claim may rest on it.
NOMINAL_FULL_SCALE_DB_SPL = 114.0


@dataclass(frozen=True)
class Provenance:
    """Which calibration this is. What an older file does not say is None."""

    checksum: str | None = None  # of the file, in hexadecimal; the same for every copy
    made: str | None = None  # when it was last added to, in ISO 8601
    release: str | None = None
    vehicle: str | None = None

    def __str__(self) -> str:
        known = {"made": self.made, "in": self.vehicle, "by release": self.release}
        return " ".join([self.checksum or "unsaved", *(f"{word} {it}" for word, it in known.items() if it)])


@dataclass(frozen=True)
class Calibration:
    """Paths are impulse responses at the card's rate, in capture units for each unit of playback.

    Frame n of the playback stream meets tap 0 at frame n + loop_delay_frames of the capture stream, both
    streams counted from their first period. Tap 0 is, to about a millisecond, when the cone moves.
    """

    loop_delay_frames: int
    microphone_paths: np.ndarray  # loudspeaker, microphone, tap
    ear_paths: np.ndarray  # loudspeaker, seat, ear (left, right), tap
    ears_measured: tuple[bool, ...]  # by seat; the others are estimated from geometry
    full_scale_db_spl: float | None  # the level of a capture signal whose RMS is 1.0
    provenance: Provenance = Provenance()
