"""Brings the far end's voice to a normal talker's level, whatever the phone and the network make of it."""

import numpy as np

from ...hearing.bands import A_WEIGHTED_WIDTHS_HZ, BANDS
from ...hearing.levels import pascals
from ...jit import kernel
from ..timing import Timing
from .hops import in_hops
from .inputs import NEVER_S

NORMAL_PA2 = pascals(60.0) ** 2
USUAL, FAINTEST, SILENCE = 10**-2.6, 10**-4.6, 10**-6.5  # A-weighted powers, of full scale
FIRST_S, MEMORY_S = 0.3, 5.0  # of speech: how much the usual level counts for, and how much is remembered
OVER_FLOOR, FLOOR_RISE_DB_PER_S = 6.0, 3.0
HANGOVER_S = 0.3
UNMASKED_SHARE = 0.03  # of a normal voice: a line's steady noise gets no masker, and there may be words in it
GAIN_S, LEAD_S = 0.01, 0.016


class FarVoice:
    """It is measured LEAD_S before it is played, so that its masker is there first."""

    def __init__(self, timing: Timing) -> None:
        self._timing, self._hop_s = timing, in_hops(timing).block_s
        self._left = np.exp(-np.arange(1, timing.block + 1) / (GAIN_S * timing.rate_hz))  # of a gain's change
        self._late = list(np.zeros((timing.blocks(LEAD_S) + 1, 1, timing.block), np.float32))
        self._floor_rise = 10 ** (FLOOR_RISE_DB_PER_S * timing.step_s / 10)
        self._level, self._heard_s, self._floor, self._gain = USUAL, FIRST_S, SILENCE, 0.0
        self._sum, self._power, self._hops = np.zeros(BANDS), 0.0, 0
        self.silent_s = NEVER_S

    def process(self, sound: np.ndarray, turned_down: float, drive: float) -> np.ndarray:
        """(1, sample): pascals as if spoken 1 m away, times `drive`. It lasts until the next call."""
        level = self._level if self.speaking else max(self._level, self._floor / UNMASKED_SHARE)
        goal, newest = turned_down * (NORMAL_PA2 / level) ** 0.5, self._late.pop(0)
        self._gain = _amplify(sound, self._gain, goal, self._left, drive, newest)
        self._late.append(newest)
        return self._late[0]

    def listen(self, line: np.ndarray, voices: np.ndarray) -> None:
        """Once a hop. Takes the line's (1, band) density, and writes the voice's into the first row."""
        power = _measure(line, self._gain**2, voices, self._sum)
        sounding = power > max(OVER_FLOOR * self._floor, SILENCE)
        self.silent_s = 0.0 if sounding else self.silent_s + self._hop_s
        self._power, self._hops = self._power + power, self._hops + 1

    @property
    def speaking(self) -> bool:
        return self.silent_s < HANGOVER_S

    def step(self) -> np.ndarray:
        """Returns the mean density since the last step."""
        hops, step_s = max(self._hops, 1), self._timing.step_s
        power, mean = self._power / hops, self._sum / hops
        self._sum[:], self._power, self._hops = 0, 0.0, 0
        self._floor = max(min(power, self._floor * self._floor_rise), SILENCE / OVER_FLOOR)
        if self.speaking:
            self._heard_s = min(self._heard_s + step_s, MEMORY_S)
            self._level = max(self._level + step_s / self._heard_s * (power - self._level), FAINTEST)
        return mean


@kernel
def _amplify(
    sound: np.ndarray, gain: float, goal: float, left: np.ndarray, drive: float, result: np.ndarray
) -> float:
    for n in range(len(left)):
        result[0, n] = drive * (goal + (gain - goal) * left[n]) * sound[0, n]
    gain = goal + (gain - goal) * left[-1]
    return gain if gain > 1e-6 else 0.0


@kernel
def _measure(line: np.ndarray, power_gain: float, voices: np.ndarray, sums: np.ndarray) -> float:
    power = 0.0
    for band in range(BANDS):
        power += line[0, band] * A_WEIGHTED_WIDTHS_HZ[band]
        voices[0, band] = power_gain * line[0, band]
        sums[band] += voices[0, band]
    return power
