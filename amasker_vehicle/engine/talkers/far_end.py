"""A call's far end as one more talker: its VAD, and an AGC that brings it to a normal voice's level."""

import numpy as np

from ...dsp.noise_floor import follow_floor
from ...dsp.ring import Ring, read, write
from ...hearing.bands import A_WEIGHTED_WIDTHS_HZ
from ...jit import bind, kernel
from ..cabin_model import CabinModel
from ..stage import Stage
from ..state import FAR_END_PA2, NEVER_S, State

USUAL, FAINTEST, SILENCE = 10**-2.6, 10**-4.6, 10**-6.5  # A-weighted powers, of full scale
FIRST_S, MEMORY_S = 0.3, 5.0  # of speech: how much the usual level counts for, and how much is remembered
OVER_FLOOR, FLOOR_RISE_DB_PER_S = 6.0, 3.0
UNMASKED_SHARE = 0.03  # of a normal voice: a line's steady noise gets no masker, and there may be words in it
HANGOVER_S, GAIN_S = 0.3, 0.01
LEAD_S = 0.02  # it is measured this long before it is played, so that its masker is there first


class FarEnd(Stage):
    _level: float
    _heard_s: float
    _floor: float
    _gain: float
    _power: float
    _blocks: int

    def __init__(self, model: CabinModel, state: State) -> None:
        self.out, self._state, self._timing = (out := state.far_end), state, (timing := model.timing)
        self._floor_rise = 10 ** (FLOOR_RISE_DB_PER_S * timing.step_s / 10)
        self._late = Ring.of(1, (timing.blocks(LEAD_S) + 1) * timing.block)
        self._sum, self._follow_floor = np.zeros_like(out.density), bind(follow_floor)
        left = np.exp(-np.arange(1, timing.block + 1) / (GAIN_S * timing.rate_hz))  # of a gain's change
        line = state.media.signals[-2], state.media.densities[-2]
        self._amplify = bind(_amplify, *line, left, self._late, out.speech_pa, out.density, self._sum)
        self._start_afresh()

    def process(self) -> None:
        if not any(self._callers):
            return
        out = self.out
        level = self._level if out.speaking else max(self._level, self._floor / UNMASKED_SHARE)
        self._gain, power = self._amplify(
            self._gain, self._state.downlink_plan.gain * (FAR_END_PA2 / level) ** 0.5
        )
        sounding = power > max(OVER_FLOOR * self._floor, SILENCE)
        out.silent_s = 0.0 if sounding else out.silent_s + self._timing.block_s
        out.speaking = out.silent_s < HANGOVER_S
        self._power, self._blocks = self._power + power, self._blocks + 1

    def step(self) -> None:
        if not self._blocks:
            return
        power, step_s = self._power / self._blocks, self._timing.step_s
        self.out.step_density[:] = self._sum / self._blocks
        self._sum[:], self._power, self._blocks = 0, 0.0, 0
        self._floor = max(self._follow_floor(self._floor, power, self._floor_rise, 0.0), SILENCE / OVER_FLOOR)
        if self.out.speaking:
            self._heard_s = min(self._heard_s + step_s, MEMORY_S)
            self._level = max(self._level + step_s / self._heard_s * (power - self._level), FAINTEST)

    def obey(self) -> None:
        if self._state.policy.audience.call != self._callers:
            self._start_afresh()

    def _start_afresh(self) -> None:
        out, self._callers = self.out, self._state.policy.audience.call
        self._level, self._heard_s, self._floor, self._gain = USUAL, FIRST_S, SILENCE, 0.0
        self._power, self._blocks, out.silent_s, out.speaking = 0.0, 0, NEVER_S, False
        for array in (self._late.sound, self._sum, out.speech_pa, out.density, out.step_density):
            array.fill(0)


@kernel
def _amplify(
    line: np.ndarray, line_density: np.ndarray, left: np.ndarray, late: Ring, speech_pa: np.ndarray,
    density: np.ndarray, sums: np.ndarray, gain: float, goal: float,
) -> tuple[float, float]:  # fmt: skip
    """Returns the gain that was reached, and the line's A-weighted power."""
    for n in range(len(line)):
        speech_pa[0, n] = (goal + (gain - goal) * left[n]) * line[n]
    write(late, speech_pa)
    read(late, float(late.sound.shape[1]), speech_pa)
    gain, power = goal + (gain - goal) * left[-1], 0.0
    for band in range(len(density)):
        power += line_density[band] * A_WEIGHTED_WIDTHS_HZ[band]
        density[band] = gain**2 * line_density[band]
        sums[band] += density[band]
    return gain if gain > 1e-6 else 0.0, power
