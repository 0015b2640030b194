"""Brings the far end's voice to a normal talker's level, whatever the phone and the network make of it."""

import numpy as np

from ...hearing.bands import A_WEIGHTED_WIDTHS_HZ, BANDS
from ...hearing.levels import pascals
from ..spectra import Spectra
from ..timing import Timing
from .inputs import NEVER_S

NORMAL_PA2 = pascals(60.0) ** 2
USUAL, FAINTEST, SILENCE = 10**-2.6, 10**-4.6, 10**-6.5  # A-weighted powers, of full scale
FIRST_S, MEMORY_S = 0.3, 5.0  # of speech: how much the usual level counts for, and how much is remembered
OVER_FLOOR, FLOOR_RISE_DB_PER_S = 6.0, 3.0
HANGOVER_S = 0.3
GAIN_S = 0.01


class FarVoice:
    def __init__(self, timing: Timing) -> None:
        self._timing, self._spectra = timing, Spectra(1, timing)
        self._no_residual = np.zeros((1, timing.block + 1), np.float32)
        self._ramp = 1 - np.exp(-np.arange(1, timing.block + 1, dtype=np.float32) / (GAIN_S * timing.rate_hz))
        self._floor_rise = 10 ** (FLOOR_RISE_DB_PER_S * timing.step_s / 10)
        self._level, self._heard_s, self._floor, self._gain = USUAL, FIRST_S, SILENCE, 0.0
        self._sum, self._power, self._blocks = np.zeros(BANDS), 0.0, 0
        self.silent_s = NEVER_S
        self.density = np.zeros(BANDS)  # of what `process` last gave

    def process(self, sound: np.ndarray, turned_down: float) -> np.ndarray:
        """(1, sample) in pascals, as if spoken 1 m away."""
        self._spectra.process(sound, self._no_residual)
        density = self._spectra.density[0]
        power = float(density @ A_WEIGHTED_WIDTHS_HZ)
        sounding = power > max(OVER_FLOOR * self._floor, SILENCE)
        self.silent_s = 0.0 if sounding else self.silent_s + self._timing.block_s
        goal = turned_down * (NORMAL_PA2 / self._level) ** 0.5
        gains = self._gain + (goal - self._gain) * self._ramp
        self._gain = float(gains[-1]) if gains[-1] > 1e-6 else 0.0
        self.density = self._gain**2 * density
        self._sum += self.density
        self._power, self._blocks = self._power + power, self._blocks + 1
        return sound * gains

    @property
    def speaking(self) -> bool:
        return self.silent_s < HANGOVER_S

    def step(self) -> np.ndarray:
        """Returns the mean density since the last step."""
        blocks, step_s = max(self._blocks, 1), self._timing.step_s
        power, mean = self._power / blocks, self._sum / blocks
        self._sum[:], self._power, self._blocks = 0, 0.0, 0
        self._floor = max(min(power, self._floor * self._floor_rise), SILENCE / OVER_FLOOR)
        if self.speaking:
            self._heard_s = min(self._heard_s + step_s, MEMORY_S)
            self._level = max(self._level + step_s / self._heard_s * (power - self._level), FAINTEST)
        return mean
