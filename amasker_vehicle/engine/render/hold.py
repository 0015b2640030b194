"""Holds a voice's loud syllables under its share of a cap. The limiter would turn every masker down too."""

from typing import NamedTuple

import numpy as np

from ...dsp.fade import ramp
from ...dsp.samples import energy
from ...jit import kernel
from .. import margins
from ..timing import Timing

AVERAGE_S = 0.02
SPEND_S = 0.05  # what is left of the burst is spread over this long, so the gain glides down
LEAST_SHARE = 0.3  # of the lasting power, while an overdrawn burst is paid back


class Hold(NamedTuple):
    """A leaky bucket for each signal, as the limiter has for each ear."""

    block_s: float
    decay: float
    powers: np.ndarray
    room_s: np.ndarray  # what is left of the burst
    gains: np.ndarray

    @classmethod
    def of(cls, signals: int, timing: Timing) -> "Hold":
        room_s = np.full(signals, margins.SYLLABLE_BURST_S)
        return cls(timing.block_s, timing.decay(AVERAGE_S), np.zeros(signals), room_s, np.ones(signals))


@kernel
def hold_down(hold: Hold, signals: np.ndarray, most: np.ndarray) -> None:
    """In place. `most` is the power that each signal may keep up."""
    powers, room_s, gains = hold.powers, hold.room_s, hold.gains
    for row in range(len(signals)):
        power = energy(signals[row]) / signals.shape[1] + 1e-30
        powers[row] = power + hold.decay * (powers[row] - power)
        allowed = most[row] * max(1 + room_s[row] / SPEND_S, LEAST_SHARE)
        before, gains[row] = gains[row], np.sqrt(min(allowed / powers[row], 1.0))
        ramp(signals[row], before, gains[row])
        spent_s = hold.block_s * (before * gains[row] * power / (most[row] + 1e-30) - 1)
        # The debt has a floor, since `most` may collapse under a sound that is still playing.
        room_s[row] = min(max(room_s[row] - spent_s, -margins.SYLLABLE_BURST_S), margins.SYLLABLE_BURST_S)
