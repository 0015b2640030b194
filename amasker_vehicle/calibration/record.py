"""A calibration as it grows over several calls, with a note of which parts have been measured."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

import numpy as np

from ..audio.mixer import Control
from ..layout.model import Layout
from .model import Calibration, Provenance

PATH_S = 0.080
SAME_FULL_SCALE_DB = 1.0  # a good sound level meter is right to about this


@dataclass(frozen=True)
class Record:
    """The paths and the delay mean what they do in `Calibration`."""

    loop_delay_frames: int
    microphone_paths: np.ndarray
    ear_paths: np.ndarray
    microphones_measured: np.ndarray  # microphone; false while its channel has only carried an ear
    ears_measured: np.ndarray  # seat, ear
    full_scale_db_spl: float | None = None
    meter_noise_dbfs: float | None = None  # A-weighted, as captured while a sound level meter was read
    simulated: bool = False  # measured in the simulated car, so nothing in it holds for a real one
    mixer: tuple[Control, ...] | None = None  # the card's controls, unless they were not looked for
    provenance: Provenance = field(default_factory=Provenance)

    @classmethod
    def empty(cls, layout: Layout) -> "Record":
        loudspeakers, microphones, seats = map(len, (layout.loudspeakers, layout.microphones, layout.seats))
        taps = path_taps(layout.audio.rate)
        return cls(
            loop_delay_frames=0,
            microphone_paths=np.zeros((loudspeakers, microphones, taps), np.float32),
            ear_paths=np.zeros((loudspeakers, seats, 2, taps), np.float32),
            microphones_measured=np.zeros(microphones, bool),
            ears_measured=np.zeros((seats, 2), bool),
        )

    @classmethod
    def of(cls, calibration: Calibration) -> "Record":
        return cls(
            calibration.loop_delay_frames,
            calibration.microphone_paths,
            calibration.ear_paths,
            microphones_measured=np.ones(calibration.microphone_paths.shape[1], bool),
            ears_measured=np.array([calibration.ears_measured] * 2, bool).T,
            full_scale_db_spl=calibration.full_scale_db_spl,
            provenance=calibration.provenance,
        )

    def stamped(self, vehicle: str) -> "Record":
        """As measured now, by this release, in that vehicle."""
        from importlib.metadata import version

        made = datetime.now(UTC).isoformat(timespec="seconds")
        return replace(self, provenance=Provenance(None, made, version("amasker-vehicle"), vehicle))

    def full_scale(self, layout: Layout) -> float | None:
        """Of the layout's and the measured one, the higher: too low a figure would lift the level caps."""
        figures = (layout.audio.microphone_full_scale_db_spl, self.full_scale_db_spl)
        return max((figure for figure in figures if figure is not None), default=None)

    def full_scale_conflict(self, layout: Layout) -> str | None:
        given, measured = layout.audio.microphone_full_scale_db_spl, self.full_scale_db_spl
        if given is None or measured is None or abs(given - measured) <= SAME_FULL_SCALE_DB:
            return None
        return (
            f"audio.microphone_full_scale_db_spl is {given:g}, but the calibration has {measured:g}; "
            f"{max(given, measured):g} is used, as the safer. Remove the key, or find the sensitivity again"
        )

    def keeps_paths(self, layout: Layout, ears: Mapping[tuple[int, int], int]) -> bool:
        """Whether a call with these ears on these channels would leave any measured path as it is."""
        borrowed = [part.channel in ears.values() for part in layout.microphones]
        ears_again = sum(self.ears_measured[ear] for ear in ears)
        return bool(self.microphones_measured[borrowed].any() or ears_again < self.ears_measured.sum())

    def what_is_missing(self, layout: Layout) -> str | None:
        """Why the service cannot run on this yet, and what to do about it."""
        if self.microphones_measured.all():
            return None
        if not self.microphones_measured.any() and not self.ears_measured.any():
            return "no path has been measured yet; run `calibrate` on it without a meter or a calibrator"
        channels = [layout.microphones[i].channel for i in np.flatnonzero(~self.microphones_measured)]
        return (
            f"capture channel {', '.join(map(str, channels))} has only been measured while borrowed for an "
            "ear; plug the cabin's microphone back in and run `calibrate` on the same file without --ears"
        )

    def calibration(self, layout: Layout) -> Calibration:
        return Calibration(
            self.loop_delay_frames,
            self.microphone_paths,
            self.ear_paths,
            tuple(bool(ears.all()) for ears in self.ears_measured),
            self.full_scale(layout),
            self.provenance,
        )


def path_taps(rate_hz: int) -> int:
    return round(PATH_S * rate_hz)
