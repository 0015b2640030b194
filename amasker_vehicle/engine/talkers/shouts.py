"""Tells when a voice is too loud to hide. Such a voice may be a call for help, so it is let through."""

from typing import NamedTuple

import numpy as np

from ...dsp.samples import largest
from ...hearing.cover import a_weighted
from ...hearing.levels import pascals
from ...jit import kernel

# A-weighted at 1 m. In ANSI S3.5 a loud voice is 75 dB and a shout 82; a raised voice stays under both tests.
AVERAGES_S = np.array([0.15, 0.6])
SHOUT_PA2 = np.array([pascals(81.5), pascals(78.0)]) ** 2
LOUDEST_PA2 = pascals(90.0) ** 2  # a bang is forgotten as soon as a shout
HOLD_S = 2.0
# A seat that has just shouted is likely to go on, so a share of those levels is enough. Only a full shout
# renews that, and it ends early once the seat has talked on without one.
AGAIN_SHARE, AGAIN_S, CALM_TALK_S = 0.25, 15.0, 3.0


class Shouts(NamedTuple):
    levels_pa2: np.ndarray  # average, seat
    hold_s: np.ndarray  # seat: what is left
    again_s: np.ndarray

    @classmethod
    def of(cls, seats: int) -> "Shouts":
        return cls(np.zeros((len(AVERAGES_S), seats)), np.zeros(seats), np.zeros(seats))


@kernel
def find_shouts(
    shouts: Shouts, voices: np.ndarray, speaking: np.ndarray, step_s: float, shouting: np.ndarray
) -> None:
    levels_pa2 = shouts.levels_pa2
    for seat, voice in enumerate(voices):
        for pace in range(len(AVERAGES_S)):
            levels_pa2[pace, seat] += step_s / AVERAGES_S[pace] * (a_weighted(voice) - levels_pa2[pace, seat])
    loudest_pa2 = largest(levels_pa2[0])
    for seat in range(len(shouting)):
        leads, share = levels_pa2[0, seat] > 0.5 * loudest_pa2, 0.0  # the rest is a neighbour's shout
        for pace in range(len(AVERAGES_S)):
            share = max(share, leads * levels_pa2[pace, seat] / SHOUT_PA2[pace])
            levels_pa2[pace, seat] = min(levels_pa2[pace, seat], LOUDEST_PA2)
        spent_s = step_s * (AGAIN_S / CALM_TALK_S if speaking[seat] and leads else 1)
        shouts.again_s[seat] = AGAIN_S if share > 1 else shouts.again_s[seat] - spent_s
        loud = share > AGAIN_SHARE and shouts.again_s[seat] > 0
        shouts.hold_s[seat] = HOLD_S if loud else shouts.hold_s[seat] - step_s
        shouting[seat] = shouts.hold_s[seat] > 0
