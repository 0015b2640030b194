"""How loud a test sound may be, judged from a quieter one that the microphones have heard."""

import numpy as np

from ..hearing.bands import CENTRES_HZ
from ..hearing.levels import a_weighting, dba, pascals
from ..layout.model import Layout
from .points import Receiver, distances_m, to_nearest_ear_m
from .response import Response
from .sweeps import HIGHEST_AMPLITUDE, bass_boost

PROBE_DBA = 72.0
SWEEP_DBA = 78.5
# Dead microphones look the same as a quiet loudspeaker, so this must be harmless on any likely amplifier.
BLIND_AMPLITUDE = 10 ** (-42 / 20)

# While the sensitivity is unknown, a sound keeps to both of these guesses, so both must be wrong for it to
# be too loud: no microphone is deafer than this, and a parked car is no noisier than that.
_DEAFEST_FULL_SCALE_DB_SPL = 120.0
_NOISIEST_BACKGROUND_DBA = 45.0
_QUIETEST_BACKGROUND_DBA = 33.0  # any less, and the gain has been turned down since the sensitivity was found
_LOWEST_BACKGROUND_DBFS = -105.0  # a gate or a 16-bit card can make the background digital silence
_LOUDEST_CAPTURE = 0.35
_RECEIVERS_CONSULTED = 3


def dbfs_a(recording: np.ndarray, rate_hz: int) -> np.ndarray:
    """The A-weighted level of each channel, where a signal whose RMS is 1.0 has 0 dB."""
    tapered = recording * np.hanning(recording.shape[-1]) * np.sqrt(8 / 3)
    return dba(tapered * pascals(120), rate_hz) - 120


class Loudness:
    def __init__(
        self,
        layout: Layout,
        receivers: list[Receiver],
        background: np.ndarray,
        full_scale_db_spl: float | None,
    ) -> None:
        self._input_gains = np.array([[receiver.gain] for receiver in receivers])
        self.background_dbfs = float(np.median(dbfs_a(background / self._input_gains, layout.audio.rate)))
        floor_dbfs = max(self.background_dbfs, _LOWEST_BACKGROUND_DBFS)
        if full_scale_db_spl is None:
            self._full_scale_db_spl = max(_DEAFEST_FULL_SCALE_DB_SPL, _NOISIEST_BACKGROUND_DBA - floor_dbfs)
        else:
            self._full_scale_db_spl = max(full_scale_db_spl, _QUIETEST_BACKGROUND_DBA - floor_dbfs)
        self._to_receivers_m = distances_m(layout, np.array([receiver.position_m for receiver in receivers]))
        self._to_nearest_ear_m = to_nearest_ear_m(layout)

    def amplitude(self, response: Response, ear_dba: float, loudspeaker: int | None) -> float:
        """The amplitude that keeps a sweep under this level at the nearest ear, in its loudest band.

        `loudspeaker` is None until the wiring is checked: the channel might then feed any of them.
        """
        if not response.heard.any():
            return BLIND_AMPLITUDE
        # Only what stands clear of the noise counts, or rumble would hold every sweep down.
        gains = (response.gains - 4 * response.noise_gains.max(0)).clip(0) * bass_boost(CENTRES_HZ) ** 2
        gains = np.maximum(gains, response.treble_gains[:, None]) * response.heard[:, None]
        weighted = (gains * np.abs(a_weighting(CENTRES_HZ)) ** 2).max(-1)
        if loudspeaker is None:
            nearer = (self._to_receivers_m.min(1) / self._to_nearest_ear_m).max()
            at_ear = weighted.max() * max(nearer, 1) ** 2
        else:
            loudest = np.argsort(weighted)[-_RECEIVERS_CONSULTED:]
            nearer = self._to_receivers_m[loudspeaker, loudest] / self._to_nearest_ear_m[loudspeaker]
            at_ear = (weighted[loudest] * nearer.clip(1) ** 2).max()
        allowed_rms = 10 ** ((ear_dba - self._full_scale_db_spl) / 20)
        by_ear = allowed_rms * np.sqrt(2 / at_ear)
        ceiling = HIGHEST_AMPLITUDE if response.through_air else BLIND_AMPLITUDE
        return float(min(by_ear, _LOUDEST_CAPTURE / (np.sqrt(gains) * self._input_gains).max(), ceiling))
