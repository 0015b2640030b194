"""Tells when a voice is too loud to hide. Such a voice may be a call for help, so it is let through."""

import numpy as np

from ..hearing.levels import pascals
from ..jit import kernel
from .maskers.waterfill import a_weighted
from .timing import Timing

# A-weighted at 1 m. In ANSI S3.5 a loud voice is 75 dB and a shout 82; a raised voice stays under both tests.
AVERAGES_S = np.array([0.15, 0.6])
SHOUT_PA2 = np.array([pascals(81.5), pascals(78.0)]) ** 2
LOUDEST_PA2 = pascals(90.0) ** 2  # a bang is forgotten as soon as a shout
AGAIN_SHARE = 0.25  # of those levels, for a seat that has just shouted
HOLD_S, AGAIN_S = 2.0, 15.0


class Shouts:
    def __init__(self, seats: int, timing: Timing) -> None:
        self._step_s = timing.step_s
        self._levels_pa2 = np.zeros((len(AVERAGES_S), seats))
        self._since_s = np.full(seats, np.inf)
        self.shouting = np.zeros(seats, bool)

    def step(self, voices: np.ndarray) -> None:
        _listen(voices, self._step_s, self._levels_pa2, self._since_s, self.shouting)


@kernel
def _listen(
    voices: np.ndarray, step_s: float, levels_pa2: np.ndarray, since_s: np.ndarray, shouting: np.ndarray
) -> None:
    for seat in range(len(voices)):
        for pace in range(len(AVERAGES_S)):
            levels_pa2[pace, seat] += (
                step_s / AVERAGES_S[pace] * (a_weighted(voices[seat]) - levels_pa2[pace, seat])
            )
    loudest_pa2 = levels_pa2[0].max()
    for seat in range(len(voices)):
        leads, loud = levels_pa2[0, seat] > 0.5 * loudest_pa2, False  # the rest is a neighbour's shout
        for pace in range(len(AVERAGES_S)):
            loud |= levels_pa2[pace, seat] > SHOUT_PA2[pace] * (AGAIN_SHARE if since_s[seat] < AGAIN_S else 1)
            levels_pa2[pace, seat] = min(levels_pa2[pace, seat], LOUDEST_PA2)
        since_s[seat] = 0 if loud and leads else since_s[seat] + step_s
        shouting[seat] = since_s[seat] < HOLD_S
